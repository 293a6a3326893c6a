import type { Scope } from '../../../engines/catalog';
import { statementProbe } from '../../../runtime/capabilities/probe';
import { identifier, sql, type Sql } from '../../../sql/template';
import type { Context } from '../../child';
import { bareDatabase } from '../../evidence/doris-audit';
import { rule } from '../../evidence/findings';
import { foreignText } from '../../evidence/foreign-text';
import { anyProbe, DORIS_ADMIN, grant, rightProbe } from '../../evidence/probes';
import { amount, amounts, lowerCase, parsed, pick, sum, textOf, type Fields, type Row } from '../../evidence/records';
import { read } from '../../evidence/sources';
import { databaseOf, namesTable } from '../../evidence/subjects';
import { usesIn } from '../../lineage/statements';
import { FAILURES, hasFailed, UNHEALTHY, type Job, type JobSources } from './job';

const ROUTINE_LAG = rule('ROUTINE_LOAD_LAG_RECORDED', 'medium', 'Messages wait to be loaded');

const batchLoads = (database: string) => sql`SHOW LOAD FROM ${identifier(database)}`;
const streamLoads = (database: string) => sql`SHOW STREAM LOAD FROM ${identifier(database)}`;
const INSERT_JOBS = sql`SELECT * FROM jobs("type"="insert")`;

function loadProbe(id: string, statement: (database: string) => Sql) {
  return statementProbe(
    id,
    ({ database }) => sql`${statement(database ?? 'information_schema')} LIMIT 1`,
    (server) =>
      grant(`LOAD_PRIV ON ${server.database === undefined ? '*' : server.dialect.displayName(server.database)}.*`)(server),
  );
}

export const LOADS_READABLE = anyProbe(
  'stream_broker_routine_load_readable',
  loadProbe('batch_load_readable', batchLoads),
  loadProbe('stream_load_readable', streamLoads),
  statementProbe('routine_load_readable', () => sql`SHOW ALL ROUTINE LOAD`),
  rightProbe('continuous_load_metadata_readable', sql`${INSERT_JOBS} LIMIT 1`, DORIS_ADMIN),
);

function source(
  name: string,
  statement: (database: string) => Sql,
  jobOf: (row: Row, context: Context, database: string) => Job[],
) {
  return async (context: Context, scope: Scope) => {
    const database = databaseOf(context, scope);
    return (await read(context, name, statement(database), { database })).flatMap((row) => jobOf(row, context, database));
  };
}

export const DORIS_JOBS: JobSources = [
  [['batch_load'], source('SHOW LOAD', batchLoads, batchLoad)],
  [['stream_load'], source('SHOW STREAM LOAD', streamLoads, streamLoad)],
  [['routine_load'], source('SHOW ALL ROUTINE LOAD', () => sql`SHOW ALL ROUTINE LOAD`, routineLoad)],
  [['insert_job', 'continuous_load'], source('jobs(insert)', () => INSERT_JOBS, insertJob)],
];

function job(job_type: string, id: unknown, row: Row, fix: string, facts: Fields & { error: string | null }): Job {
  const state = lowerCase(row.state ?? row.status);
  const fields = { job_type, job_id: String(id), state, table: null, comment: textOf(row.comment), ...facts };
  const name = facts.name ?? facts.label;
  return {
    fields,
    feeds: (table) => (fields.table === null ? namesTable(`${row.job_details} ${row.task_info}`, table) : fields.table === table),
    findings: UNHEALTHY(hasFailed(state), name, { state, error: facts.error }, fix),
  };
}

function batchLoad(row: Row, context: Context, database: string): Job[] {
  const error = foreignText(context, textOf(row.error_msg) ?? row.first_error_msg);
  const facts = pick(
    row,
    'label progress load_type:type create_time start_time:load_start_time finish_time:load_finish_time transaction_id',
  );
  return [job('batch_load', row.job_id, row, 'Remove the cause, and submit the load again.', { database, error, ...facts })];
}

function streamLoad(row: Row, context: Context, database: string): Job[] {
  const facts = {
    database,
    error: row.message === 'OK' ? null : foreignText(context, row.message),
    ...pick(row, 'table label start_time finish_time'),
    ...amounts(row, 'total_rows loaded_rows filtered_rows unselected_rows load_bytes'),
  };
  return [job('stream_load', row.label, row, 'Remove the cause, and send the data again.', facts)];
}

function routineLoad(row: Row, context: Context, database: string): Job[] {
  if (bareDatabase(row.db_name ?? database) !== database) return [];
  const name = context.database.server.dialect.displayName(String(row.name));
  const lag = parsed(row.lag);
  const fix =
    lowerCase(row.state) === 'paused' ? `Remove the cause, then RESUME ROUTINE LOAD FOR ${name};` : 'Create the job again.';
  const load = job('routine_load', row.id, row, fix, {
    database,
    error: foreignText(context, textOf(row.reason_of_state_changed) ?? row.other_msg),
    ...pick(row, 'table:table_name name data_source_type create_time pause_time finish_time:end_time compute_group'),
    current_task_count: amount(row.current_task_num),
    lag,
    progress: parsed(row.progress),
    statistics: parsed(row.statistic),
  });
  const messages = sum(Object.values(Object(lag)).filter((count) => Number(count) > 0));
  const widen = `ALTER ROUTINE LOAD FOR ${name} with a higher desired_concurrent_number, while it is paused.`;
  load.findings.push(...ROUTINE_LAG(messages > 0, row.name, { messages }, widen));
  return [load];
}

/** The listing covers the whole cluster, and a job's statement tells where it writes. */
function insertJob(row: Row, context: Context, database: string): Job[] {
  const target = usesIn(context.database.server, String(row.execute_sql ?? ''))?.target;
  if ((target?.at(-2) ?? database) !== database) return [];
  const counts = amounts(row, 'succeeded_task_count:succeed_task_count failed_task_count canceled_task_count');
  const type = (textOf(row.current_offset) ?? textOf(row.end_offset)) ? 'continuous_load' : 'insert_job';
  const insert = job(
    type,
    row.id,
    row,
    `Remove the cause, then RESUME JOB WHERE jobName = '${String(row.name).replace(/['\\]/g, '\\$&')}';`,
    {
      database: target?.at(-2) ?? null,
      table: target?.at(-1) ?? null,
      error: foreignText(context, row.error_msg),
      ...pick(row, 'name execute_type recurring_strategy create_time'),
      ...counts,
      current_offset: foreignText(context, row.current_offset),
      end_offset: foreignText(context, row.end_offset),
      load_statistics: parsed(row.load_statistic),
    },
  );
  insert.findings.push(...FAILURES(counts.failed_task_count, row.name, counts, 'Read ErrorMsg in tasks("type"="insert").'));
  return [insert];
}
