import * as z from 'zod';
import { MEMORY_UNAVAILABLE } from '../../errors/reasons/operations';
import { SluiceError } from '../../errors/sluice-error';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { findings } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS } from '../evidence/operation';
import { POSTGRES_12 } from '../evidence/probes';
import { sum, type Row } from '../evidence/records';
import { INFO_ALLOWED } from '../evidence/redis';
import { readOptional, warn } from '../evidence/sources';
import { BE_METRICS, DORIS_INSTRUMENTS } from './metrics/doris';
import { MYSQL_INSTRUMENTS } from './metrics/mysql';
import { isSilent, node_ids, nodes, numbersOf, report, type Instruments, type Metrics } from './metrics/node';
import { POSTGRES_INSTRUMENTS } from './metrics/postgres';
import { REDIS_INSTRUMENTS } from './metrics/redis';

const TOP = 20;
const detail = z.enum(['summary', 'trackers', 'top_consumers']);
const input = z.strictObject({ node_ids, detail: detail.optional() });

const sharedMemory = (context: Context) =>
  readOptional(
    context,
    'pg_shmem_allocations',
    sql`SELECT coalesce(name, 'unused') AS name, allocated_size AS bytes FROM pg_shmem_allocations ORDER BY 2 DESC LIMIT 100`,
  );

async function instrumentedMemory(context: Context) {
  const rows = await readOptional(
    context,
    'performance_schema.memory_summary_global_by_event_name',
    sql`SELECT event_name AS name, current_number_of_bytes_used AS bytes
      FROM performance_schema.memory_summary_global_by_event_name
        WHERE current_number_of_bytes_used > 0 ORDER BY 2 DESC LIMIT 100`,
  );
  // That is the default on MySQL 5.7, where the list would leave out every large consumer.
  if (rows.length === 0 || rows.some(({ name }) => !String(name).startsWith('memory/performance_schema/'))) return rows;
  warn(context, "Only performance_schema's own memory is counted. Start with performance-schema-instrument = 'memory/%=ON'.");
  return [];
}

export const getMemoryStats = defineOperation({
  name: 'get_memory_stats',
  title: 'Memory',
  description: 'Memory in use, its settings and its largest consumers.',
  input,
  output: z.object({ detail, nodes, findings }),
  variants: [
    { ...ON_POSTGRES, name: 'memory_settings', probes: [POSTGRES_12], run: measuring(POSTGRES_INSTRUMENTS, sharedMemory) },
    { ...ON_MYSQL, name: 'memory_status', run: measuring(MYSQL_INSTRUMENTS, instrumentedMemory) },
    { ...ON_DORIS, name: 'memory_trackers', probes: [BE_METRICS], run: measuring(DORIS_INSTRUMENTS) },
    { ...ON_REDIS, name: 'memory_info', probes: [INFO_ALLOWED], run: measuring(REDIS_INSTRUMENTS) },
  ],
});

/** `trackersOf` is for an engine whose consumers are not among its metrics. */
function measuring(instruments: Instruments, trackersOf?: (context: Context) => Promise<Row[]>) {
  return async ({ node_ids, detail = 'summary' }: z.output<typeof input>, context: Context) => {
    const { nodes, findings } = report(context, await instruments.read(context, node_ids, 'be'), instruments.memory);
    if (nodes.every(isSilent)) throw new SluiceError(MEMORY_UNAVAILABLE, 'No node reports its memory.');
    const rows = detail === 'summary' ? undefined : await trackersOf?.(context);
    if (rows?.length === 0) warn(context, 'The server tracks no consumers for this account, so the summary is given.');
    const trackers = rows?.length ? numbersOf(rows.map(({ name, bytes }) => [name, bytes])) : undefined;
    for (const node of nodes) {
      if (detail === 'trackers') node.metrics = { ...node.metrics, ...trackers };
      if (detail === 'top_consumers' && rows?.length !== 0) node.metrics = largest(trackers ?? node.metrics);
    }
    return { detail, nodes, findings };
  };
}

function largest(metrics: Metrics): Metrics {
  const size = (metric: Metrics[string]) => (typeof metric === 'number' ? metric : sum(metric.map(({ value }) => value)));
  const sorted = Object.entries(metrics).sort(([, a], [, b]) => size(b) - size(a));
  return Object.fromEntries(sorted.slice(0, TOP));
}
