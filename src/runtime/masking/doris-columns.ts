import type { Reader } from '../../engines/catalog';
import { fieldsOf } from '../../engines/doris/records';
import { scopeOf, tablesIn } from '../../engines/doris/tables';
import { unlessRefused } from '../../engines/refusals';
import { identifier, sql } from '../../sql/template';
import type { Relation } from './definitions';

/** A lakehouse table's own history. Others, such as `$files`, quote its values. */
const HISTORY = /\$(snapshots|history|refs|schemas|tags|branches|metadata_log_entries)$/i;

/** For a table that SHOW CREATE TABLE does not answer for. A view's columns could come from anywhere, so it stays unknown. */
export async function relationFromColumns(reader: Reader, name: readonly string[]): Promise<Relation | undefined> {
  const scope = scopeOf(reader);
  const [table = '', database = scope.database, catalog = scope.catalog] = name.toReversed();
  if (database === undefined) return undefined;
  const listed = await unlessRefused(tablesIn(reader, { catalog, database }));
  if (listed?.find((found) => found.name === table.replace(HISTORY, ''))?.type !== 'table') return undefined;
  const target = identifier(...name);
  const rows = await unlessRefused(
    fieldsOf(reader, HISTORY.test(table) ? sql`DESC ${target}` : sql`SHOW FULL COLUMNS FROM ${target}`),
  );
  const columns = rows?.map(({ field = '', type = '', extra = '' }) => ({
    name: field,
    type,
    generated: /generated/i.test(extra) ? ('hidden' as const) : undefined,
  }));
  return columns && { path: [...name.slice(0, -2), database, table], columns, partial: true };
}
