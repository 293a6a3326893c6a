import type { TableColumn, TableDetail } from '../../engines/catalog';
import { clip } from '../../plan/wording';
import type { Dialect } from '../../sql/statement';

const SHORT_TYPES: readonly [RegExp, string][] = [
  [/^character varying/, 'varchar'],
  [/^character\b/, 'char'],
  [/^integer/, 'int'],
  [/^double precision/, 'float8'],
  [/ without time zone/, ''],
  [/^(timestamp|time)(\(\d\))? with time zone/, '$1tz$2'],
];

export function shortType(type: string): string {
  return SHORT_TYPES.reduce((text, [long, short]) => text.replace(long, short), type);
}

/** A table's name, kind, size and comment. */
export function tableHeading(table: TableDetail, mostComment = Infinity): string {
  const facts = [table.type !== 'table' && table.type, table.rowCount !== null && `~${table.rowCount} rows`].filter(Boolean);
  const comment = table.comment ? ` -- ${clip(table.comment, mostComment)}` : '';
  return `${table.sqlName}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}${comment}`;
}

export function keyOf(table: TableDetail, column: string): 'PRI' | 'UNI' | 'MUL' | '' {
  if (table.indexes.some((index) => index.primary && index.columns.includes(column))) return 'PRI';
  const leading = table.indexes.filter((index) => index.columns[0] === column);
  if (leading.some((index) => index.unique && index.columns.length === 1 && !index.where)) return 'UNI';
  return leading.length > 0 ? 'MUL' : '';
}

/** A column's name, type, values and key. */
export function columnText(table: TableDetail, column: TableColumn, dialect: Dialect, mostValues = Infinity): string {
  const values = column.enumValues?.slice(0, mostValues).map((value) => `'${value.replaceAll("'", "''")}'`);
  const type = values
    ? `${column.type.startsWith('set(') ? 'set' : 'enum'}(${values.join(',')}${values.length < column.enumValues!.length ? ',…' : ''})`
    : shortType(column.type);
  const key = { PRI: ' PK', UNI: ' UNIQUE', MUL: '', '': '' }[keyOf(table, column.name)];
  return `${dialect.displayName(column.name)} ${type}${key}`;
}
