import { ratio } from '../evidence/records';

const MOST_PATHS = 200;
const DEEPEST = 16;

/** The paths of one document, each with the types found there. */
export type Shape = Iterable<[path: string, type: string]>;

export const pathOf = (root: string, keys: readonly string[]) =>
  root + keys.map((key) => `.${/^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(key) ? key : JSON.stringify(key)}`).join('');

/** `opaque` names the keys whose insides must not be described. */
export function* shapeOf(value: unknown, path: string, opaque: (key: string) => boolean, depth = 0): Generator<[string, string]> {
  yield [path, value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value];
  if (typeof value !== 'object' || value === null || depth >= DEEPEST) return;
  if (Array.isArray(value)) for (const item of value) yield* shapeOf(item, `${path}[*]`, opaque, depth + 1);
  else {
    for (const [key, item] of Object.entries(value)) {
      yield* shapeOf(item, pathOf(path, [shownKey(key)]), opaque, opaque(key) ? DEEPEST : depth + 1);
    }
  }
}

/** A map may be keyed by addresses, ids or tokens. Those are values, and one path stands for them all. */
export const shownKey = (key: string) => (/@|\d{5}|^\+?\d[\d ()-]{6}|^.{65}/s.test(key) ? '*' : key);

/** The paths that most rows have come first. */
export function summarise(shapes: readonly Shape[]) {
  const paths = new Map<string, { rows: Set<number>; types: Map<string, Set<number>> }>();
  shapes.forEach((shape, row) => {
    for (const [path, type] of shape) {
      const seen = paths.get(path) ?? paths.set(path, { rows: new Set(), types: new Map() }).get(path)!;
      seen.rows.add(row);
      (seen.types.get(type) ?? seen.types.set(type, new Set()).get(type)!).add(row);
    }
  });
  const commonest = [...paths].sort(([a, one], [b, other]) => other.rows.size - one.rows.size || (a < b ? -1 : 1));
  return {
    rows_observed: shapes.length,
    truncated: paths.size > MOST_PATHS,
    paths: commonest.slice(0, MOST_PATHS).map(([path, { rows, types }]) => ({
      path,
      types: [...types].map(([type, having]) => ({ type, rows: having.size })),
      rows_observed: rows.size,
      presence_ratio: ratio(rows.size, shapes.length),
    })),
  };
}
