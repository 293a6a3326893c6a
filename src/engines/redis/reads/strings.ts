import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { SluiceError } from '../../../errors/sluice-error';
import type { Bytes } from '../../../sql/redis/quoting';
import { unlessError } from '../errors';
import { ErrorReply, wholeSizes, type Reply } from '../replies';
import { integerOf, type Read, type Reading } from './reading';

/** A few bytes more than a cell holds let the cut fall between characters. */
const fetchedBytes = ({ limits }: Reading) => limits.maxCellBytes + 4;

/** Each key's value, or only the start of a large one. Keys are asked for one by one, so they may lie on any shard. */
async function valuesOf(keys: readonly Bytes[], reading: Reading): Promise<(Reply | undefined)[]> {
  const most = fetchedBytes(reading);
  const sizes = await reading.askAll(keys.map((key) => ['STRLEN', key]));
  let room = reading.limits.maxBytes;
  const fitting = keys.filter((_, index) => room > 0 && ((room -= Math.min(Number(sizes[index]) || 0, most)), true));
  const values = await reading.askAll(
    fitting.map((key, index) => (Number(sizes[index]) > most ? ['GETRANGE', key, 0, most - 1] : ['GET', key])),
  );
  values.forEach(
    (value, index) => Buffer.isBuffer(value) && Number(sizes[index]) > most && wholeSizes.set(value, Number(sizes[index])),
  );
  return values;
}

export const get: Read = async (args, reading) => {
  if (args.length !== 2) throw new SluiceError(ARGUMENT_INVALID, 'GET takes one key.');
  const [value] = await valuesOf([args[1]!], reading);
  return { columns: ['value'], rows: [[unlessError(value)]], key: args[1], range: { start: 0, end: -1 } };
};

export const getMany: Read = async ([name, ...keys], reading) => {
  if (keys.length === 0) throw new SluiceError(ARGUMENT_INVALID, 'MGET needs a key.');
  const values = await valuesOf(keys.slice(0, reading.limits.maxRows), reading);
  const rows: Reply[][] = [];
  for (let value; (value = values[rows.length]) !== undefined;) {
    // As MGET does, a key of another type counts as missing.
    const missing = value instanceof ErrorReply && value.message.startsWith('WRONGTYPE');
    rows.push([Buffer.from(keys[rows.length]!, 'latin1'), missing ? null : unlessError(value)]);
  }
  return { columns: ['key', 'value'], rows, more: rows.length < keys.length, next: (kept) => [name!, ...keys.slice(kept)] };
};

export const getRange: Read = async (args, reading) => {
  const [, key = '', first, last] = args;
  const [from, to] = [integerOf(first, 'its start'), integerOf(last, 'its end')];
  const size = Number(await reading.ask(['STRLEN', key]));
  const start = from < 0 ? Math.max(size + from, 0) : from;
  const end = Math.min(to < 0 ? Math.max(size + to, 0) : to, size - 1);
  const large = end - start >= fetchedBytes(reading);
  const value = await reading.ask(large ? ['GETRANGE', key, start, start + fetchedBytes(reading) - 1] : args);
  if (large && Buffer.isBuffer(value)) wholeSizes.set(value, end - start + 1);
  return { columns: ['value'], rows: [[value]], key, detached: start > 0 ? 'fragment' : undefined, range: { start, end: to } };
};
