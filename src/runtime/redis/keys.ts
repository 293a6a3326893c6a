import { unlessError } from '../../engines/redis/errors';
import { Reading } from '../../engines/redis/reads/reading';
import { keySteps, scan } from '../../engines/redis/reads/scans';
import type { RedisSession } from '../../engines/redis/session';
import type { Bytes } from '../../sql/redis/quoting';
import type { Database } from '../database';
import { withRedis, type RedisRequest } from './redis';

const MOST_BYTES = 16 * 1024 * 1024;
/** How many keys are asked about in one write. */
const BATCH = 500;

export interface KeyFacts {
  readonly name: Buffer;
  readonly type: string;
  /** Null for a key that never expires. */
  readonly ttlMs: number | null;
  /** Null unless it was asked for and the account may ask. */
  readonly memoryBytes: number | null;
}

export interface KeySearch extends RedisRequest {
  readonly pattern?: Bytes;
  readonly type?: string;
  readonly limit: number;
  /** Gives the cursor to start at, knowing which shards there are now. */
  start?(shards: readonly string[]): string;
}

const readingOf = (session: RedisSession, maxRows: number, maxBytes = MOST_BYTES) =>
  new Reading(session, { maxRows, maxBytes, maxCellBytes: maxBytes });

/** The next keys of every shard in turn. It looks at a bounded number, so a rare pattern can give none and still a cursor. */
export function findKeys(database: Database, search: KeySearch, maxBytes?: number) {
  const { pattern, type, limit } = search;
  const options = [...(pattern === undefined ? [] : ['MATCH', pattern]), ...(type === undefined ? [] : ['TYPE', type])];
  return withRedis(database, search, async (session) => {
    const reading = readingOf(session, limit, maxBytes);
    const shards = await session.shards();
    const step = keySteps(reading, shards, options);
    const start = search.start?.(shards) ?? '0';
    const found = await scan(step, start, reading);
    // The server gives the keys of one hash bucket together, even when that is one or two over the limit.
    const { rows, cursor } = found.overflows ? await step(found.cursor, 1) : found;
    const keys = await factsOf(rows.flat() as Buffer[], reading, false);
    return { keys: keys.filter((key) => type === undefined || key.type === type), cursor, shards };
  });
}

/** From each shard its share of `budget` keys. SCAN goes in the order of hashes, which has nothing to do with names. */
export function sampleKeys(database: Database, request: RedisRequest, budget: number) {
  return withRedis(database, request, async (session) => {
    const shards = await session.shards();
    const sizes = await Promise.all(shards.map(async (shard) => Number(await readingOf(session, 1).ask(['DBSIZE'], shard))));
    const total = sizes.reduce((a, b) => a + b, 0);
    const samples = [];
    for (const [index, shard] of shards.entries()) {
      const size = sizes[index]!;
      const reading = readingOf(session, total <= budget ? budget + 1 : Math.max(1, Math.floor((budget * size) / total)));
      const { rows, cursor, overflows } = await scan(keySteps(reading, [shard], []), '0', reading);
      const keys = await factsOf(rows.flat() as Buffer[], reading, true, shard);
      const whole = cursor === '0' && !overflows;
      samples.push({ keys, size: whole ? keys.length : size, whole });
    }
    return samples;
  });
}

async function factsOf(found: readonly Buffer[], reading: Reading, withMemory: boolean, node?: string): Promise<KeyFacts[]> {
  // SCAN can give a key twice.
  const names = [...new Set(found.map((name) => name.toString('latin1')))];
  const questions = [['TYPE'], ['PTTL'], ...(withMemory ? [['MEMORY', 'USAGE']] : [])];
  const facts: KeyFacts[] = [];
  for (let from = 0; from < names.length; from += BATCH) {
    const batch = names.slice(from, from + BATCH);
    const replies = await reading.askAll(
      batch.flatMap((name) => questions.map((question) => [...question, name])),
      node,
    );
    batch.forEach((name, index) => {
      const [type, ttl, memory] = replies.slice(index * questions.length, (index + 1) * questions.length);
      // SCAN also lists keys that the account's key patterns keep it from, and keys that have gone since.
      if (type === 'none' || (typeof type !== 'string' && /NOPERM.*access/.test(JSON.stringify(type)))) return;
      const ttlMs = Number(unlessError(ttl));
      const memoryBytes = typeof memory === 'number' ? memory : null;
      facts.push({
        name: Buffer.from(name, 'latin1'),
        type: String(unlessError(type)),
        ttlMs: ttlMs < 0 ? null : ttlMs,
        memoryBytes,
      });
    });
  }
  return facts;
}
