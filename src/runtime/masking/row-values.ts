import { elementsOf, MEMBER, type Call, type Expression } from '../../sql/outline/outline';
import { changed, CONSTANT, Level, strictest, unnamed, wholeRow, type Origin, type Shape } from './origin';

/** A row as one value. While it is masked it keeps its columns, so that a harmless one can be taken out of it. */
export function rowValue(shape: Shape, is: 'record' | 'object' = 'record'): Origin {
  const origin = wholeRow(shape);
  if (origin.level < Level.Masked || unnamed(shape).some(Boolean)) return origin;
  // A statement is quoted anew inside a row, and a JSON value loses the key beside it.
  const inRow = (own: Origin): Origin => {
    if (!own.intact || !('shape' in own.intact)) return changed(own);
    return is === 'object' ? { ...own, intact: { ...own.intact, is } } : own;
  };
  const columns = shape.columns.map((column) => ({ name: column.name, origin: inRow(column.origin) }));
  return { ...origin, intact: { is, shape: { columns, exact: shape.exact } } };
}

export const recordIn = ({ intact }: Origin) => (intact?.is === 'record' ? intact.shape : undefined);

/** Follows `names` down for as long as each is a column of a row. Gives what it came to, and how many it took. */
export function fieldsTaken(origin: Origin, names: readonly string[], is: 'record' | 'object' = 'record'): [Origin, number] {
  let taken = 0;
  for (const name of names) {
    const columns = origin.intact?.is === is ? origin.intact.shape.columns.filter((column) => column.name === name) : [];
    if (columns.length === 0) break;
    origin = strictest(columns.map((column) => column.origin));
    taken++;
  }
  return [origin, taken];
}

/**
 * What a function or an operator makes of a row, where that is less than all of it. `below` gives what stands under further keys
 * of one of its columns.
 */
export function fromRow(
  call: Call,
  row: Origin | undefined,
  below: (column: Origin, keys: readonly string[]) => Origin,
): Origin | undefined {
  if (!row?.intact || !('shape' in row.intact)) return undefined;
  const { is, shape } = row.intact;
  const [, key, another] = call.args;
  if (is === 'record') return /^(to_jsonb?|row_to_json)$/.test(call.call) && !key ? rowValue(shape, 'object') : undefined;
  if (/^jsonb?_object_keys$/.test(call.call)) return CONSTANT;
  if (call.call === '-' && key && 'literal' in key && !another) {
    const dropped = key.list ?? [key.literal];
    return rowValue({ ...shape, columns: shape.columns.filter(({ name }) => !dropped.includes(name!)) }, 'object');
  }
  const keys = keysOf(call);
  const [column, taken] = fieldsTaken(row, keys, 'object');
  if (taken === 0) return undefined;
  return taken === keys.length ? column : below(column, keys.slice(taken));
}

/** The keys by which a call goes down into an object. None unless all are written out. */
function keysOf({ call, args: [, ...keys], fields = [] }: Call): readonly string[] {
  if (!keys.every((key): key is Extract<Expression, { literal: string }> => 'literal' in key)) return [];
  if (/^#>>?$/.test(call)) return keys[0]!.list ?? elementsOf(keys[0]!.literal);
  const byKeys = /^(->>?|jsonb?_extract_path(_text)?)$/.test(call) || (call === MEMBER && fields.length === 0);
  return byKeys ? keys.flatMap((key) => key.list ?? key.literal) : [];
}
