import { identifier, sql, type Sql } from '../../sql/template';
import { INTERNAL_CATALOG, type Reader, type Size, type Table } from '../catalog';
import { unlessRefused } from '../refusals';
import { countOf, fieldsOf, type Fields } from './records';

const SYSTEM_DATABASES = ['information_schema', 'mysql', '__internal_schema'];

export interface Place {
  readonly catalog: string;
  readonly database: string;
}

/** The connection's own database counts only in the connection's own catalog. */
export function scopeOf({ scope, server }: Reader): { catalog: string; database?: string } {
  const own = server.currentCatalog ?? INTERNAL_CATALOG;
  const catalog = scope.catalog ?? own;
  return { catalog, database: scope.database ?? (catalog === own ? server.database : undefined) };
}

/** A name with its catalog, which is left out only where both it and the session's are `internal`. */
export function qualified(reader: Reader, catalog: string, ...names: string[]): Sql {
  return identifier(catalog === INTERNAL_CATALOG && scopeOf(reader).catalog === catalog ? undefined : catalog, ...names);
}

export const nameOf = (reader: Reader, table: Table) => qualified(reader, table.catalog, table.database, table.name);

export async function databases(reader: Reader): Promise<string[]> {
  const { catalog } = scopeOf(reader);
  const from = catalog === INTERNAL_CATALOG ? sql`` : sql` FROM ${identifier(catalog)}`;
  return (await fieldsOf(reader, sql`SHOW DATABASES${from}`)).map((row) => Object.values(row)[0]!);
}

/** A connection with no default database has all of the user's databases in scope. */
export async function placesInScope(reader: Reader): Promise<Place[]> {
  const { catalog, database } = scopeOf(reader);
  const names =
    database === undefined ? (await databases(reader)).filter((name) => !SYSTEM_DATABASES.includes(name)) : [database];
  return names.map((name) => ({ catalog, database: name }));
}

export async function tablesIn(reader: Reader, place: Place): Promise<Table[]> {
  const rows = await fieldsOf(reader, sql`SHOW FULL TABLES FROM ${qualified(reader, place.catalog, place.database)}`);
  const materialized = await materializedViews(reader, place);
  const scope = scopeOf(reader);
  const path =
    place.catalog !== scope.catalog ? [place.catalog, place.database] : place.database !== scope.database ? [place.database] : [];
  return rows.map((row) => {
    const [name, rawType = 'BASE TABLE'] = [Object.values(row)[0]!, row.table_type];
    const isMaterialized = materialized.has(name) || /materialized/i.test(rawType);
    return {
      ...place,
      id: [place.catalog, place.database, name].join('\0'),
      name,
      sqlName: [...path, name].map(reader.server.dialect.displayName).join('.'),
      type: isMaterialized ? 'materialized_view' : /view/i.test(rawType) ? 'view' : 'table',
      rawType,
      comment: null,
      storageFormat: row.storage_format,
      invertedIndexStorageFormat: row.inverted_index_storage_format,
    };
  });
}

/** SHOW FULL TABLES calls an asynchronous materialized view a base table. */
async function materializedViews(reader: Reader, { catalog, database }: Place): Promise<Set<string | undefined>> {
  if (catalog !== INTERNAL_CATALOG || reader.server.version?.startsWith('2.0.')) return new Set();
  const rows = await unlessRefused(fieldsOf(reader, sql`SELECT Name FROM mv_infos("database"=${database})`));
  return new Set(rows?.map((row) => row.name));
}

/** Rows of an `information_schema` view for one database, or for one table of it. Nothing if it cannot be read. */
export async function schemaRows(
  reader: Reader,
  view: Sql,
  fields: Sql,
  place: Place,
  table?: string,
): Promise<Fields[] | undefined> {
  const inInternal = place.catalog === INTERNAL_CATALOG && scopeOf(reader).catalog === INTERNAL_CATALOG;
  const source = inInternal ? sql`information_schema.${view}` : sql`${identifier(place.catalog)}.information_schema.${view}`;
  const only = table === undefined ? sql`` : sql` AND TABLE_NAME = ${table}`;
  const rows = await unlessRefused(
    fieldsOf(reader, sql`SELECT ${fields} FROM ${source} WHERE TABLE_SCHEMA = ${place.database}${only}`),
  );
  return rows?.filter((row) => table === undefined || (row.table_name ?? table) === table);
}

/** Each table's row in `information_schema.tables`, by name. */
export async function tableFacts(reader: Reader, place: Place, table?: string): Promise<Map<string | undefined, Fields>> {
  const fields = sql`TABLE_NAME, ENGINE, TABLE_ROWS, DATA_LENGTH, INDEX_LENGTH, CREATE_TIME, UPDATE_TIME, TABLE_COMMENT`;
  return new Map((await schemaRows(reader, sql`tables`, fields, place, table))?.map((row) => [row.table_name ?? table, row]));
}

export function sizeOf(row: Fields = {}): Size {
  return { rowCount: countOf(row.table_rows), dataBytes: countOf(row.data_length), indexBytes: countOf(row.index_length) };
}

/** A table without a comment reports its engine as one. */
export function commentOf({ table_comment }: Fields = {}): string | null {
  return !table_comment || /^(OLAP|VIEW)$/.test(table_comment) ? null : table_comment;
}
