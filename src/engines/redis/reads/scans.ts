import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { SluiceError } from '../../../errors/sluice-error';
import type { Bytes } from '../../../sql/redis/quoting';
import { asList, type Reply } from '../replies';
import { integerOf, tabled, withoutOption, type Args, type Part, type Read, type Reading } from './reading';

/** The most entries that the server looks at in one step, and the most steps of one call. */
const [LARGEST_STEP, MOST_STEPS] = [1000, 300];
/** A cluster's cursor is its shard's own, times this, plus the shard's number. */
const MOST_SHARDS = 16_384n;

type Step = (cursor: string, count: number) => Promise<{ cursor: string; rows: Reply[][]; more?: boolean }>;

export interface Scanned {
  rows: Reply[][];
  /** Where to go on; "0" at the end. */
  cursor: string;
  /** The smallest step gave more than fits, so `cursor` still stands before these rows. */
  overflows?: boolean;
}

const sizeOf = (rows: Reply[][]) => rows.flat().reduce<number>((sum, cell) => sum + (Buffer.isBuffer(cell) ? cell.length : 0), 0);

/** COUNT is only a wish, and a cursor cannot point into a step. So a step that gives too much is taken again, smaller. */
export async function scan(step: Step, cursor: string, { limits }: Reading, once?: { count: number }): Promise<Scanned> {
  const rows: Reply[][] = [];
  let count = Math.min(once?.count ?? Infinity, limits.maxRows, LARGEST_STEP);
  for (let steps = 0, bytes = 0; steps < MOST_STEPS; steps++) {
    const found = await step(cursor, count);
    const room = limits.maxRows - rows.length;
    if (found.more || found.rows.length > room || bytes + sizeOf(found.rows) > limits.maxBytes / 2) {
      if (count > 1) {
        count = Math.ceil(count / 3);
        continue;
      }
      if (rows.length > 0) break;
      return found.more || found.rows.length > room ? { rows: found.rows, cursor, overflows: true } : found;
    }
    rows.push(...found.rows);
    bytes += sizeOf(found.rows);
    cursor = found.cursor;
    if (cursor === '0' || once || found.rows.length === room) break;
    if (found.rows.length * 4 < room) count = Math.min(count * 2, LARGEST_STEP);
  }
  return { rows, cursor };
}

async function stepOf(reading: Reading, args: Args, columns: string[], node?: string) {
  const [cursor, items = null] = asList(await reading.ask(args, node));
  return { cursor: String(cursor), ...tabled(items, columns) };
}

/** SCAN over each shard in turn, behind one cursor. */
export function keySteps(reading: Reading, shards: readonly string[], options: Args): Step {
  return async (cursor, count) => {
    if (shards.length === 1) return stepOf(reading, ['SCAN', cursor, ...options, 'COUNT', count], ['key'], shards[0]);
    const [own, shard] = [BigInt(cursor) / MOST_SHARDS, BigInt(cursor) % MOST_SHARDS];
    if (shard >= shards.length)
      throw new SluiceError(ARGUMENT_INVALID, 'The cursor is not from this cluster.', { hint: 'Start at 0.' });
    const found = await stepOf(reading, ['SCAN', own, ...options, 'COUNT', count], ['key'], shards[Number(shard)]);
    const next = found.cursor === '0' ? (shard + 1n) % BigInt(shards.length) : BigInt(found.cursor) * MOST_SHARDS + shard;
    return { ...found, cursor: String(next) };
  };
}

function partOf(
  { rows, cursor, overflows }: Scanned,
  start: string,
  command: (cursor: string, count: number) => Args,
  count: number,
) {
  // When only some of the rows are shown, the same stretch is asked for again in smaller steps.
  const next = (kept: number) => (kept < rows.length ? command(start, Math.ceil(kept / 3) || 1) : command(cursor, count));
  return { rows, more: cursor !== '0' || overflows, ...(!overflows && { cursor, next }) } satisfies Partial<Part>;
}

/** SCAN, HSCAN, SSCAN or ZSCAN as the caller wrote it: one step. */
export const oneStep =
  (columns: string[]): Read =>
  async (args, reading) => {
    const at = columns[0] === 'key' ? 1 : 2;
    const [rest, [written = '10'] = []] = withoutOption(args, 'count', at + 1, 1);
    const [head, start = '', options] = [rest.slice(0, at), rest[at], rest.slice(at + 1)];
    if (!/^\d{1,30}$/.test(start)) throw new SluiceError(ARGUMENT_INVALID, 'The command needs a cursor, such as 0.');
    const count = integerOf(written, 'COUNT');
    // NOSCORES is Valkey's.
    const bare = withoutOption(options, 'match', 0, 1)[0].some((option) => /^no(values|scores)$/i.test(option));
    const names = bare ? columns.slice(0, 1) : columns;
    const command = (cursor: string, count: number) => [...head, cursor, ...options, 'COUNT', count];
    const step: Step =
      at === 1
        ? keySteps(reading, await reading.session.shards(), options)
        : (...place) => stepOf(reading, command(...place), names);
    const scanned = await scan(step, start, reading, { count });
    return { columns: names, key: at === 1 ? undefined : args[1], ...partOf(scanned, start, command, count) };
  };

/** A command that would fetch a whole hash or set, as a scan of its start. */
export const scanInstead =
  (name: Bytes, columns: string[], shown = columns): Read =>
  async (args, reading) => {
    if (args.length !== 2) throw new SluiceError(ARGUMENT_INVALID, `${args[0]} takes one key.`);
    const command = (cursor: string, count: number) => [name, args[1]!, cursor, 'COUNT', count];
    const scanned = await scan((...place) => stepOf(reading, command(...place), columns), '0', reading);
    const part = partOf(scanned, '0', command, reading.limits.maxRows);
    return { ...part, cursor: undefined, columns: shown, rows: part.rows.map((row) => row.slice(0, shown.length)), key: args[1] };
  };
