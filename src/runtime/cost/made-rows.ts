import type { Cte, Expression, Query, Select, Source } from '../../sql/outline/outline';
import { unlessTooDeep } from '../../sql/outline/outline-of';
import type { CheckedStatement, Scalar } from '../../sql/statement';
import type { Reach } from './tripwire';

/** What a series or a recursion counts as when its ends are not numbers, such as a calendar. */
const UNKNOWN_ROWS = 1000;
const FINE_STEP = /\d\s*(s|secs?|ms|us|(milli|micro)?seconds?)\b|^0+:0+:/i;

/** Whether a query could pass the limit even if all its tables are small. */
export function mayMakeMany({ text, values }: CheckedStatement, outline: Query, { tables }: Reach, limit: number): boolean {
  const ctes = new Set(outline.ctes.map(({ name }) => name));
  const namesNoTable = tables.every(([name]) => ctes.has(name!));
  if (!namesNoTable && !/generate_series|recursive/i.test(text)) return false;
  return (unlessTooDeep(() => madeRows(outline, values)) ?? Infinity) > limit;
}

/**
 * The most rows that any part of a query can make by itself, with series, recursion and joins of written-out rows. A table counts
 * as one row. It errs high, and decides only whether the plan is worth fetching.
 */
function madeRows(query: Query, values: readonly Scalar[]): number {
  let most = 0;
  type Sizes = ReadonlyMap<string, number>;

  function ofQuery({ ctes, recursive, branches }: Query, outer: Sizes): number {
    const sizes = ctes.length > 0 ? new Map(outer) : outer;
    for (const cte of ctes)
      (sizes as Map<string, number>).set(cte.name, ofQuery(cte.query, sizes) * (recursive ? turnsOf(cte) : 1));
    return branches.reduce((sum, branch) => sum + ('items' in branch ? ofSelect(branch, sizes) : ofQuery(branch, sizes)), 0);
  }

  function ofSelect({ sources, items, conditions }: Select, sizes: Sizes): number {
    const ofSource = (source: Source) =>
      'table' in source ? (sizes.get(source.table.join('.')) ?? 1) : ofExpression('query' in source ? source : source.call);
    const ofExpression = (expression: Expression): number => {
      if ('query' in expression) return ofQuery(expression.query, sizes);
      if (!('args' in expression)) return 1;
      if (expression.call === 'generate_series') return seriesOf(expression.args);
      return expression.args.reduce((largest, arg) => Math.max(largest, ofExpression(arg)), 1);
    };
    const perRow = ofExpression({ call: '', args: [...items.map((item) => item.value), ...conditions] });
    const rows = sources.reduce((product, source) => product * ofSource(source), perRow);
    most = Math.max(most, rows);
    return rows;
  }

  function seriesOf([from, to, step]: readonly Expression[]): number {
    if (step && FINE_STEP.test(textOf(step))) return Infinity;
    const span = sizeOf(from) + sizeOf(to);
    return span > 0 ? Math.max(1, span / (sizeOf(step) || 1)) : UNKNOWN_ROWS;
  }

  /** A recursion that joins a table ends when the table does. */
  function turnsOf({ name, query }: Cte): number {
    const again = selectsOf(query).find(
      ({ sources: [only, another] }) => only && !another && 'table' in only && only.table[0] === name,
    );
    if (!again) return 1;
    return again.conditions.length === 0 ? Infinity : sizeOf({ call: '', args: again.conditions }) || UNKNOWN_ROWS;
  }

  /** How large a number it can be. Zero if it is none. */
  function sizeOf(expression: Expression | undefined): number {
    if (!expression || !('args' in expression)) return Math.abs(Number(expression && textOf(expression))) || 0;
    const sizes = expression.args.map(sizeOf);
    const [left = 0, right = 0] = sizes;
    if (expression.call === '*') return (left || 1) * (right || 1);
    if (/^(\^|pow|power)$/.test(expression.call)) return left ** right;
    return expression.call === '<<' ? left * 2 ** right : sizes.reduce((sum, size) => sum + size, 0);
  }

  function textOf(expression: Expression): string {
    if ('literal' in expression) return String(expression.number ?? expression.literal);
    if ('parameter' in expression) return String(values[Number(expression.parameter) - 1]);
    return 'args' in expression ? expression.args.map(textOf).join(' ') : '';
  }

  ofQuery(query, new Map());
  return most;
}

const selectsOf = ({ branches }: Query): Select[] =>
  branches.flatMap((branch) => ('items' in branch ? branch : selectsOf(branch)));
