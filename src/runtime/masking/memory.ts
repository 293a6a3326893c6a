import { LRUCache } from 'lru-cache';
import type { RowSet } from '../../engines/rows';
import type { Connection } from '../connection';
import { keyOf, type Definitions, type Lookup, type Relation, type Routine, type Wanted } from './definitions';

/** What masking has learnt on one connection. */
export class Memory {
  private static readonly made = new WeakMap<Connection, Memory>();
  /** What each name meant last time. It says what to ask for in the same batch, and decides nothing alone. */
  readonly definitions = new LRUCache<string, readonly (Relation | Routine)[]>({ max: 5000 });
  /** What the samples of texts have shown. */
  readonly findings = new LRUCache<string, string>({ max: 5000, ttl: 60_000 });
  private readonly readings = new LRUCache<string, { answer: string; found: Definitions }>({
    maxSize: 2_000_000,
    sizeCalculation: ({ answer }, key) => answer.length + key.length,
  });

  static of(connection: Connection): Memory {
    if (!this.made.has(connection)) this.made.set(connection, new Memory());
    return this.made.get(connection)!;
  }

  /** The very same objects for as long as the server gives the very same answer, so that what was traced over them holds. */
  read(scopeKey: string, wanted: readonly Wanted[], lookup: Lookup, results: readonly RowSet[]): Definitions {
    const key = scopeKey + JSON.stringify(wanted.map(keyOf));
    const answer = JSON.stringify(results.map(({ rows, cutCells }) => [rows, cutCells]));
    let reading = this.readings.get(key);
    if (reading?.answer !== answer) this.readings.set(key, (reading = { answer, found: lookup.read(results) }));
    return new Map(reading.found);
  }
}
