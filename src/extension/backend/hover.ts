import type { SchemaIndex } from '../../runtime/schema/schema-index';
import type { Dialect } from '../../sql/statement';
import { columnText, tableHeading } from '../../tools/catalog/table-text';
import { NAME, referencesIn, sameName, tableNamed } from './table-references';

const MOST_COLUMNS = 25;

/** The type and comment of the column or table under `cursor`. */
export function hoverAt(index: SchemaIndex, dialect: Dialect, statement: string, cursor: number) {
  const names = [...statement.matchAll(new RegExp(`'[^']*'|(?:(${NAME})\\.)?(${NAME})`, 'gu'))];
  const match = names.find(({ index: start, 0: text }) => start <= cursor && cursor <= start + text.length);
  if (!match?.[2]) return undefined;
  const [written, owner, name] = match;
  const references = referencesIn(statement, index);
  const aliased = (alias: string) =>
    references.find((reference) => sameName(reference.alias, alias))?.table ?? tableNamed(index, alias);

  const onOwner = owner !== undefined && cursor <= match.index + owner.length;
  const owners = onOwner ? [] : owner ? [aliased(owner)] : references.map(({ table }) => table);
  for (const table of owners) {
    const column = table?.columns.find((candidate) => sameName(candidate.name, name));
    if (column)
      return hover(
        `${table!.sqlName}.${columnText(table!, column, dialect, 20)}${column.nullable ? '' : ' NOT NULL'}`,
        column.comment,
      );
  }
  const table = (onOwner && aliased(owner)) || aliased(written);
  if (!table) return undefined;
  const columns = table.columns.slice(0, MOST_COLUMNS).map((column) => `  ${columnText(table, column, dialect, 6)}`);
  if (table.columns.length > MOST_COLUMNS) columns.push('  …');
  return hover([tableHeading({ ...table, comment: null }), ...columns].join('\n'), table.comment);
}

const hover = (code: string, comment: string | null) => ({ code, comment });
