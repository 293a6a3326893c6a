import * as z from 'zod';
import { sql } from '../../sql/template';
import { name } from '../arguments';
import type { Context } from '../child';
import { findings } from '../evidence/findings';
import { defineOperation, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12, TRACK_COUNTS } from '../evidence/probes';
import { fields } from '../evidence/records';
import { readOptional } from '../evidence/sources';
import { MYSQL_INSTRUMENTS } from './metrics/mysql';
import { node_ids, nodes, report, type Instruments } from './metrics/node';
import { POSTGRES_INSTRUMENTS } from './metrics/postgres';

const input = z.strictObject({
  scope: name.optional().describe('Part of a metric or table name'),
  node_ids,
  include_queues: z.boolean().optional(),
});

type Arguments = z.output<typeof input>;

export const getCacheStatus = defineOperation({
  name: 'get_cache_status',
  title: 'Caches',
  description: 'Cache sizes, hit ratios and evictions.',
  input,
  output: z.object({
    mode: z.enum(['system_table', 'metrics']),
    nodes: nodes.optional(),
    items: z.array(fields).optional(),
    findings,
  }),
  variants: [
    { ...ON_POSTGRES, name: 'buffer_statistics', probes: [POSTGRES_12, TRACK_COUNTS], run: postgresCache },
    { ...ON_MYSQL, name: 'buffer_pool_status', run: measuring(MYSQL_INSTRUMENTS) },
  ],
});

const inScope = ({ scope = '', include_queues }: Arguments, name: string) =>
  name.toLowerCase().includes(scope.toLowerCase()) && (include_queues === true || !/queue/i.test(name));

function measuring({ read, cache }: Instruments) {
  return async (args: Arguments, context: Context) => ({
    mode: 'metrics' as const,
    ...report(context, await read(context, args.node_ids), cache, (name) => cache.names.test(name) && inScope(args, name)),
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
