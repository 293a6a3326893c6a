import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { livePage, rowsWanted } from '../../evidence/live-page';
import { onPrimary, warnOnStandby } from '../../evidence/postgres-views';
import { pick } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import { equals, isOpen } from '../../evidence/subjects';
import type { CompactionArguments } from '../get-compaction-status';

const DEAD_ROWS = rule('DEAD_ROWS_ACCUMULATED', 'medium', 'Dead rows bloat the table');
const NO_AUTOVACUUM = rule('AUTOVACUUM_DISABLED', 'medium', 'Nothing vacuums this by itself');
const WRAPAROUND = rule('WRAPAROUND_APPROACHING', 'high', 'Transaction ids are older than the age at which freezing is forced');
const HELD_BACK = rule('VACUUM_HELD_BACK', 'medium', 'An old snapshot keeps vacuum from removing dead rows');

const HELD_BACK_TRANSACTIONS = 10_000;

const SUMMARY = sql`
  SELECT current_setting('autovacuum')::boolean AS autovacuum, datname AS oldest_database, age(datfrozenxid) AS xid_age,
    current_setting('autovacuum_freeze_max_age')::bigint AS freeze_max_age,
    round(age(datfrozenxid) / 2147483648.0, 4)::float8 AS wraparound_ratio
  FROM pg_database ORDER BY age(datfrozenxid) DESC, datname = current_database() DESC LIMIT 1`;

const OLDEST_SNAPSHOT = sql`
  SELECT 'session ' || pid AS holder, greatest(age(backend_xmin), age(backend_xid)) AS transactions_behind,
    format('SELECT pg_terminate_backend(%s);', pid) AS fix
  FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND (datname = current_database() OR datname IS NULL)
  UNION ALL SELECT 'slot ' || slot_name, age(xmin), format('SELECT pg_drop_replication_slot(%L);', slot_name)
    FROM pg_replication_slots
  UNION ALL SELECT 'prepared transaction ' || gid, age(transaction), format('ROLLBACK PREPARED %L;', gid) FROM pg_prepared_xacts
  ORDER BY 2 DESC NULLS LAST LIMIT 1`;

// "needs_vacuum" is autovacuum's default threshold.
const tables = (args: CompactionArguments) => sql`
  SELECT * FROM (
    SELECT s.schemaname AS schema, s.relname AS table, s.relid::regclass::text AS name,
      CASE WHEN pg_is_in_recovery() THEN 'unknown'
        WHEN s.relid IN (SELECT relid FROM pg_stat_progress_vacuum WHERE datname = current_database()) THEN 'vacuuming'
        WHEN s.n_dead_tup > 50 + 0.2 * s.n_live_tup THEN 'needs_vacuum' ELSE 'ok' END AS state,
      ${onPrimary(sql`s.n_live_tup`)} AS live_rows, ${onPrimary(sql`s.n_dead_tup`)} AS dead_rows,
      round(s.n_dead_tup::numeric / nullif(s.n_live_tup + s.n_dead_tup, 0), 4)::float8 AS dead_ratio,
      date_trunc('second', greatest(s.last_vacuum, s.last_autovacuum)) AS last_vacuum,
      CASE WHEN c.relfrozenxid::text <> '0' THEN age(c.relfrozenxid) END AS xid_age,
      NOT EXISTS (SELECT 1 FROM pg_options_to_table(c.reloptions)
        WHERE CASE WHEN option_name = 'autovacuum_enabled' THEN NOT option_value::boolean END) AS autovacuum
    FROM pg_stat_user_tables s JOIN pg_class c ON c.oid = s.relid
    WHERE c.relkind <> 'p' AND ${equals(sql`s.schemaname`, args.schema)}
      AND strpos(lower(s.schemaname || '.' || s.relname), lower(${args.table ?? ''})) > 0
      AND (strpos(${args.table ?? ''}, '.') > 0 OR strpos(lower(s.relname), lower(${args.table ?? ''})) > 0)
  ) t WHERE strpos(state, lower(${args.state ?? ''})) > 0
  ORDER BY xid_age > current_setting('autovacuum_freeze_max_age')::bigint IS TRUE DESC, state = 'ok', dead_rows DESC, name
  LIMIT ${rowsWanted(args)}`;

export async function postgresVacuum(args: CompactionArguments, context: Context) {
  const rows = await read(context, 'pg_stat_user_tables', tables(args), args);
  warnOnStandby(context, 'dead rows and vacuums');
  const [summary = {}] = await readOptional(context, 'pg_database', SUMMARY, args);
  const [{ holder, transactions_behind, fix } = {}] = await readOptional(context, 'oldest snapshot', OLDEST_SNAPSHOT, args);
  if (!isOpen(context, summary.oldest_database)) summary.oldest_database = 'another database';
  const tooOld = (age: unknown) => Number(age) > Number(summary.freeze_max_age);
  const findings = [
    ...NO_AUTOVACUUM(summary.autovacuum === false, 'server', {}, 'ALTER SYSTEM SET autovacuum = on; SELECT pg_reload_conf();'),
    ...WRAPAROUND(
      tooOld(summary.xid_age),
      summary.oldest_database,
      pick(summary, 'xid_age freeze_max_age'),
      'In it: VACUUM (FREEZE);',
    ),
    ...HELD_BACK(
      Number(transactions_behind) >= HELD_BACK_TRANSACTIONS,
      holder,
      { transactions_behind },
      `If it is not needed: ${fix}`,
    ),
    ...rows.flatMap((row) => [
      ...WRAPAROUND(tooOld(row.xid_age), row.name, pick(row, 'xid_age'), `VACUUM (FREEZE) ${row.name};`),
      ...DEAD_ROWS(row.state === 'needs_vacuum', row.name, pick(row, 'dead_rows live_rows'), `VACUUM (ANALYZE) ${row.name};`),
      ...NO_AUTOVACUUM(!row.autovacuum, row.name, pick(row, 'dead_rows'), `ALTER TABLE ${row.name} RESET (autovacuum_enabled);`),
    ]),
  ];
  const items = rows.map(({ name, autovacuum, ...row }) => row);
  return { mode: 'vacuum', summary, ...livePage(items, args), findings };
}
