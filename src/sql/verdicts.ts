import { LRUCache } from 'lru-cache';
import type { CheckedStatement, CheckOptions, Dialect } from './statement';

// Sizes count characters of SQL. A statement's tree takes some fifty times that.
// A tree is kept only from the second sending on, because keeping those that never return slows the garbage collector.
const accepted = new LRUCache<string, CheckedStatement | 'seen'>({
  maxSize: 100_000,
  maxEntrySize: 10_000,
  sizeCalculation: (_, key) => key.length,
});

// Two dialects can share an id, which says how text is read, and still differ in what they accept.
const serials = new WeakMap<Dialect, number>();
let lastSerial = 0;

/**
 * `dialect.check`, which depends on nothing but these three, so a statement that is sent again need not be parsed again.
 * Whatever depends on the server, such as its functions and definitions, is still asked on every run.
 */
export function checkOnce(dialect: Dialect, source: string, options: Omit<CheckOptions, 'readsInWrite'>): CheckedStatement {
  if (!serials.has(dialect)) serials.set(dialect, ++lastSerial);
  const key = JSON.stringify([serials.get(dialect), options]) + source;
  const known = accepted.get(key);
  if (typeof known === 'object') return known;
  const statement = dialect.check(source, options);
  accepted.set(key, known ? statement : 'seen');
  return statement;
}
