import { fieldsOf } from '../../../engines/doris/records';
import { unlessRefused } from '../../../engines/refusals';
import { TASKS_UNAVAILABLE } from '../../../errors/reasons/operations';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { cleaned } from '../../evidence/foreign-text';
import { anyProbe, DORIS_ADMIN, rightProbe } from '../../evidence/probes';
import { sameWord, type Row } from '../../evidence/records';
import { firstOf, gather, read } from '../../evidence/sources';
import { compactionTasks } from '../compaction/doris';
import type { Task } from './blocking';

const CURRENT_QUERIES = sql`SHOW PROC "/current_queries"`;
const ACTIVE_QUERIES = sql`SELECT * FROM information_schema.active_queries`;
const STATES = sql`SELECT QUERY_ID, QUERY_STATUS FROM information_schema.active_queries`;
const PROCESSLIST = sql`SHOW FULL PROCESSLIST`;

export const CURRENT_QUERIES_READABLE = rightProbe('unified_task_progress_readable', CURRENT_QUERIES, DORIS_ADMIN);
export const TASK_VIEWS_READABLE = anyProbe(
  'legacy_task_views_readable',
  CURRENT_QUERIES_READABLE,
  rightProbe('active_queries_readable', ACTIVE_QUERIES),
  rightProbe('processlist_readable', PROCESSLIST),
);

export function dorisTasks(context: Context, types: string[]): Promise<Task[]> {
  const taskOf = (type: Task['types'][number]) => (row: Row) => ({
    id: String(row.query_id ?? row.compaction_id ?? row.id ?? row.tablet_id),
    types: [type],
    fields: cleaned(context, row),
  });
  const sources = {
    query: async () => (await queries(context)).map(taskOf('query')),
    compaction: async () => (await compactionTasks(context)).map(taskOf('compaction')),
  };
  const wanted = Object.entries(sources).flatMap(([type, source]) => (types.includes(type) ? source : []));
  return gather(context, TASKS_UNAVAILABLE, wanted);
}

/** This listing has the figures, but no state: a query that waits in a queue is in it too. */
async function currentQueries(context: Context): Promise<Row[]> {
  const rows = await read(context, 'SHOW PROC /current_queries', CURRENT_QUERIES);
  const known = await unlessRefused(fieldsOf(context.database.reader(), STATES));
  const states = new Map(known?.map((row) => [row.query_id, row.query_status]));
  return rows.map((row) => ({ ...row, query_status: row.query_status ?? states.get(String(row.query_id)) ?? 'RUNNING' }));
}

function queries(context: Context): Promise<Row[]> {
  return firstOf(TASKS_UNAVAILABLE, [
    () => currentQueries(context),
    () => read(context, 'information_schema.active_queries', ACTIVE_QUERIES),
    async () => (await read(context, 'SHOW FULL PROCESSLIST', PROCESSLIST)).filter((row) => !sameWord(row.command, 'sleep')),
  ]);
}
