import * as z from 'zod';
import { show } from '../../runtime/redis/cells';
import { sampleKeys, type KeyFacts } from '../../runtime/redis/keys';
import { timeout_ms } from '../arguments';
import { defineChild } from '../child';
import { listOf, pageOf, paging } from '../lists';
import { redisDatabase } from '../redis-arguments';

const NO_PREFIX = '(no prefix)';

/** A sampled key, and how many keys of its shard it stands for. */
type Sampled = KeyFacts & { weight: number };

const figures = { keys: z.int(), memory_bytes: z.int().nullable(), keys_without_ttl: z.int() };

export const analyzeKeyspace = defineChild({
  name: 'analyze_keyspace',
  title: 'Analyze Redis keys',
  description: 'Redis memory, key counts and missing TTLs by key prefix, from a sample.',
  input: z.strictObject({
    sample_size: z.int().min(1).max(100_000).default(10_000).describe('Keys; default 10000'),
    delimiter: z.string().min(1).max(8).default(':'),
    depth: z.int().min(1).max(8).default(1).describe('Parts in a prefix'),
    database: redisDatabase,
    timeout_ms,
    ...paging,
  }),
  output: listOf(
    z.object({ prefix: z.string(), ...figures, sampled_keys: z.int(), types: z.array(z.string()), largest_key: z.string() }),
  ).extend({
    total: z.object(figures),
    sample: z.object({ keys: z.int(), budget: z.int(), shards: z.int(), complete: z.boolean(), note: z.string() }),
  }),
  variants: [
    {
      name: 'keyspace_sample',
      engines: ['redis'],
      async run(args, context) {
        const shards = await sampleKeys(context.database, args, args.sample_size);
        const sampled = shards.flatMap(({ keys, size }) => keys.map((key) => ({ ...key, weight: size / keys.length })));
        const total = figuresOf(sampled);
        if (sampled.length > 0 && total.memory_bytes === null) context.warnings.push('The account may not run MEMORY USAGE.');
        const groups = [...Map.groupBy(sampled, ({ name }) => prefixOf(name, args))].map(([prefix, keys]) => ({
          prefix,
          ...figuresOf(keys),
          sampled_keys: keys.length,
          types: [...new Set(keys.map((key) => key.type))].sort(),
          largest_key: String(show(keys.reduce((a, b) => ((b.memoryBytes ?? 0) > (a.memoryBytes ?? 0) ? b : a)).name, 200).cell),
        }));
        groups.sort((a, b) => (b.memory_bytes ?? 0) - (a.memory_bytes ?? 0) || b.keys - a.keys);
        const complete = shards.every((shard) => shard.whole);
        const note = complete
          ? 'Every key was read.'
          : `Estimates, scaled from ${sampled.length} of ${total.keys} keys; a rare prefix or one huge key can be missed.`;
        const sample = { keys: sampled.length, budget: args.sample_size, shards: shards.length, complete, note };
        return { sample, total, ...pageOf(groups, args, context) };
      },
    },
  ],
});

/** The last part of a key is its own name, never a prefix. */
function prefixOf(name: Buffer, { delimiter, depth }: { delimiter: string; depth: number }): string {
  const parts = name.toString('utf8', 0, 1024).split(delimiter).slice(0, -1).slice(0, depth);
  return parts.length === 0 ? NO_PREFIX : parts.join(delimiter) + delimiter;
}

function figuresOf(keys: readonly Sampled[]) {
  const estimate = (measure: (key: Sampled) => number) =>
    Math.round(keys.reduce((sum, key) => sum + measure(key) * key.weight, 0));
  return {
    keys: estimate(() => 1),
    memory_bytes: keys.some((key) => key.memoryBytes !== null) ? estimate((key) => key.memoryBytes ?? 0) : null,
    keys_without_ttl: estimate((key) => Number(key.ttlMs === null)),
  };
}
