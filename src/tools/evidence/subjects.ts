import { INTERNAL_CATALOG, type Scope, type Table, type TableColumn, type TableDetail } from '../../engines/catalog';
import { OBJECT_NOT_FOUND } from '../../errors/reasons/calls';
import { COLUMN_NOT_FOUND, DATABASE_REQUIRED, TABLE_NOT_FOUND } from '../../errors/reasons/operations';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import { describeTable } from '../../runtime/schema/find-table';
import { nearestNames } from '../../runtime/schema/nearest-names';
import { identifier, sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { sameWord, textOf } from './records';

/** The table that a child inspects. Here a wrong name counts as a bad argument. */
export async function subjectOf({ database }: Context, args: Scope & { table: string }): Promise<TableDetail> {
  try {
    return await describeTable(database.reader(args), args.table);
  } catch (error) {
    throw hasReason(error, OBJECT_NOT_FOUND) ? new SluiceError(TABLE_NOT_FOUND, error.message, error.details) : error;
  }
}

export function columnOf({ columns, name: table }: TableDetail, name: string, reason = COLUMN_NOT_FOUND): TableColumn {
  const column = columns.find((column) => column.name === name) ?? columns.find((column) => sameWord(column.name, name));
  if (column) return column;
  const names = columns.map((column) => column.name);
  const nearest = nearestNames(name, names);
  const hint = nearest.length > 0 ? `Nearest columns: ${nearest.join(', ')}.` : `Columns: ${names.slice(0, 40).join(', ')}.`;
  throw new SluiceError(reason, `${table} has no column ${name} that this account may read.`, { hint });
}

/** The name that holds whatever the session's defaults are. */
export function fullName({ database: { server } }: Context, { catalog, database, schema, name }: Table): Sql {
  const implied = catalog === INTERNAL_CATALOG && (server.currentCatalog ?? catalog) === catalog;
  return identifier(implied ? undefined : catalog, schema ?? database, name);
}

export function databaseOf({ database: { server } }: Context, args: Scope): string {
  const name = args.database ?? server.database;
  if (name !== undefined) return name;
  throw new SluiceError(DATABASE_REQUIRED, 'The connection has no default database.', { hint: 'Pass database.' });
}

/** A scope that is refused is the caller's mistake, and must not pass for a source that failed. */
export const admitScope = ({ database }: Context, scope: Scope) => void database.reader(scope);

/** Whether the connection's `databases` lets the caller hear of a database. What belongs to none is open. */
export function isOpen({ database: { confinement } }: Context, database: unknown, catalog?: unknown): boolean {
  const name = textOf(database);
  return name === null || (confinement?.allows(name, textOf(catalog) ?? undefined) ?? true);
}

/** A condition that holds when no filter was given. */
export const equals = (column: Sql, value: string | undefined) => (value === undefined ? sql`1 = 1` : sql`${column} = ${value}`);

/** Whether the name stands in the text as a whole word. */
export function namesTable(text: unknown, table: string): boolean {
  const escaped = table.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`(?<![\\w$])${escaped}(?![\\w$])`, 'i').test(String(text ?? ''));
}
