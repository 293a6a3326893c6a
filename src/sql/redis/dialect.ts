import { admitText, refusal } from '../refusal';
import { seal } from '../seal';
import type { CheckedStatement, Dialect } from '../statement';
import { words } from '../words';
import { bytesOf, quoteArgument, splitCommand, type Bytes } from './quoting';

/** A subcommand is written after a bar, as in an ACL. */
const READS = words(`
  get mget getrange substr strlen getbit bitcount bitpos bitfield_ro pfcount
  exists type ttl pttl expiretime pexpiretime scan randomkey dbsize sort_ro
  hget hmget hgetall hkeys hvals hlen hexists hstrlen hscan hrandfield httl hpttl hexpiretime hpexpiretime
  lrange lindex llen lpos smembers sismember smismember scard sscan srandmember sinter sunion sdiff sintercard
  zrange zrevrange zrangebyscore zrevrangebyscore zrangebylex zrevrangebylex zcard zcount zlexcount zscore zmscore zrank zrevrank
  zscan zrandmember zinter zunion zdiff zintercard geopos geodist geohash geosearch georadius_ro georadiusbymember_ro
  xrange xrevrange xlen xread xpending xinfo|stream xinfo|groups xinfo|consumers json.get json.type
  object|encoding object|freq object|idletime object|refcount memory|usage memory|stats memory|doctor
  ping echo time info lastsave role slowlog|len latency|latest latency|history acl|whoami
  cluster|info cluster|nodes cluster|slots cluster|shards cluster|keyslot pubsub|channels pubsub|numsub pubsub|numpat
`);

/** Their answers can hold passwords or other clients' values, so only our own code sends them. */
const OWN_READS = words('config|get slowlog|get client|list acl|getuser acl|users module|list cluster|myid latency|doctor');

const INSTEAD: Readonly<Record<string, string>> = {
  keys: 'It blocks the server; use db_catalog.scan_keys or SCAN.',
  sort: 'Use SORT_RO.',
  bitfield: 'Use BITFIELD_RO.',
  georadius: 'Use GEOSEARCH.',
  georadiusbymember: 'Use GEOSEARCH.',
  getex: 'Use GET.',
  getdel: 'Use GET.',
  select: 'Pass database instead.',
  xreadgroup: 'Use XRANGE or XPENDING.',
};

const lower = (arg: Bytes | undefined = '') => arg.toLowerCase();

/** The name under which a command is listed. */
export function commandName([first, second]: readonly Bytes[]): string {
  const both = `${lower(first)}|${lower(second)}`;
  return READS.has(both) || OWN_READS.has(both) ? both : lower(first).replace('|', ' ');
}

/** A checked command's `values` are its name and its arguments. */
export const argumentsOf = (statement: CheckedStatement) => statement.values as readonly Bytes[];

/** One of our own commands. It has to be a read as well. */
export function ownCommand(args: readonly Bytes[]): CheckedStatement {
  const name = commandName(args);
  if (!READS.has(name) && !OWN_READS.has(name)) throw new Error(`${name} is not among the Redis reads.`);
  return seal({ text: name, values: args, dialect: redisDialect.id });
}

export const redisDialect: Dialect = {
  id: 'redis',
  check(source) {
    const text = admitText(source);
    const args = splitCommand(text);
    if (args.length === 0) throw refusal(text, 0, 'there is no command');
    const values = args.map(({ value }) => value);
    const name = commandName(values);
    if (!READS.has(name)) {
      const hasReads = [...READS].some((read) => read.startsWith(`${name}|`));
      const spelt = (hasReads ? `${name} ${lower(values[1])}` : name).replace('|', ' ').slice(0, 40).toUpperCase();
      throw refusal(
        text,
        args[0]!.start,
        `${spelt} is not an allowed read`,
        Object.hasOwn(INSTEAD, name) ? INSTEAD[name] : undefined,
      );
    }
    const first = name === 'xread' ? args.find(({ value }) => /^(block|streams)$/i.test(value)) : undefined;
    if (first && lower(first.value) === 'block') throw refusal(text, first.start, 'BLOCK waits on the server', 'Leave it out.');
    return seal({ text: name, values, source, dialect: redisDialect.id });
  },
  build: ({ parts }) =>
    ownCommand(
      parts.flatMap((part) =>
        'text' in part ? (part.text.match(/\S+/g) ?? []) : bytesOf(String('name' in part ? part.name : part.value)),
      ),
    ),
  displayName: (name) => quoteArgument(bytesOf(name)),
};
