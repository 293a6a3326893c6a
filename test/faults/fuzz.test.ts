import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { asText } from '../../src/engines/redis/replies';
import { ReplyReader } from '../../src/engines/redis/reply-reader';

const [RUNS, SEED] = [Number(process.env.SLUICE_FUZZ_RUNS ?? 20), process.env.SLUICE_FUZZ_SEED ?? '1'];

for (const subject of ['plans', 'postgres', 'mysql', 'doris', 'redis']) {
  test(`${subject}: long, repetitive text gets an answer or a refusal, under a cap on time and memory`, () => {
    const args = ['--max-old-space-size=256', '--import', 'tsx', join(__dirname, 'fuzzer.ts'), subject, String(RUNS), SEED];
    const options = { cwd: join(__dirname, '../..'), encoding: 'utf8', timeout: 60_000 + RUNS * 1000, maxBuffer: 1e9 };
    const { status, signal, stdout, stderr } = spawnSync(process.execPath, args, options);
    const inputs = stdout.trimEnd().split('\n');
    assert.deepEqual([status, signal, inputs.length], [0, null, RUNS], `${inputs.at(-1)}\n${stderr.slice(0, 2000)}`);
  });
}

test("Redis's replies read the same however the stream is cut", async () => {
  const { reply } = fc.letrec((tie) => ({
    reply: fc.oneof(
      { maxDepth: 3 },
      fc.constant(null),
      fc.integer(),
      fc.string({ unit: fc.constantFrom(...'\r\n$*é1') }),
      tie('list'),
    ),
    list: fc.array(tie('reply'), { maxLength: 4 }),
  }));
  const wire = (value) => {
    if (Array.isArray(value)) return `*${value.length}\r\n${value.map(wire).join('')}`;
    if (typeof value === 'string') return `$${Buffer.byteLength(value)}\r\n${value}\r\n`;
    return value === null ? '$-1\r\n' : `:${value}\r\n`;
  };
  const property = fc.property(fc.array(reply, { minLength: 1 }), fc.integer({ min: 1, max: 20 }), (replies, size) => {
    const reader = new ReplyReader(replies.length, { valueBytes: 1000, wireBytes: 1e6 });
    const bytes = Buffer.from(replies.map(wire).join(''));
    for (let at = 0; at < bytes.length; at += size) reader.feed(bytes.subarray(at, at + size));
    assert.deepEqual([reader.finished, asText(reader.replies)], [true, replies]);
  });
  await fc.assert(property, { seed: Number(SEED), numRuns: RUNS * 25 });
});
