import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { SluiceError } from '../../../errors/sluice-error';
import type { Bytes } from '../../../sql/redis/quoting';
import { asList, unfinished } from '../replies';
import { admitSizes, integerOf, tabled, type Read } from './reading';

/** An index can be as large as 2^64. */
function indexOf(arg: Bytes | undefined): bigint {
  if (arg !== undefined && /^\d{1,20}$/.test(arg)) return BigInt(arg);
  throw new SluiceError(ARGUMENT_INVALID, 'The command needs a key and two indexes.');
}

/** ARGETRANGE, which goes backwards if its start is the larger. */
export const arrayRange: Read = async ([name, key = '', first, last, ...rest], reading) => {
  const [start, end] = [indexOf(first), indexOf(last)];
  const step = start <= end ? 1n : -1n;
  const most = BigInt(reading.limits.maxRows);
  const reply = await reading.ask([name!, key, start, (end - start) * step > most ? start + most * step : end, ...rest]);
  return { ...tabled(reply, ['value']), key, next: (kept) => [name!, key, start + BigInt(kept) * step, end] };
};

/** ARSCAN and ARGREP. The first row that is not shown says where to go on. */
export const arraySearch: Read = async (args, reading) => {
  const [name = '', key = '', , last = ''] = args;
  const greps = name.toLowerCase() === 'argrep';
  if (greps) await admitSizes([key], reading);
  const options: Bytes[] = [];
  let [wanted, withValues] = [Infinity, !greps];
  for (let at = 4; at < args.length; at++) {
    withValues ||= /^withvalues$/i.test(args[at]!);
    if (/^limit$/i.test(args[at]!)) wanted = integerOf(args[++at], 'LIMIT');
    else options.push(...args.slice(at, /^(exact|match|glob|re)$/i.test(args[at]!) ? ++at + 1 : at + 1));
  }
  const reply = await reading.ask([...args.slice(0, 4), ...options, 'LIMIT', Math.min(wanted, reading.limits.maxRows + 1)]);
  const columns = withValues ? ['index', 'value'] : ['index'];
  const rows = asList(reply)
    .map((item) => (Array.isArray(item) ? item : [item]))
    .filter((row) => row.length === columns.length);
  const next = (kept: number) =>
    rows[kept] && [name, key, String(rows[kept][0]), last, ...options, ...(wanted < Infinity ? ['LIMIT', wanted - kept] : [])];
  return { columns, rows, key, more: unfinished.has(asList(reply)), next };
};

export const arrayLastItems: Read = async ([name, key = '', count, ...options], reading) => {
  const wanted = integerOf(count, 'its count');
  // Oldest first, a smaller count would start with other items.
  if (options.length === 0) await admitSizes([key], reading, () => wanted);
  const asked = options.length === 0 ? wanted : Math.min(wanted, reading.limits.maxRows + 1);
  return { ...tabled(await reading.ask([name!, key, asked, ...options]), ['value']), key };
};
