import type { Scope } from '../../engines/catalog';
import { wholeTable, type Query } from '../../sql/outline/outline';
import { outlineOf } from '../../sql/outline/outline-of';
import type { Scalar } from '../../sql/statement';
import type { Change } from '../../sql/writes/change';
import type { Excerpt } from '../../sql/writes/clauses';
import type { Database } from '../database';
import { Inquiry } from '../masking/inquiry';
import { Level, wholeRow, type Origin, type Shape } from '../masking/origin';
import { MaskRules } from '../masking/rules';

export interface MaskedValues {
  /** For the person, if the write stores masked values where they are no longer masked. */
  readonly warning?: string;
  /** The columns of its RETURNING. */
  readonly returned?: Shape;
}

const ANY_COLUMN = '*';

/** Follows masked values through a write. It is worked out beforehand, so that nothing can fail after the commit. */
export async function maskedValuesOf(database: Database, scope: Scope, change: Change): Promise<MaskedValues> {
  const { rules } = database.masking;
  const { mask } = database.connection.settings;
  if (!rules || !mask) return {};
  const shapeOf = async (query: Query | undefined, parameters?: readonly Scalar[], under = rules) =>
    (await new Inquiry(database, under, scope, query, parameters).settle(new Map(), false)).shape;
  const target = change.targets[0] ?? [];

  const copies: { column: string; origin: Origin }[] = [];
  for (const { values, into } of change.stores) {
    const shape = await shapeOf(outline(database, scope, values), values.parameters);
    if (wholeRow(shape).level !== Level.Masked) continue;
    const named = into === 'in order' ? await shapeOf(wholeTable(target)) : shape;
    const names = typeof into === 'string' ? (named.exact ? named.columns.map(({ name }) => name) : []) : into;
    const pairs = shape.exact
      ? shape.columns.map(({ origin }, index) => ({ column: names[index] ?? ANY_COLUMN, origin }))
      : (names.length > 0 ? names : [ANY_COLUMN]).map((column = ANY_COLUMN) => ({ column, origin: wholeRow(shape) }));
    copies.push(...pairs.filter(({ origin }) => origin.level === Level.Masked));
  }

  const bare = copies.filter(({ column, origin }) => !origin.doubt && rules.column([...target, column]) !== 'masked');
  const places = [...new Set(bare.map(({ column }) => (column === ANY_COLUMN ? target.join('.') : column)))];
  const warning = places.length > 0 ? `It puts masked values into ${places.join(', ')}, where agents can read them.` : undefined;
  if (!change.returning) return { warning };
  const patterns = copies.map(({ column }) => column.replace(/[."`]/g, '?'));
  const wider = patterns.length > 0 ? MaskRules.of({ ...mask, columns: [...mask.columns, ...patterns] }) : rules;
  return { warning, returned: await shapeOf(outline(database, scope, change.returning), change.returning.parameters, wider) };
}

/** With no outline, every column is masked. */
function outline(database: Database, scope: Scope, excerpt: Excerpt): Query | undefined {
  try {
    return outlineOf(database.check({ ...scope, ...excerpt }));
  } catch {
    return undefined;
  }
}
