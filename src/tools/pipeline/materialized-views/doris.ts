import { VIEWS_UNAVAILABLE } from '../../../errors/reasons/operations';
import { identifier, sql } from '../../../sql/template';
import type { Context } from '../../child';
import { foreignText } from '../../evidence/foreign-text';
import { anyProbe, DORIS_ADMIN, rightProbe } from '../../evidence/probes';
import { amount, isTrue, lowerCase, parsed, pick, textOf, type Row } from '../../evidence/records';
import { gather, read, readOptional } from '../../evidence/sources';
import { databaseOf } from '../../evidence/subjects';
import type { ViewArguments, ViewStatus } from '../get-materialized-view-status';
import { FAILED, STALE } from './rules';

const MOST_REFRESHES = 20;
const JOBS = sql`SELECT * FROM jobs("type"="mv")`;
const TASKS = sql`SELECT * FROM tasks("type"="mv")`;

export const VIEW_TASKS_READABLE = anyProbe(
  'materialized_view_tasks_readable',
  rightProbe('materialized_view_jobs_readable', sql`${JOBS} LIMIT 1`, DORIS_ADMIN),
  rightProbe('materialized_view_history_readable', sql`${TASKS} LIMIT 1`, DORIS_ADMIN),
);

export const viewInfos = (context: Context, database: string) =>
  read(context, 'mv_infos', sql`SELECT * FROM mv_infos("database"=${database})`, { database });

export async function dorisViews(context: Context, args: ViewArguments): Promise<ViewStatus[]> {
  const database = databaseOf(context, args);
  const views = await gather(context, VIEWS_UNAVAILABLE, [
    () => asynchronous(context, database, args),
    () => synchronous(context, database),
  ]);
  return views.filter(({ view }) => view === (args.view ?? view));
}

async function asynchronous(context: Context, database: string, args: ViewArguments): Promise<ViewStatus[]> {
  const infos = await viewInfos(context, database);
  const here = sql`WHERE MvDatabaseName = ${database}`;
  const jobs = await readOptional(context, 'jobs(mv)', sql`${JOBS} ${here}`);
  const tasks = await readOptional(context, 'tasks(mv)', sql`${TASKS} ${here} ORDER BY CreateTime DESC`);
  return infos.map((info) => {
    const mine = (row: Row) => row.mv_name === info.name && row.mv_database_name === database;
    const job = jobs.find(mine);
    const history = tasks
      .filter(mine)
      .slice(0, MOST_REFRESHES)
      .map((task) => refreshOf(context, task));
    const name = [database, String(info.name)].map(context.database.server.dialect.displayName).join('.');
    const refresh = `REFRESH MATERIALIZED VIEW ${name} AUTO;`;
    const synced = textOf(info.sync_with_base_tables) === null ? null : isTrue(info.sync_with_base_tables);
    const last = history[0];
    return {
      kind: 'asynchronous',
      database,
      view: info.name,
      state: lowerCase(info.state),
      refresh_state: lowerCase(info.refresh_state),
      sync_with_base_tables: synced,
      ...pick(info, 'refresh_info schema_change_detail'),
      job: job
        ? { ...pick(job, 'job_id:id job_name:name execute_type recurring_strategy create_time'), status: lowerCase(job.status) }
        : null,
      latest_refresh: last ?? null,
      ...(args.include_refresh_history && { refresh_history: history }),
      findings: [
        ...FAILED(lowerCase(info.refresh_state) === 'fail', name, { error: last?.error }, `Remove the cause, then ${refresh}`),
        ...STALE(synced === false, name, { last_refresh: last?.finish_time }, refresh),
      ],
    };
  });
}

function refreshOf(context: Context, task: Row) {
  return {
    ...pick(task, 'task_id create_time start_time refresh_mode progress last_query_id'),
    finish_time: textOf(task.finish_time),
    status: lowerCase(task.status),
    error: foreignText(context, task.error_msg),
    duration_ms: amount(task.duration_ms),
    needed_partitions: parsed(task.need_refresh_partitions),
    completed_partitions: parsed(task.completed_partitions),
  };
}

async function synchronous(context: Context, database: string): Promise<ViewStatus[]> {
  const statement = sql`SHOW ALTER TABLE MATERIALIZED VIEW FROM ${identifier(database)}`;
  return (await read(context, 'SHOW ALTER TABLE MATERIALIZED VIEW', statement, { database })).map((row) => {
    const error = foreignText(context, row.msg);
    return {
      kind: 'synchronous_build',
      database,
      ...pick(row, 'view:rollup_index_name base_table:table_name job_id progress create_time finish_time'),
      state: lowerCase(row.state),
      error,
      findings: FAILED(
        lowerCase(row.state) === 'cancelled',
        row.rollup_index_name,
        { error },
        'Remove the cause, and create it again.',
      ),
    };
  });
}
