import { MEMBER, type Expression, type Field } from '../../sql/outline/outline';
import { chosen, valueUnder } from './operations';
import { CONSTANT, doubted, Level, STORED, strictest, unknownShape, type Origin, type Shape } from './origin';
import type { Naming } from './scope';

const EACH = /^(jsonb?_each(_text)?|each)$/;

/** The call in `(jsonb_each(x)).key` or `(jsonb_each(x)).*`. */
export function eachIn(expression: Expression): Expression | undefined {
  const [row] = 'args' in expression && expression.call === MEMBER ? expression.args : [];
  return row && 'args' in row && EACH.test(row.call) ? row : undefined;
}

export interface FunctionSource {
  readonly call: Expression;
  readonly fields?: readonly Field[];
  readonly numbered?: boolean;
}

export const ORDINALITY = { name: 'ordinality', origin: CONSTANT };

/** The columns of a function in FROM. */
export function functionRows(
  { call, fields = [], numbered }: FunctionSource,
  originOf: (expression: Expression) => Origin,
  naming: Naming,
): Shape {
  const origin = originOf(call);
  if (fields.length > 0) {
    const row = origin === CONSTANT ? origin : strictest([origin, doubted('it turns JSON into a row, which has no keys')]);
    const under = (name: string) => (origin.texts ? chosen(origin, [name]) : origin);
    const columns = fields.map(({ name, maybeRow }) => ({ name, origin: naming.guess(name, maybeRow ? row : under(name)) }));
    return { columns, rest: origin, exact: false };
  }
  const anything = unknownShape(origin);
  if (!('args' in call && EACH.test(call.call) && call.args.length === 1 && origin.level === Level.Masked)) return anything;
  const document = originOf(call.args[0]!);
  const keysAreNames = document.intact?.is === 'value' || document.intact?.is === 'object';
  if (document.level === Level.Masked && !keysAreNames) return anything;
  const pair = Symbol();
  const value = document.level === Level.Masked ? origin : valueUnder(pair, chosen(document, [undefined]));
  const key: Origin = { ...STORED, intact: { is: 'key', pair } };
  return {
    columns: [{ name: 'key', origin: key }, { name: 'value', origin: value }, ...(numbered ? [ORDINALITY] : [])],
    exact: true,
  };
}

/** Each use of a CTE or a view has rows of its own, so a key from one says nothing of a value from another. */
export function pairedAnew(shape: Shape): Shape {
  const pairs = new Map<symbol, symbol>();
  const anew = (origin: Origin): Origin => {
    if (!origin.intact || !('pair' in origin.intact)) return origin;
    const { pair } = origin.intact;
    if (!pairs.has(pair)) pairs.set(pair, Symbol());
    return { ...origin, intact: { ...origin.intact, pair: pairs.get(pair)! } };
  };
  const columns = shape.columns.map(({ name, origin }) => ({ name, origin: anew(origin) }));
  return { ...shape, columns, rest: shape.rest && anew(shape.rest) };
}
