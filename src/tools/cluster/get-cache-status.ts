import * as z from 'zod';
import { CACHE_UNAVAILABLE } from '../../errors/reasons/operations';
import { SluiceError } from '../../errors/sluice-error';
import { sql } from '../../sql/template';
import { name } from '../arguments';
import type { Context } from '../child';
import { findings } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS } from '../evidence/operation';
import { anyProbe, POSTGRES_12, rightProbe, TRACK_COUNTS } from '../evidence/probes';
import { among, fields } from '../evidence/records';
import { INFO_ALLOWED } from '../evidence/redis';
import { firstOf, read, readOptional } from '../evidence/sources';
import { BE_METRICS, DORIS_INSTRUMENTS, metricsPresent } from './metrics/doris';
import { MYSQL_INSTRUMENTS } from './metrics/mysql';
import { node_ids, nodes, report, type Instruments } from './metrics/node';
import { POSTGRES_INSTRUMENTS } from './metrics/postgres';
import { REDIS_INSTRUMENTS } from './metrics/redis';

const input = z.strictObject({
  scope: name.optional().describe('Part of a metric or table name'),
  node_ids,
  include_queues: z.boolean().optional(),
});

const output = z.object({
  mode: z.enum(['system_table', 'metrics']),
  nodes: nodes.optional(),
  items: z.array(fields).optional(),
  findings,
});

type Arguments = z.output<typeof input>;

const FILE_CACHE = sql`SELECT * FROM information_schema.file_cache_statistics`;
const DORIS_CACHE_READABLE = anyProbe(
  'file_cache_metrics_readable',
  BE_METRICS,
  rightProbe('file_cache_statistics_readable', sql`${FILE_CACHE} LIMIT 1`),
);

export const getCacheStatus = defineOperation({
  name: 'get_cache_status',
  title: 'Caches',
  description: 'Cache sizes, hit ratios and evictions.',
  input,
  output,
  variants: [
    { ...ON_POSTGRES, name: 'buffer_statistics', probes: [POSTGRES_12, TRACK_COUNTS], run: postgresCache },
    { ...ON_MYSQL, name: 'buffer_pool_status', run: measuring(MYSQL_INSTRUMENTS) },
    {
      ...ON_DORIS,
      name: 'advanced_cache_types',
      versions: ['>=4.1.0'],
      probes: [BE_METRICS, metricsPresent('advanced_cache_metrics_present', /condition_cache/, /parquet.*page_cache/)],
      run: dorisCache,
    },
    {
      ...ON_DORIS,
      name: 'file_cache_queue_metrics',
      versions: ['>=4.0.7,<4.1.0'],
      probes: [BE_METRICS, metricsPresent('file_cache_queue_metrics_present', /file_cache.*queue/)],
      run: dorisCache,
    },
    { ...ON_DORIS, name: 'file_cache', probes: [DORIS_CACHE_READABLE], run: dorisCache },
    { ...ON_REDIS, name: 'keyspace_info', probes: [INFO_ALLOWED], run: measuring(REDIS_INSTRUMENTS) },
  ],
});

const inScope = ({ scope = '', include_queues }: Arguments, name: string) =>
  name.toLowerCase().includes(scope.toLowerCase()) && (include_queues === true || !/queue/i.test(name));

function measuring(instruments: Instruments) {
  return async (args: Arguments, context: Context) => ({
    mode: 'metrics' as const,
    ...report(
      context,
      await instruments.read(context, args.node_ids, 'be'),
      instruments.cache,
      (name) => instruments.cache.names.test(name) && inScope(args, name),
    ),
  });
}

async function postgresCache(args: Arguments, context: Context) {
  const mostMissed = sql`
    SELECT relid::regclass::text AS table, hits, misses, round(hits::numeric / (hits + misses), 4)::float8 AS hit_ratio
    FROM pg_statio_user_tables, LATERAL (SELECT heap_blks_hit + coalesce(idx_blks_hit, 0) + coalesce(toast_blks_hit, 0) AS hits,
      heap_blks_read + coalesce(idx_blks_read, 0) + coalesce(toast_blks_read, 0) AS misses) blocks
    WHERE hits + misses > 0 AND strpos(lower(relname), lower(${args.scope ?? ''})) > 0 ORDER BY misses DESC, hits DESC LIMIT 10`;
  const totals = await measuring(POSTGRES_INSTRUMENTS)(args, context);
  return { ...totals, items: await readOptional(context, 'pg_statio_user_tables', mostMissed) };
}

/** The table is empty unless the file cache is on, and the backends' metrics then tell of their other caches. */
async function dorisCache(args: Arguments, context: Context) {
  const fromTable = async () => {
    const rows = await read(context, 'information_schema.file_cache_statistics', FILE_CACHE);
    if (rows.length === 0) throw new SluiceError(CACHE_UNAVAILABLE, 'The file cache is off.');
    const items = rows.filter((row) => among(args.node_ids, row.be_id, row.be_ip) && inScope(args, String(row.metric_name)));
    return { mode: 'system_table' as const, items, findings: [] };
  };
  return firstOf<z.output<typeof output>>(CACHE_UNAVAILABLE, [fromTable, () => measuring(DORIS_INSTRUMENTS)(args, context)]);
}
