import { commandName } from '../../../sql/redis/dialect';
import type { Bytes } from '../../../sql/redis/quoting';
import { unlessError } from '../errors';
import { asList, infoLines, unfinished, type Reply } from '../replies';
import { arrayLastItems, arrayRange, arraySearch } from './arrays';
import { byIndex, byLimit, memberColumns, sortedRange, streamRange, streamsRead } from './ranges';
import { admitSizes, integerOf, optionAt, tabled, withoutOption, type Part, type Read, type Reading } from './reading';
import { oneStep, scanInstead } from './scans';
import { get, getMany, getRange } from './strings';
import { similar, vectorRange } from './vector-sets';

const listed = (reply: Reply) => (Array.isArray(reply) ? tabled(reply, ['value']) : { columns: ['value'], rows: [[reply]] });

/** Facts about a key or the server, which hold no stored data. */
const facts: Read = async (args, reading) => listed(await reading.ask(args));

const stored =
  (about: (args: readonly Bytes[]) => Partial<Part> = () => ({})): Read =>
  async (args, reading) => ({ ...listed(await reading.ask(args)), key: args[1], ...about(args) });

const getFields: Read = async (args, reading) => {
  const [name, key, ...fields] = args;
  const { rows, more } = tabled(await reading.ask(args.slice(0, reading.limits.maxRows + 3)), ['value']);
  const named = rows.map((row, index) => [Buffer.from(fields[index]!, 'latin1'), ...row]);
  return { columns: ['field', 'value'], rows: named, key, more, next: (kept) => [name!, key!, ...fields.slice(kept)] };
};

/** A negative count asks for repeats, without any end. */
const random =
  (columns: string[]): Read =>
  async ([name, key = '', count, ...options], reading) => {
    const most = reading.limits.maxRows + 1;
    const capped = count === undefined ? [] : [Math.max(-most, Math.min(most, integerOf(count, 'its count'))), ...options];
    const reply = await reading.ask([name!, key, ...capped]);
    return { ...tabled(Array.isArray(reply) ? reply : [reply], columns.slice(0, options.length > 0 ? 2 : 1)), key };
  };

/** A command whose option sets how much the server gathers. Zero or less means all. */
const capped =
  (option: string, from: number, read: Read, most?: number): Read =>
  (args, reading) => {
    const cap = most ?? reading.limits.maxRows + 1;
    const lowered = (arg: Bytes) => (/^-?\d+$/.test(arg) && (Number(arg) <= 0 || Number(arg) > cap) ? String(cap) : arg);
    return read(
      args.map((arg, at) => (at > from && args[at - 1]!.toLowerCase() === option ? lowered(arg) : arg)),
      reading,
    );
  };

/** The union, difference or intersection of sets. An intersection costs only as much as its smallest set. */
const combined: Read = async (args, reading) => {
  const name = commandName(args);
  const counted = name[0] === 'z' || name.endsWith('card');
  const keys = counted ? args.slice(2, 2 + integerOf(args[1], 'the number of keys')) : args.slice(1);
  await admitSizes(keys, reading, name.includes('inter') ? (sizes) => sizes.reduce((a, b) => Math.min(a, b)) : undefined);
  const reply = await reading.ask(args);
  return Array.isArray(reply)
    ? { ...tabled(reply, memberColumns(args, 2 + keys.length)), key: keys[0], otherKeys: keys }
    : listed(reply);
};

const sort: Read = async (args, reading) => {
  await admitSizes(args.slice(1, 2), reading);
  const gets = args.filter((_, at) => at > 2 && args[at - 1]!.toLowerCase() === 'get');
  const part = await byLimit(2)(args, reading);
  // With several GETs a member takes several rows, so a count of rows is no offset.
  return {
    ...part,
    next: gets.length > 1 ? undefined : part.next,
    detached: gets.some((get) => get !== '#') ? 'unknown' : undefined,
  };
};

