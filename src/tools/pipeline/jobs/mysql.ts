import type { Scope } from '../../../engines/catalog';
import { databaseOf } from '../../../engines/mysql/tables';
import { statementProbe } from '../../../runtime/capabilities/probe';
import { identifier, sql } from '../../../sql/template';
import type { Context } from '../../child';
import { LAG_SECONDS } from '../../cluster/nodes/rules';
import { catchUpAdvice, REPLICA_STATUS_READABLE, replicationChannels } from '../../evidence/mysql-replication';
import { anyProbe, holds, PERFORMANCE_SCHEMA } from '../../evidence/probes';
import { amount, pick, textOf } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import { equals, namesTable } from '../../evidence/subjects';
import { BEHIND, FAILURES, UNHEALTHY, type Job, type JobSources } from './job';

const RUNS = sql`SELECT object_schema, object_name, count_star, sum_errors
  FROM performance_schema.events_statements_summary_by_program WHERE object_type = 'EVENT'`;

/** With no default database, only a call can show whose events the account may see. */
const EVENTS_READABLE = statementProbe('events_readable', ({ database }) =>
  database === undefined ? sql`SELECT 1` : sql`SHOW EVENTS`,
);

export const JOBS_READABLE = anyProbe('channels_or_events_readable', REPLICA_STATUS_READABLE, EVENTS_READABLE);

export const MYSQL_JOBS: JobSources = [
  [['replication_channel', 'continuous_load'], channels],
  [['event', 'insert_job'], events],
];

async function channels(context: Context): Promise<Job[]> {
  return (await replicationChannels(context)).map((channel) => {
    const { name, restart, ...facts } = channel;
    return {
      fields: { job_type: 'replication_channel', job_id: name, ...facts },
      feeds: () => true,
      findings: [
        ...UNHEALTHY(channel.state !== 'running', name, pick(channel, 'state error'), restart),
        ...BEHIND(
          Number(channel.lag_seconds) >= LAG_SECONDS,
          name,
          pick(channel, 'lag_seconds lag_bytes'),
          catchUpAdvice(channel),
        ),
      ],
    };
  });
}

async function events(context: Context, scope: Scope): Promise<Job[]> {
  const database = databaseOf(context.database.reader(scope));
  const statement = sql`SELECT e.*, @@event_scheduler AS scheduler FROM information_schema.events e
    WHERE ${equals(sql`event_schema`, database)}`;
  const rows = await read(context, 'information_schema.events', statement, scope);
  // The view hides events from an account without the EVENT right, where this statement says so.
  if (rows.length === 0 && database !== undefined)
    await read(context, 'SHOW EVENTS', sql`SHOW EVENTS FROM ${identifier(database)}`);
  const counted = rows.length > 0 && (await holds(context, PERFORMANCE_SCHEMA[0]!));
  const runs = counted ? await readOptional(context, 'performance_schema.events_statements_summary_by_program', RUNS) : [];
  return rows.map((row) => {
    const name = [row.event_schema, row.event_name].map(String).map(context.database.server.dialect.displayName).join('.');
    const run = runs.find((run) => run.object_schema === row.event_schema && run.object_name === row.event_name);
    const done = row.event_type === 'ONE TIME' && row.last_executed !== null;
    const state = done ? 'finished' : row.status !== 'ENABLED' ? 'paused' : row.scheduler === 'ON' ? 'enabled' : 'stopped';
    const counts = { run_count: amount(run?.count_star), failed_task_count: amount(run?.sum_errors) };
    const fix = state === 'paused' ? `ALTER EVENT ${name} ENABLE;` : 'SET GLOBAL event_scheduler = ON;';
    return {
      fields: {
        job_type: 'event',
        job_id: String(row.event_name),
        state,
        ...pick(row, 'database:event_schema create_time:created last_executed'),
        recurring_strategy:
          row.interval_value === null ? `AT ${row.execute_at}` : `EVERY ${row.interval_value} ${row.interval_field}`,
        ...counts,
        comment: textOf(row.event_comment),
      },
      feeds: (table) => namesTable(row.event_definition, table),
      findings: [
        ...UNHEALTHY(state === 'paused' || state === 'stopped', name, { state, ...pick(row, 'scheduler last_executed') }, fix),
        ...FAILURES(counts.failed_task_count, name, counts, "The server's error log names the error. Correct the event's body."),
      ],
    };
  });
}
