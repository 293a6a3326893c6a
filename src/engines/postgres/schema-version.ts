import { joined, sql, type Sql } from '../../sql/template';
import type { Reader, SchemaVersion } from '../catalog';

// A change to a catalog's row gives it an `xmin` at or after the horizon, and a removal changes the count.
const RECENT = sql`age(xmin) <= (SELECT age((horizon % 4294967296)::text::xid))`;
const COUNTED = [
  sql`pg_description WHERE objoid >= 16384`,
  sql`pg_constraint WHERE contype = 'f'`,
  sql`pg_namespace WHERE nspname !~ '^pg_'`,
  ...[sql`pg_enum`, sql`pg_auth_members`],
];
/** Temporary tables come and go all the time on a busy server. Looking up each recent row is cheaper than unpacking every row. */
const isLasting = (table: Sql) => sql`(SELECT t.relpersistence FROM pg_catalog.pg_class t WHERE t.oid = ${table}) <> 't'`;
/** An old row weighs more than any sum of `xmin`, so one figure both counts the old rows and adds up the recent ones. */
const CLASSES = sql`(
  SELECT sum(CASE WHEN NOT ${RECENT} THEN 1000000000000000000 WHEN ${isLasting(sql`c.oid`)} THEN xmin::text::bigint END)
  FROM pg_catalog.pg_class c)`;
/** These rows go only with a row of `pg_class`, so the recent ones say it all. OFFSET 0 leaves the others packed. */
const recentRows = (catalog: Sql, table: Sql) => sql`(
  SELECT count(*) || ':' || coalesce(sum(made::text::bigint), 0)
  FROM (SELECT xmin AS made, ${table} AS id FROM pg_catalog.${catalog} WHERE ${RECENT} OFFSET 0) r WHERE ${isLasting(sql`r.id`)})`;
const DIGESTS = joined([
  ...COUNTED.map(
    (rows) =>
      sql`(SELECT count(*) || ':' || coalesce(sum(xmin::text::bigint) FILTER (WHERE ${RECENT}), 0) FROM pg_catalog.${rows})`,
  ),
  CLASSES,
  recentRows(sql`pg_attribute`, sql`attrelid`),
  recentRows(sql`pg_index`, sql`indrelid`),
]);

/**
 * The horizon is the oldest transaction that was running at the first look. It leads the fingerprint, and is kept while
 * transaction ids can still be compared with it. The start time and the database's id tell a restored copy from the old one.
 */
export async function schemaVersion(reader: Reader, major: number, previous?: SchemaVersion): Promise<SchemaVersion> {
  const snapshot = major >= 13 ? sql`pg_current_snapshot()` : sql`txid_current_snapshot()`;
  const kept = sql`${previous?.fingerprint.split(' ', 1)[0] ?? null}::bigint`;
  // An unchanged snapshot means that nothing has committed at all. A standby's lists no running transactions, so it shows that
  // only if it had none.
  const [now] = await reader.select<{ shortcut: string; fingerprint: string | null }>(sql`
    SELECT snapshot || copy AS shortcut, CASE WHEN snapshot || copy <> ${previous?.shortcut ?? ''}
        OR pg_is_in_recovery() AND oldest <> split_part(snapshot, ':', 2)::bigint
      THEN concat_ws(' ', horizon, copy, ${DIGESTS}) END AS fingerprint
    FROM (SELECT snapshot, copy, oldest, CASE WHEN oldest - ${kept} BETWEEN 0 AND 1e8 THEN ${kept} ELSE oldest END AS horizon
      FROM (SELECT ${snapshot}::text AS snapshot, split_part(${snapshot}::text, ':', 1)::bigint AS oldest,
        ' ' || pg_postmaster_start_time() || (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()) AS copy
      ) facts OFFSET 0) facts`);
  return { shortcut: now!.shortcut, fingerprint: now!.fingerprint ?? previous!.fingerprint };
}
