import { identifier, joined, sql } from '../../../sql/template';
import type { Context } from '../../child';
import { foreignSql } from '../../evidence/foreign-text';
import { statisticsViews } from '../../evidence/postgres-views';
import { pick, ratio, type Row } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import type { Task } from './blocking';

/** Each progress view, with its columns for the work done and the work in all. */
const PROGRESS = [
  ['vacuum', 'heap_blks_scanned', 'heap_blks_total'],
  ['cluster', 'heap_blks_scanned', 'heap_blks_total'],
  ['analyze', 'sample_blks_scanned', 'sample_blks_total'],
  ['create_index', 'blocks_done', 'blocks_total'],
  ['copy', 'bytes_processed', 'bytes_total'],
  ['basebackup', 'backup_streamed', 'backup_total'],
] as const;

// pg_blocking_pids locks the whole lock table, so it is asked only about sessions that wait. A relation's id means something
// only within its database.
const ACTIVITY = sql`
  SELECT a.pid, a.usename AS user, a.datname AS database, nullif(a.application_name, '') AS application, a.state, a.backend_type,
    CASE WHEN a.state = 'active' THEN a.wait_event_type || ':' || a.wait_event END AS wait,
    round(extract(epoch FROM now() - a.state_change))::bigint AS duration_seconds,
    round(extract(epoch FROM now() - a.xact_start))::bigint AS transaction_seconds, a.query,
    CASE WHEN l.pid IS NOT NULL THEN array_to_string(pg_blocking_pids(a.pid), ' ') END AS blockers,
    l.mode || ' on ' || CASE WHEN a.datname = current_database() AND l.relation IS NOT NULL THEN l.relation::regclass::text
      ELSE l.locktype END AS waiting_for
  FROM pg_stat_activity a LEFT JOIN (SELECT DISTINCT ON (pid) * FROM pg_locks WHERE NOT granted) l ON l.pid = a.pid
  WHERE a.pid <> pg_backend_pid() ORDER BY a.xact_start, a.pid`;

export async function postgresTasks(context: Context): Promise<Task[]> {
  const sessions = await read(context, 'pg_stat_activity', ACTIVITY);
  const progress = await progressOf(context);
  const blockersOf = (row: Row) => [...new Set(String(row.blockers ?? '').match(/\d+/g))];
  const blocking = new Set(sessions.flatMap(blockersOf));
  return sessions.flatMap((row): Task[] => {
    const id = String(row.pid);
    const work = progress.find(({ pid }) => pid === row.pid);
    const busy = row.state !== null && row.state !== 'idle' && row.backend_type !== 'walsender';
    if (!busy && !work && !blocking.has(id) && !row.blockers) return [];
    const compacting = work?.command === 'vacuum' || work?.command === 'cluster';
    const fields = {
      ...pick(row, 'user database application state wait waiting_for duration_seconds transaction_seconds'),
      ...(work && {
        progress: [work.command, work.phase].filter(Boolean).join(': '),
        progress_ratio: ratio(work.done, work.total),
      }),
      sql: foreignSql(context, row.query),
    };
    const types: Task['types'] =
      row.backend_type === 'autovacuum worker' ? ['compaction'] : compacting ? ['compaction', 'query'] : ['query'];
    return [{ id, types, fields, blockedBy: blockersOf(row), end: `SELECT pg_terminate_backend(${id});` }];
  });
}

async function progressOf(context: Context): Promise<Row[]> {
  const views = await statisticsViews(context);
  const selects = PROGRESS.filter(([command]) => views.has(`pg_stat_progress_${command}`)).map(
    ([command, done, total]) => sql`
      SELECT pid, ${command}::text AS command, to_jsonb(p) ->> 'phase' AS phase, ${identifier(done)} AS done,
        ${identifier(total)} AS total
      FROM ${identifier('pg_catalog', `pg_stat_progress_${command}`)} p`,
  );
  return readOptional(context, 'pg_stat_progress_*', joined(selects, sql` UNION ALL `));
}
