import type { Table } from '../../engines/catalog';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { readOptional } from './sources';
import { fullName } from './subjects';

/** A table's CREATE statement. It can name locations and accounts, so only facts drawn from it may be shown. */
export async function definitionOf(context: Context, table: Table): Promise<string> {
  const [row = {}] = await readOptional(context, 'SHOW CREATE TABLE', sql`SHOW CREATE TABLE ${fullName(context, table)}`);
  return String(Object.values(row)[1] ?? '');
}
