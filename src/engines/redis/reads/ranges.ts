import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { SluiceError } from '../../../errors/sluice-error';
import type { Bytes } from '../../../sql/redis/quoting';
import { asList, inGroups, unfinished, type Reply } from '../replies';
import { integerOf, optionAt, tabled, withoutOption, type Part, type Read } from './reading';

export const memberColumns = (args: readonly Bytes[], from: number) =>
  optionAt(args, 'withscores', from) < 0 ? ['member'] : ['member', 'score'];

/** LRANGE, and ZRANGE by rank. One item more than fits shows whether there are more. */
export const byIndex =
  (lengthCommand: 'LLEN' | 'ZCARD'): Read =>
  async (args, reading) => {
    const [name, key = '', first, last, ...options] = args;
    const written = integerOf(first, 'its start');
    const stop = integerOf(last, 'its end');
    const length = Number(await reading.ask([lengthCommand, key]));
    const start = written < 0 ? Math.max(length + written, 0) : Math.min(written, length);
    const end = Math.min(stop < 0 ? length + stop : stop, start + reading.limits.maxRows);
    const reply = await reading.ask([name!, key, ...(end < start ? [1, 0] : [start, end]), ...options]);
    const columns = lengthCommand === 'LLEN' ? ['value'] : memberColumns(args, 4);
    return { ...tabled(reply, columns), key, next: (kept) => [name!, key, start + kept, last!, ...options] };
  };

/** A command that takes `LIMIT offset count`, from the argument `from` on. */
export const byLimit =
  (from: number): Read =>
  async (args, reading) => {
    const [rest, limit = ['0', '-1']] = withoutOption(args, 'limit', from, 2);
    const [offset, count] = [integerOf(limit[0], 'its offset'), integerOf(limit[1], 'its count')];
    const reply = await reading.ask([
      ...rest,
      'LIMIT',
      offset,
      Math.min(count < 0 ? Infinity : count, reading.limits.maxRows + 1),
    ]);
    const next = (kept: number) => [...rest, 'LIMIT', offset + kept, count < 0 ? -1 : count - kept];
    return { ...tabled(reply, memberColumns(rest, from)), key: args[1], next };
  };

export const sortedRange: Read = (args, reading) =>
  (args.slice(4).some((arg) => /^by(score|lex)$/i.test(arg)) ? byLimit(4) : byIndex('ZCARD'))(args, reading);

/** A row for each field of each entry. */
function entryRows(entries: Reply): Reply[][] {
  const whole = asList(entries).filter((entry, index) => index === 0 || !unfinished.has(asList(entry)));
  return whole.flatMap((entry) => {
    const [id = null, fields = null] = asList(entry);
    return inGroups(asList(fields), 2).map((pair) => [id, ...pair]);
  });
}

/** XRANGE and XREVRANGE. An entry that the row limit would split is left for the next part. */
export const streamRange: Read = async (args, reading) => {
  const { maxRows } = reading.limits;
  const [rest, count] = withoutOption(args, 'count', 4, 1);
  const wanted = count ? integerOf(count[0], 'COUNT') : Infinity;
  const reply = await reading.ask([...rest, 'COUNT', Math.min(wanted, maxRows + 1)]);
  const all = entryRows(reply);
  const idAt = (index: number) => all[index]?.[0];
  const splitFrom = all.length > maxRows ? all.findIndex(([id]) => id === idAt(maxRows)) : 0;
  const next = (kept: number) => {
    const shown = new Set(
      all
        .slice(0, kept)
        .map(([id]) => id)
        .filter((id) => id !== idAt(kept)),
    ).size;
    const start = kept < all.length ? String(idAt(kept)) : `(${idAt(kept - 1)}`;
    return shown === 0 ? undefined : [rest[0]!, rest[1]!, start, rest[3]!, ...(count ? ['COUNT', wanted - shown] : [])];
  };
  const more = splitFrom > 0 || unfinished.has(asList(reply));
  return { columns: ['id', 'field', 'value'], rows: splitFrom > 0 ? all.slice(0, splitFrom) : all, key: args[1], more, next };
};

export const streamsRead: Read = async (args, reading) => {
  const streams = optionAt(args, 'streams', 1);
  if (streams < 0) throw new SluiceError(ARGUMENT_INVALID, 'XREAD needs STREAMS.');
  const [options, [count = '0'] = []] = withoutOption(args.slice(0, streams), 'count', 1, 1);
  const wanted = integerOf(count, 'COUNT');
  const reply = await reading.ask([
    ...options,
    'COUNT',
    Math.min(wanted > 0 ? wanted : Infinity, reading.limits.maxRows + 1),
    ...args.slice(streams),
  ]);
  const rows = asList(reply).flatMap((stream) => entryRows(asList(stream)[1] ?? null).map((row) => [asList(stream)[0]!, ...row]));
  return { columns: ['key', 'id', 'field', 'value'], rows, more: unfinished.has(asList(reply)) } satisfies Part;
};
