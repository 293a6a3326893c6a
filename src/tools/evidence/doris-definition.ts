import type { Table } from '../../engines/catalog';
import { lex } from '../../sql/doris/lexer';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { readOptional } from './sources';
import { fullName } from './subjects';

/** A table's CREATE statement. It can name locations and accounts, so only facts drawn from it may be shown. */
export async function definitionOf(context: Context, table: Table): Promise<string> {
  const [row = {}] = await readOptional(context, 'SHOW CREATE TABLE', sql`SHOW CREATE TABLE ${fullName(context, table)}`);
  return String(Object.values(row)[1] ?? '');
}

/** Each `"key" = "value"` in the text. It is lexed, because a comment can hold any words. */
export function propertiesIn(text: string): Partial<Record<string, string>> {
  const { tokens } = lex(text);
  const pairs = tokens.flatMap((token, at) => {
    const [key, value] = [tokens[at - 1], tokens[at + 1]];
    return token.value === '=' && key?.type === 'string' && value?.type === 'string'
      ? [[key.value.slice(1, -1), value.value.slice(1, -1)]]
      : [];
  });
  return Object.fromEntries(pairs);
}
