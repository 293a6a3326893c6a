import * as z from 'zod';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { show } from '../../runtime/redis/cells';
import { findKeys } from '../../runtime/redis/keys';
import { bytesOf, quoteArgument } from '../../sql/redis/quoting';
import { defineChild } from '../child';
import { listOf, paging } from '../lists';
import { redisDatabase } from '../redis-arguments';

const TYPES = ['string', 'list', 'set', 'zset', 'hash', 'stream', 'array', 'vectorset', 'ReJSON-RL', 'TSDB-TYPE'] as const;

export const scanKeys = defineChild({
  name: 'scan_keys',
  title: 'Scan Redis keys',
  description: 'Redis keys with type and TTL, from every shard, without blocking the server.',
  input: z.strictObject({
    pattern: z.string().min(1).max(1024).optional().describe('Such as user:*'),
    type: z.enum(TYPES).optional(),
    database: redisDatabase,
    ...paging,
    cursor: z.string().min(1).max(2048).optional().describe('The same as page'),
  }),
  output: listOf(
    z.object({
      key: z.string(),
      type: z.string(),
      ttl_ms: z.number().nullable(),
      /** For a binary key: how a command spells it. */
      quoted: z.string().optional(),
    }),
  ),
  variants: [
    {
      name: 'keyspace_scan',
      engines: ['redis'],
      async run({ limit = 200, cursor: alias, page = alias, ...args }, { database, runtime, caller }) {
        if (/^([2-9]|[1-9]\d+)$/.test(String(page))) {
          throw new SluiceError(ARGUMENT_INVALID, 'Keys have no page numbers.', { hint: 'Pass the last next_cursor as page.' });
        }
        const { limits } = database.connection.settings;
        const subject = (shards: readonly string[]) => [caller.identity, args, shards];
        const start = (shards: readonly string[]) =>
          /^(0|1|undefined)$/.test(String(page)) ? '0' : runtime.cursors.open(String(page), subject(shards));
        const search = { ...args, pattern: args.pattern && bytesOf(args.pattern), limit: Math.min(limit, limits.maxRows), start };
        const { keys, cursor, shards } = await findKeys(database, search, limits.maxBytes);
        const items = keys
          .sort((a, b) => Buffer.compare(a.name, b.name))
          .map(({ name, type, ttlMs }) => {
            const { cell, binary } = show(name);
            return { key: String(cell), type, ttl_ms: ttlMs, ...(binary && { quoted: quoteArgument(name.toString('latin1')) }) };
          });
        const truncated = cursor !== '0';
        return { items, next_cursor: truncated ? runtime.cursors.sign(cursor, subject(shards)) : null, truncated };
      },
    },
  ],
});
