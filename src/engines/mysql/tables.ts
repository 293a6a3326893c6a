import { sql, type Sql } from '../../sql/template';
import { INTERNAL_CATALOG, type Reader, type Table } from '../catalog';

export interface TableRow {
  db: string;
  name: string;
  raw_type: string;
  comment: string | null;
}

export const TABLE_FIELDS = sql`table_schema AS db, table_name AS name, table_type AS raw_type, table_comment AS comment`;
export const SIZE_FIELDS = sql`table_rows AS rowCount, data_length AS dataBytes, index_length AS indexBytes`;
export const NO_SIZE_FIELDS = sql`NULL AS rowCount, NULL AS dataBytes, NULL AS indexBytes`;

export const databaseOf = ({ scope, server }: Reader) => scope.database ?? server.database;

/** A connection with no default database has all of the user's databases in scope. */
export function inScope(reader: Reader, table?: Table): Sql {
  if (table) return sql`table_schema = ${table.database} AND table_name = ${table.name}`;
  const database = databaseOf(reader);
  return database === undefined
    ? sql`table_schema NOT IN ('mysql', 'information_schema', 'performance_schema', 'sys')`
    : sql`table_schema = ${database}`;
}

export const tableId = (database: string, name: string) => `${database}\0${name}`;

export function sqlNameOf(reader: Reader, database: string, name: string): string {
  return (database === databaseOf(reader) ? [name] : [database, name]).map(reader.server.dialect.displayName).join('.');
}

/** Keeps the row's other fields. */
export function toTable<Row extends TableRow>(reader: Reader, row: Row): Row & Table {
  const view = row.raw_type.includes('VIEW');
  return {
    ...row,
    id: tableId(row.db, row.name),
    catalog: INTERNAL_CATALOG,
    database: row.db,
    sqlName: sqlNameOf(reader, row.db, row.name),
    type: view ? 'view' : 'table',
    rawType: row.raw_type,
    // A view's "comment" is just the word VIEW.
    comment: (view && row.comment === 'VIEW') || !row.comment ? null : row.comment,
  };
}
