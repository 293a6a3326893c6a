import type { Bytes } from '../../../sql/redis/quoting';
import { admitSizes, integerOf, optionAt, tabled, withoutOption, type Read } from './reading';

/** VRANGE. A negative count, or none, means all. */
export const vectorRange: Read = async ([name, key = '', first = '', last = '', count, ...rest], reading) => {
  const written = count === undefined ? -1 : integerOf(count, 'its count');
  const asked = Math.min(written < 0 ? Infinity : written, reading.limits.maxRows + 1);
  const part = tabled(await reading.ask([name!, key, first, last, asked, ...rest]), ['member']);
  const next = (kept: number) => {
    const lastShown = part.rows[kept - 1]?.[0] as Buffer | undefined;
    return lastShown && [name!, key, `(${lastShown.toString('latin1')}`, last, written < 0 ? -1 : written - kept];
  };
  return { ...part, key, next, nextQuotesData: true };
};

/** VSIM. With TRUTH the server compares every member. */
export const similar: Read = async (args, reading) => {
  const from = 4 + (args[2]?.toLowerCase() === 'values' ? integerOf(args[3], 'the number of values') : 0);
  const [rest, [count = '10'] = []] = withoutOption(args, 'count', from, 1);
  const has = (option: Bytes) => optionAt(withoutOption(rest, 'filter', from, 1)[0], option, from) >= 0;
  if (has('truth')) await admitSizes(args.slice(1, 2), reading);
  const reply = await reading.ask([...rest, 'COUNT', Math.min(integerOf(count, 'COUNT'), reading.limits.maxRows + 1)]);
  const columns = ['member', ...(has('withscores') ? ['score'] : []), ...(has('withattribs') ? ['attributes'] : [])];
  return { ...tabled(reply, columns), key: args[1] };
};
