import { admitText, refusal } from '../refusal';
import { seal } from '../seal';
import type { CheckedStatement, Dialect } from '../statement';
import { words } from '../words';
import { bytesOf, quoteArgument, splitCommand, type Bytes } from './quoting';
import { whyRefused } from './refusals';

/** A subcommand is written after a bar, as in an ACL. */
const READS = words(`
  get mget getrange substr strlen getbit bitcount bitpos bitfield_ro digest pfcount
  exists type ttl pttl expiretime pexpiretime scan randomkey dbsize sort_ro
  hget hmget hgetall hkeys hvals hlen hexists hstrlen hscan hrandfield httl hpttl hexpiretime hpexpiretime
  lrange lindex llen lpos smembers sismember smismember scard sscan srandmember sinter sunion sdiff sintercard
  zrange zrevrange zrangebyscore zrevrangebyscore zrangebylex zrevrangebylex zcard zcount zlexcount zscore zmscore zrank zrevrank
  zscan zrandmember zinter zunion zdiff zintercard geopos geodist geohash geosearch georadius_ro georadiusbymember_ro
  xrange xrevrange xlen xread xpending xinfo|stream xinfo|groups xinfo|consumers json.get json.type
  vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vsim
  arcount arget argetrange argrep arinfo arlastitems arlen armget arnext arop arscan
  object|encoding object|freq object|idletime object|refcount memory|usage memory|stats memory|doctor
  ping echo time info lastsave role slowlog|len latency|latest latency|history acl|whoami acl|cat
  command|count command|info command|list cluster|countkeysinslot cluster|myid pubsub|shardchannels pubsub|shardnumsub
  cluster|info cluster|nodes cluster|slots cluster|shards cluster|keyslot pubsub|channels pubsub|numsub pubsub|numpat
`);

/** Their answers can hold passwords or other clients' values, so only our own code sends them. */
const OWN_READS = words('config|get slowlog|get client|list acl|getuser acl|users module|list latency|doctor');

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
      throw refusal(text, args[0]!.start, `${spelt} is not an allowed read`, whyRefused(lower(values[0]), lower(values[1])));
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
