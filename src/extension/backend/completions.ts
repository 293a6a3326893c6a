import type { TableDetail } from '../../engines/catalog';
import type { Join, SchemaIndex } from '../../runtime/schema/schema-index';
import type { Dialect } from '../../sql/statement';
import { shortType } from '../../tools/catalog/table-text';
import { NAME, referencesIn, sameName, tableNamed, type Reference } from './table-references';

type Item = ReturnType<typeof item>;

const MOST_TABLES = 1000;

/** What can follow in `statement` at `cursor`. */
export function completionsAt(
  index: SchemaIndex,
  dialect: Dialect,
  statement: string,
  cursor: number,
): { items: Item[]; isIncomplete?: boolean } {
  const typed = /[\p{L}\p{N}_$]*$/u.exec(statement.slice(Math.max(0, cursor - 200), cursor))![0];
  const before = statement.slice(Math.max(0, cursor - 400), cursor - typed.length);
  const references = referencesIn(statement, index);
  const columnsOf = (table: TableDetail) =>
    table.columns.map((column, place) =>
      item(dialect.displayName(column.name), 'Field', shortType(column.type), column.comment, `1${place + 1e4}`),
    );
  const condition = ({ key }: Join, from: string, to: string) =>
    key.columns
      .map((column, place) => `${from}.${dialect.displayName(column)} = ${to}.${dialect.displayName(key.targetColumns[place]!)}`)
      .join(' AND ');

  /** Too many for one list are narrowed by what has been typed, and asked for again as it grows. */
  function withTables(items: Item[], tables: readonly TableDetail[], nameOf = (table: TableDetail) => table.sqlName) {
    const many = tables.length > MOST_TABLES;
    const offered = many
      ? tables.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase())).slice(0, MOST_TABLES)
      : tables;
    return {
      items: [...items, ...offered.map((table) => item(nameOf(table), 'Struct', table.type, table.comment, '2'))],
      isIncomplete: many,
    };
  }

  const owner = new RegExp(`(${NAME})\\.$`, 'u').exec(before)?.[1];
  if (owner) {
    const table = references.find(({ alias }) => sameName(alias, owner))?.table ?? tableNamed(index, owner);
    if (table) return { items: columnsOf(table) };
    const inside = index.tables.filter(({ schema, database }) => sameName(schema ?? database, owner));
    return withTables([], inside, ({ name }) => dialect.displayName(name));
  }

  const earlier = references.filter(({ end }) => end < cursor - typed.length);
  if (/\b(from|join|update|into)\s+$/i.test(before)) {
    const joinable = /join\s+$/i.test(before) ? earlier : [];
    const joins = joinable.flatMap(({ table, alias }) =>
      index.joinsOf(table).flatMap((join) => {
        if (join.from === join.to) return [];
        const other = (join.from === table ? join.to : join.from).sqlName;
        const on = join.from === table ? condition(join, alias, other) : condition(join, other, alias);
        return item(`${other} ON ${on}`, 'Reference', join.key.name, null, '0');
      }),
    );
    return withTables(joins, index.tables);
  }

  const last = /\bon\s+$/i.test(before) ? earlier.at(-1) : undefined;
  const between = (from: Reference, to: Reference) =>
    index
      .joinsOf(from.table)
      .filter((join) => join.from === from.table && join.to === to.table)
      .map((join) => item(condition(join, from.alias, to.alias), 'Reference', join.key.name, null, '0'));
  const conditions = last ? earlier.slice(0, -1).flatMap((other) => [...between(last, other), ...between(other, last)]) : [];
  const aliases = references.map(({ alias, table }) => item(alias, 'Variable', table.sqlName, table.comment, '2'));
  return { items: [...conditions, ...references.flatMap(({ table }) => columnsOf(table)), ...aliases] };
}

function item(
  label: string,
  kind: 'Field' | 'Struct' | 'Reference' | 'Variable',
  description: string,
  comment: string | null,
  sortText: string,
) {
  return { label: { label, description }, kind, documentation: comment ?? undefined, sortText };
}
