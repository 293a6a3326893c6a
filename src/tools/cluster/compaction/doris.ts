import { TASKS_UNAVAILABLE } from '../../../errors/reasons/operations';
import { identifier, sql } from '../../../sql/template';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { cleaned } from '../../evidence/foreign-text';
import { livePage } from '../../evidence/live-page';
import { anyProbe, DORIS_ADMIN, rightProbe } from '../../evidence/probes';
import { pick, type Row } from '../../evidence/records';
import { firstOf, read, warn } from '../../evidence/sources';
import { isOpen } from '../../evidence/subjects';
import type { CompactionArguments } from '../get-compaction-status';
import { COMPACTION, DORIS_INSTRUMENTS } from '../metrics/doris';
import { report } from '../metrics/node';

/** Doris's source has the first name, and its MCP server asks for the second. */
const TABLES = ['be_compaction_tasks', 'doris_be_compaction_tasks'];
const FAILED = rule('COMPACTION_FAILED', 'medium', 'A compaction of the tablet failed');

const tasksIn = (table: string) => sql`SELECT * FROM information_schema.${identifier(table)}`;

export const TRACKER_READABLE = anyProbe(
  'compaction_system_table_or_http_api',
  ...TABLES.map((table) => rightProbe(`${table}_readable`, sql`${tasksIn(table)} LIMIT 1`, DORIS_ADMIN)),
);

/** Each backend keeps a bounded number of tasks, so all are read, and filtered before any limit. */
export function compactionTasks(context: Context): Promise<Row[]> {
  const sources = TABLES.map((table) => () => read(context, `information_schema.${table}`, tasksIn(table)));
  return firstOf(TASKS_UNAVAILABLE, sources);
}

export async function summarisedCompactions({ database, table, state }: CompactionArguments, context: Context) {
  warn(context, `The metrics hold no tasks${(database ?? table ?? state) ? ', so the filters were not applied' : ''}.`);
  return {
    mode: 'legacy_summary',
    native_tracker: false,
    ...report(context, await DORIS_INSTRUMENTS.read(context, undefined, 'be'), COMPACTION),
  };
}

export async function trackedCompactions(args: CompactionArguments, context: Context) {
  const has = (value: unknown, part = '') =>
    String(value ?? '')
      .toLowerCase()
      .includes(part.toLowerCase());
  const tasks = await compactionTasks(context);
  const named = tasks.some((row) => 'table_name' in row || 'table' in row);
  const ids = named || (args.database ?? args.table) === undefined ? undefined : await tableIds(context, args);
  const ofTable = (row: Row) =>
    ids?.has(String(row.table_id)) ??
    (has(row.database_name ?? row.db_name ?? row.database, args.database) && has(row.table_name ?? row.table, args.table));
  const rows = tasks
    .filter(
      (row) =>
        isOpen(context, row.database_name ?? row.db_name ?? row.database) &&
        ofTable(row) &&
        has(row.status ?? row.state, args.state),
    )
    .map((row) => cleaned(context, row));
  const findings = rows.flatMap((row) => {
    const evidence = pick(row, 'backend_id compaction_score error:status_msg');
    return FAILED(
      has(row.status ?? row.state, 'fail'),
      `tablet ${row.tablet_id}`,
      evidence,
      "Read the cause in the backend's log.",
    );
  });
  return { mode: 'native_task_tracker', ...livePage(rows, args), findings };
}

/** The tracker knows tables by their ids alone. */
async function tableIds(context: Context, { database = '', table = '' }: CompactionArguments): Promise<Set<string>> {
  const statement = sql`SELECT table_id FROM information_schema.metadata_name_ids
    WHERE INSTR(LOWER(database_name), LOWER(${database})) > 0 AND INSTR(LOWER(table_name), LOWER(${table})) > 0`;
  return new Set((await read(context, 'information_schema.metadata_name_ids', statement)).map((row) => String(row.table_id)));
}
