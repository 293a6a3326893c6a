import { joined, sql } from '../../sql/template';
import type { Reader, SchemaVersion } from '../catalog';

/** A change to a row of these gives it a new `xmin`, and a removal changes the count. */
const CATALOGS = [
  sql`pg_class`,
  sql`pg_attribute WHERE attnum > 0 AND attrelid >= 16384`,
  sql`pg_description WHERE objoid >= 16384`,
  sql`pg_constraint WHERE contype = 'f'`,
  ...[sql`pg_namespace`, sql`pg_enum`, sql`pg_index`, sql`pg_auth_members`],
];

export async function schemaVersion(reader: Reader, major: number, previous?: SchemaVersion): Promise<SchemaVersion> {
  const snapshot = major >= 13 ? sql`pg_current_snapshot()::text` : sql`txid_current_snapshot()::text`;
  // An unchanged snapshot means that nothing has committed at all. The start time tells a restored server from the old one.
  const shortcut = sql`${snapshot} || pg_postmaster_start_time()`;
  if (previous?.shortcut) {
    const [now] = await reader.select<{ shortcut: string }>(sql`SELECT ${shortcut} AS shortcut`);
    if (now!.shortcut === previous.shortcut) return previous;
  }
  const sums = CATALOGS.map(
    (rows) => sql`(SELECT count(*) || ':' || coalesce(sum(xmin::text::bigint), 0) FROM pg_catalog.${rows})`,
  );
  const [version] = await reader.select<SchemaVersion>(
    sql`SELECT ${shortcut} AS shortcut, concat_ws(' ', ${joined(sums)}) AS fingerprint`,
  );
  return version!;
}
