import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { REDIS_KEY_TOO_LARGE } from '../../../errors/reasons/redis';
import { SluiceError } from '../../../errors/sluice-error';
import { ownCommand } from '../../../sql/redis/dialect';
import type { Bytes } from '../../../sql/redis/quoting';
import type { RowLimits } from '../../rows';
import { unlessError } from '../errors';
import { asList, inGroups, unfinished, type Reply } from '../replies';
import type { RedisSession } from '../session';

/** Reading this much surplus is cheaper than a new connection. */
const SURPLUS_BYTES = 2 * 1024 * 1024;

/** Redis does nothing else while it sorts or combines, and cannot be stopped. */
const MOST_MEMBERS_COMBINED = 100_000;
const SIZE_COMMANDS: Readonly<Record<string, string>> = {
  list: 'LLEN',
  set: 'SCARD',
  zset: 'ZCARD',
  array: 'ARCOUNT',
  vectorset: 'VCARD',
};

export type Args = readonly (Bytes | number | bigint)[];

/** A bounded part of a command's answer, as rows. */
export interface Part {
  /** `key`, `field`, `id` and `index` say where a value is. Any other column holds stored data, if `key` is known. */
  columns: string[];
  rows: Reply[][];
  /** The key that the data is from, where no column names it. */
  key?: Bytes;
  /** Further keys that it was combined from. */
  otherKeys?: readonly Bytes[];
  field?: Bytes;
  /** The data is cut out of its context (a range of bytes, a path), or comes from keys that are not known. */
  detached?: 'fragment' | 'unknown';
  /** For a value that is cut: where its first byte lies, and where the wanted range ends. */
  range?: { start: number; end: number };
  more?: boolean;
  cursor?: string;
  /** The command that goes on after the first `kept` rows. */
  next?(kept: number): Args | undefined;
  /** That command holds a member, so it is not given where one was masked. */
  nextQuotesData?: boolean;
}

/** Turns a command into others whose cost and answer are bounded. */
export type Read = (args: readonly Bytes[], reading: Reading) => Promise<Part>;

/** One call's session and limits. */
export class Reading {
  constructor(
    readonly session: RedisSession,
    readonly limits: RowLimits,
  ) {}

  async ask(args: Args, node?: string): Promise<Reply> {
    return unlessError((await this.askAll([args], node))[0]);
  }

  /** Errors stay replies. A reply that the limits left unread is missing. */
  askAll(commands: readonly Args[], node?: string): Promise<(Reply | undefined)[]> {
    const { maxBytes, maxCellBytes } = this.limits;
    // A key is never cut, because it is needed whole to go on.
    const limits = { valueBytes: Math.max(maxCellBytes + 4, 65_536), wireBytes: maxBytes + SURPLUS_BYTES };
    return this.session.send(
      commands.map((args) => ownCommand(args.map(String))),
      { node, limits },
    );
  }
}

/** An array whose items come `columns.length` to a row. */
export function tabled(reply: Reply, columns: string[]): Pick<Part, 'columns' | 'rows' | 'more'> {
  return { columns, rows: inGroups(asList(reply), columns.length), more: Array.isArray(reply) && unfinished.has(reply) };
}

export function integerOf(arg: Bytes | undefined, what: string): number {
  if (arg !== undefined && /^-?\d{1,20}$/.test(arg)) return Number(arg);
  throw new SluiceError(ARGUMENT_INVALID, `The command needs an integer for ${what}.`);
}

/** The index of an option, which cannot stand before `from`. */
export function optionAt(args: readonly Bytes[], name: string, from: number): number {
  return args.findIndex((arg, index) => index >= from && arg.toLowerCase() === name);
}

/** Takes every `name value…` out of a command, and gives the values of the last, which is the one that counts. */
export function withoutOption(args: readonly Bytes[], name: string, from: number, width: number): [Bytes[], Bytes[] | undefined] {
  const rest = args.slice(0, from);
  let values: Bytes[] | undefined;
  for (let at = from; at < args.length; at++) {
    if (args[at]!.toLowerCase() === name) values = args.slice(at + 1, (at += width) + 1);
    // What follows one of these is a value, whatever it spells.
    else rest.push(...args.slice(at, /^(match|type|get|by|frommember|filter)$/i.test(args[at]!) ? ++at + 1 : at + 1));
  }
  return [rest, values];
}

/** Refuses a command that would work through too many members of these keys. */
export async function admitSizes(
  keys: readonly Bytes[],
  reading: Reading,
  cost = (sizes: number[]) => sizes.reduce((a, b) => a + b, 0),
) {
  const types = await reading.askAll(keys.map((key) => ['TYPE', key]));
  const sizes = await reading.askAll(keys.map((key, at) => [SIZE_COMMANDS[String(unlessError(types[at]))] ?? 'EXISTS', key]));
  const members = keys.length === 0 ? 0 : cost(sizes.map((size) => Number(unlessError(size))));
  if (members <= MOST_MEMBERS_COMBINED) return;
  const message = `The server would work through ${members} members and block meanwhile; the most is ${MOST_MEMBERS_COMBINED}.`;
  throw new SluiceError(REDIS_KEY_TOO_LARGE, message, { hint: 'Read each key in parts with SSCAN, ZRANGE or LRANGE.' });
}