const nearby: Read = async (args, reading) => {
  const from = commandName(args) === 'georadiusbymember_ro' ? 5 : 2;
  if (optionAt(args, 'any', from) < 0) await admitSizes(args.slice(1, 2), reading, ([size]) => size! / 50);
  const counted = withoutOption(args, 'count', from, 1)[1] ? args : [...args, 'COUNT', String(reading.limits.maxRows + 1)];
  return capped('count', from, stored())(counted, reading);
};

const pending: Read = (args, reading) => {
  const at = args[3]?.toLowerCase() === 'idle' ? 7 : 5;
  return facts(
    args.map((arg, index) => (index === at ? String(Math.min(integerOf(arg, 'its count'), reading.limits.maxRows + 1)) : arg)),
    reading,
  );
};

const named: Read = async (args, reading) => ({ ...tabled(await reading.ask(args), ['field', 'value']), key: args[2] });

/** In a cluster the keys may lie on several shards, so each is asked for by itself. */
const exists: Read = async ([name, ...keys], reading) =>
  keys.length < 2 ? facts([name!, ...keys], reading) : total(await reading.askAll(keys.map((key) => [name!, key])));

const size: Read = async (args, reading) =>
  total(await Promise.all((await reading.session.shards()).map((shard) => reading.ask(args, shard))));

const total = (replies: (Reply | undefined)[]) =>
  listed(replies.reduce<number>((sum, reply) => sum + Number(unlessError(reply)), 0));

const info: Read = async (args, reading) => {
  const reply = await reading.ask(args);
  const rows = infoLines(String(reply));
  return { columns: ['field', 'value'], rows, more: unfinished.has(asList(reply)) };
};

const READS = new Map(
  Object.entries<Read>({
    get,
    mget: getMany,
    'getrange substr': getRange,
    'getbit bitcount bitpos bitfield_ro digest': stored(() => ({ detached: 'fragment' })),
    'json.get': stored((args) => (args.slice(2).every((path) => /^[$.]$/.test(path)) ? {} : { detached: 'fragment' })),
    'lindex zscore zmscore geopos geodist geohash arget armget vemb vgetattr vlinks': stored(),
    hget: stored((args) => ({ field: args[2] })),
    hmget: getFields,
    'hgetall hvals': scanInstead('HSCAN', ['field', 'value']),
    hkeys: scanInstead('HSCAN', ['field', 'value'], ['field']),
    smembers: scanInstead('SSCAN', ['member']),
    scan: oneStep(['key']),
    hscan: oneStep(['field', 'value']),
    sscan: oneStep(['member']),
    zscan: oneStep(['member', 'score']),
    hrandfield: random(['field', 'value']),
    'srandmember zrandmember vrandmember': random(['member', 'score']),
    lrange: byIndex('LLEN'),
    lpos: capped('count', 3, facts),
    zrange: sortedRange,
    zrevrange: byIndex('ZCARD'),
    'zrangebyscore zrevrangebyscore zrangebylex zrevrangebylex': byLimit(4),
    'sinter sunion sdiff sintercard zinter zunion zdiff zintercard': combined,
    sort_ro: sort,
    'geosearch georadius_ro georadiusbymember_ro': nearby,
    'xrange xrevrange': streamRange,
    xread: streamsRead,
    xpending: pending,
    'xinfo|stream': capped('count', 3, named),
    'memory|usage': capped('samples', 3, facts, 1000),
    argetrange: arrayRange,
    'arscan argrep': arraySearch,
    arlastitems: arrayLastItems,
    arop: async (args, reading) => (await admitSizes(args.slice(1, 2), reading), stored()(args, reading)),
    vrange: vectorRange,
    vsim: similar,
    'memory|stats arinfo vinfo': async (args, reading) => tabled(await reading.ask(args), ['field', 'value']),
    'info cluster|info': info,
    exists,
    dbsize: size,
  }).flatMap(([names, read]) => names.split(' ').map((name) => [name, read] as const)),
);

/** Runs a checked command so that neither the server's work nor the answer grows with the size of a key. */
export function readBounded(args: readonly Bytes[], reading: Reading): Promise<Part> {
  return (READS.get(commandName(args)) ?? facts)(args, reading);
}
