import type { TableColumn } from '../../engines/catalog';
import { identifier, joined, sql, Sql } from '../../sql/template';
import type { Filters } from './arguments';
import { badArgument, type Target } from './target';

const COMPARISONS = { eq: sql`=`, ne: sql`!=`, gt: sql`>`, gte: sql`>=`, lt: sql`<`, lte: sql`<=` };
const NUMERIC = /^((tiny|small|medium|big|large)?int(eger)?|numeric|decimal\w*|real|float|double|bit|year)\b(?!.*\[\]$)/i;
const NUMBER = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;

type Value = string | number | boolean;

export function conditionsOf(target: Target, filters: Filters = {}): Sql[] {
  return Object.entries(filters).map(([name, filter]) => {
    const column = target.column(name);
    const left = identifier(column.name);
    if (filter === null) return sql`${left} IS NULL`;
    if (typeof filter !== 'object') return sql`${left} = ${valueFor(column, filter)}`;
    if ('value' in filter) return sql`${left} ${COMPARISONS[filter.operator]} ${valueFor(column, filter.value)}`;
    if (!('values' in filter)) return filter.operator === 'is_null' ? sql`${left} IS NULL` : sql`${left} IS NOT NULL`;
    const values = joined(filter.values.map((value) => valueFor(column, value)));
    return filter.operator === 'in' ? sql`${left} IN (${values})` : sql`${left} NOT IN (${values})`;
  });
}

/** The MySQL family compares text with a number as numbers, so that 'abc' equals 0. A value therefore takes its column's kind. */
export function valueFor({ name, type }: TableColumn, value: Value): Value | Sql {
  if (/^bool/i.test(type) && typeof value === 'boolean') return value;
  if (!NUMERIC.test(type)) return String(value);
  if (typeof value === 'string' && !NUMBER.test(value)) throw badArgument(`${name} is ${type}, so it needs a number.`);
  // Digits that came as text may be too many for a double, which is what a quoted number would be compared as.
  return typeof value === 'string' && !/^bit/i.test(type) ? new Sql([{ text: value.trim() }]) : value;
}
