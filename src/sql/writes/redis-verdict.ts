import { redisDialect } from '../redis/dialect';
import { splitCommand, type Bytes } from '../redis/quoting';
import { admitText } from '../refusal';
import { seal } from '../seal';
import type { CheckedStatement } from '../statement';
import { words } from '../words';
import { notAChange } from './refusal';

/** Each changes the keys that it names and nothing else, and none waits. */
const OF_ONE_KEY = words(`
  set setex psetex setnx setrange append incr incrby incrbyfloat decr decrby getset getdel getex setbit bitfield expire
  pexpire expireat pexpireat persist hset hsetnx hmset hdel hincrby hincrbyfloat hexpire hpexpire hexpireat hpexpireat
  hpersist lpush rpush lpushx rpushx lpop rpop lset linsert lrem ltrim sadd srem spop sinterstore sunionstore sdiffstore zadd
  zincrby zrem zremrangebyscore zremrangebyrank zremrangebylex zpopmin zpopmax zunionstore zinterstore zdiffstore zrangestore
  geoadd pfadd pfmerge xadd xdel xtrim xack json.set json.del json.merge json.arrappend json.numincrby
`);
const OF_TWO_KEYS = words('rename renamenx copy smove lmove rpoplpush');

export interface RedisWrite {
  readonly statement: CheckedStatement;
  readonly keys: readonly Bytes[];
}

export function checkRedisWrite(source: string): RedisWrite {
  const values = splitCommand(admitText(source)).map(({ value }) => value);
  const [name = '', ...args] = [values[0]?.toLowerCase(), ...values.slice(1)] as string[];
  const keys = keysOf(name, args);
  if (!keys) throw notAChange(`${name.slice(0, 40).toUpperCase() || 'an empty command'} is not a change to named keys`);
  if (name === 'copy' && args.slice(2).some((arg) => /^db$/i.test(arg))) throw notAChange('COPY into another database');
  return { statement: seal({ text: name, values, source, kind: 'write', dialect: redisDialect.id }), keys: [...new Set(keys)] };
}

function keysOf(name: string, args: readonly Bytes[]): readonly Bytes[] | undefined {
  if (name === 'del' || name === 'unlink') return args;
  if (name === 'mset' || name === 'msetnx') return args.filter((_, index) => index % 2 === 0);
  if (name === 'xgroup') return args.slice(1, 2);
  return OF_ONE_KEY.has(name) ? args.slice(0, 1) : OF_TWO_KEYS.has(name) ? args.slice(0, 2) : undefined;
}
