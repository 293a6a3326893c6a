import type { Scope } from '../../../engines/catalog';
import { EVIDENCE_UNSUPPORTED } from '../../../errors/reasons/operations';
import { SluiceError } from '../../../errors/sluice-error';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { WAL_POSITION } from '../../cluster/nodes/postgres';
import { LAG_BYTES } from '../../cluster/nodes/rules';
import { rule } from '../../evidence/findings';
import { statisticsViews } from '../../evidence/postgres-views';
import { pick, type Row } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import { BEHIND, FAILURES, UNHEALTHY, type Job, type JobSources } from './job';

const SLOT_IDLE = rule('REPLICATION_SLOT_INACTIVE', 'medium', 'Nothing reads the slot, so it holds WAL on disk');
const SLOT_LOST = rule('REPLICATION_SLOT_LOST', 'high', 'The WAL that the slot needs is gone');

const COPIES = sql`
  SELECT 'copy' AS job_type, p.pid::text AS job_id, p.datname AS database, c.relname AS table, 'running' AS state,
    p.tuples_processed AS loaded_rows, p.tuples_excluded AS unselected_rows, p.bytes_processed AS load_bytes,
    round(p.bytes_processed::numeric / nullif(p.bytes_total, 0), 4)::float8 AS progress,
      date_trunc('second', a.query_start) AS start_time
  FROM pg_stat_progress_copy p LEFT JOIN pg_class c ON c.oid = p.relid LEFT JOIN pg_stat_activity a ON a.pid = p.pid
  WHERE p.command = 'COPY FROM' AND p.datname = current_database()`;

// The connection string is never read. A worker that meets an error ends, so an enabled subscription without one is failing.
// A standby runs none. Before version 14 only a superuser may read a subscription's oid from its row.
const SUBSCRIPTIONS = sql`
  SELECT 'subscription' AS job_type, s.subname AS job_id, current_database() AS database, o.objid::text AS id,
    quote_ident(s.subname) AS quoted, r.tables, r.pending AS tables_not_ready,
      date_trunc('second', w.last_message) AS last_message_time,
    CASE WHEN NOT s.subenabled THEN 'paused' WHEN pg_is_in_recovery() THEN 'on_primary' WHEN w.workers = 0 THEN 'failed'
      WHEN r.pending > 0 THEN 'initializing' ELSE 'running' END AS state
  FROM (SELECT subname, subenabled FROM pg_subscription
      WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database()) OFFSET 0) s,
    pg_get_object_address('subscription', ARRAY[s.subname::text], '{}') o,
    LATERAL (SELECT count(pid) AS workers, max(last_msg_receipt_time) AS last_message FROM pg_stat_subscription
      WHERE subid = o.objid) w,
    LATERAL (SELECT coalesce(json_agg(relname ORDER BY relname), '[]') AS tables,
      count(*) FILTER (WHERE srsubstate NOT IN ('r', 's')) AS pending
      FROM pg_subscription_rel JOIN pg_class c ON c.oid = srrelid WHERE srsubid = o.objid) r`;

const SLOTS = sql`
  SELECT 'replication_slot' AS job_type, slot_name AS job_id, database, slot_type,
    CASE WHEN to_jsonb(s) ->> 'wal_status' = 'lost' THEN 'lost' WHEN active THEN 'active' ELSE 'inactive' END AS state,
    pg_wal_lsn_diff(${WAL_POSITION}, restart_lsn)::bigint AS retained_bytes,
    pg_wal_lsn_diff(${WAL_POSITION}, confirmed_flush_lsn)::bigint AS lag_bytes
  FROM pg_replication_slots s WHERE database IS NULL OR database = current_database()`;

const fieldsOf = (row: Row) => row as Job['fields'];

export const POSTGRES_JOBS: JobSources = [
  [['copy', 'batch_load'], copies],
  [['subscription', 'continuous_load'], subscriptions],
  [['replication_slot'], slots],
];

async function copies(context: Context, scope: Scope): Promise<Job[]> {
  if (!(await statisticsViews(context)).has('pg_stat_progress_copy')) {
    const hint = 'db_cluster.list_active_tasks shows a running one.';
    throw new SluiceError(EVIDENCE_UNSUPPORTED, 'PostgreSQL reports the progress of a COPY from version 14.', { hint });
  }
  const rows = await read(context, 'pg_stat_progress_copy', COPIES, scope);
  return rows.map((row) => ({ fields: fieldsOf(row), feeds: (table) => table === row.table, findings: [] }));
}

async function subscriptions(context: Context, scope: Scope): Promise<Job[]> {
  const rows = await read(context, 'pg_subscription', SUBSCRIPTIONS, scope);
  const counted = rows.length > 0 && (await statisticsViews(context)).has('pg_stat_subscription_stats');
  const errors = counted
    ? await readOptional(context, 'pg_stat_subscription_stats', sql`SELECT * FROM pg_stat_subscription_stats`, scope)
    : [];
  return rows.map(({ id, quoted, tables: listed, ...row }) => {
    const tables = JSON.parse(String(listed)) as string[];
    const counts = Object.entries(errors.find(({ subid }) => String(subid) === id) ?? {});
    const failures = Object.fromEntries(counts.filter(([name, count]) => /error_count$|^confl_/.test(name) && Number(count) > 0));
    const readLog = 'The server log names the error. Remove its cause, such as a conflicting row or an unreachable publisher.';
    const fix = row.state === 'paused' ? `ALTER SUBSCRIPTION ${quoted} ENABLE;` : readLog;
    return {
      fields: fieldsOf({ ...row, table: tables.slice(0, 20).join(', '), table_count: tables.length, ...failures }),
      feeds: (table) => tables.includes(table),
      findings: [
        ...UNHEALTHY(row.state === 'paused' || row.state === 'failed', row.job_id, pick(row, 'state last_message_time'), fix),
        ...FAILURES(Object.keys(failures).length > 0, row.job_id, failures, readLog),
      ],
    };
  });
}

async function slots(context: Context, scope: Scope): Promise<Job[]> {
  return (await read(context, 'pg_replication_slots', SLOTS, scope)).map((row) => {
    const drop = `SELECT pg_drop_replication_slot('${row.job_id}');`;
    const behind = row.state === 'active' && Number(row.lag_bytes) >= LAG_BYTES;
    return {
      fields: fieldsOf(row),
      feeds: () => false,
      findings: [
        ...SLOT_LOST(row.state === 'lost', row.job_id, {}, `Set its reader up anew, after: ${drop}`),
        ...SLOT_IDLE(row.state === 'inactive', row.job_id, pick(row, 'retained_bytes'), `Start its reader, or: ${drop}`),
        ...BEHIND(behind, row.job_id, pick(row, 'lag_bytes'), "See what the slot's reader waits for."),
      ],
    };
  });
}
