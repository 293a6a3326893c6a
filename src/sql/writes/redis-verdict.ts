import { redisDialect } from '../redis/dialect';
import { splitCommand, type Bytes } from '../redis/quoting';
import { admitText } from '../refusal';
import { seal } from '../seal';
import type { CheckedStatement } from '../statement';
import { notAChange } from './refusal';

interface Keys {
  /** The keys that it changes. */
  readonly keys: readonly Bytes[];
  /** The keys whose values it carries into the last of those. */
  readonly sources?: readonly Bytes[];
}

const counted = (args: readonly Bytes[], at: number, width = 1) =>
  args.slice(at + 1, at + 1 + Number(args[at]) * width).filter((_, index) => index % width === 0);

/** Each changes the keys that it names and nothing else, and none waits. */
const WRITES = new Map(
  Object.entries<(args: readonly Bytes[]) => Keys>({
    [`set setex psetex setnx setrange append incr incrby incrbyfloat increx decr decrby getset getdel getex setbit bitfield expire
      pexpire expireat pexpireat persist delex delifeq hset hsetnx hsetex hmset hdel hgetdel hgetex hincrby hincrbyfloat hexpire
      hpexpire hexpireat hpexpireat hpersist lpush rpush lpushx rpushx lpop rpop lset linsert lrem ltrim sadd srem spop zadd
      zincrby zrem zremrangebyscore zremrangebyrank zremrangebylex zpopmin zpopmax geoadd pfadd xadd xdel xdelex xtrim xack
      xackdel xnack xclaim xautoclaim xsetid vadd vrem vsetattr arset armset arinsert arring arseek ardel ardelrange json.set
      json.del json.merge json.arrappend json.numincrby`]: (args) => ({ keys: args.slice(0, 1) }),
    'del unlink': (args) => ({ keys: args }),
    'mset msetnx': (args) => ({ keys: args.filter((_, index) => index % 2 === 0) }),
    msetex: (args) => ({ keys: counted(args, 0, 2) }),
    'lmpop zmpop': (args) => ({ keys: counted(args, 0) }),
    xgroup: (args) => ({ keys: args.slice(1, 2) }),
    'rename renamenx smove lmove rpoplpush': (args) => ({ keys: args.slice(0, 2), sources: args.slice(0, 1) }),
    copy: (args) => ({ keys: args.slice(1, 2), sources: args.slice(0, 1) }),
    'sinterstore sunionstore sdiffstore pfmerge': (args) => ({ keys: args.slice(0, 1), sources: args.slice(1) }),
    'zunionstore zinterstore zdiffstore': (args) => ({ keys: args.slice(0, 1), sources: counted(args, 1) }),
    'zrangestore geosearchstore': (args) => ({ keys: args.slice(0, 1), sources: args.slice(1, 2) }),
    bitop: (args) => ({ keys: args.slice(1, 2), sources: args.slice(2) }),
  }).flatMap(([names, keysOf]) => names.split(/\s+/).map((name) => [name, keysOf] as const)),
);

export interface RedisWrite extends Required<Keys> {
  readonly statement: CheckedStatement;
}

export function checkRedisWrite(source: string): RedisWrite {
  const values = splitCommand(admitText(source)).map(({ value }) => value);
  const [name = '', ...args] = [values[0]?.toLowerCase(), ...values.slice(1)] as string[];
  const { keys = [], sources = [] } = WRITES.get(name)?.(args) ?? {};
  if (keys.length === 0) {
    const what = name.slice(0, 40).toUpperCase() || 'an empty command';
    throw notAChange(WRITES.has(name) ? `${what} names no key` : `${what} is not a change to named keys`);
  }
  if (name === 'copy' && args.slice(2).some((arg) => /^db$/i.test(arg))) throw notAChange('COPY into another database');
  const statement = seal({ text: name, values, source, kind: 'write', dialect: redisDialect.id });
  return { statement, keys: [...new Set(keys)], sources };
}
