import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FrameReader } from '../../src/engines/wire/frame-reader';
import { splitIntoPages } from '../../src/tools/text/pages';

test('frames come out the same however the stream is cut, also those that continue', async () => {
  const continuedAt = 300_000;
  const format = { headerBytes: 3, payloadBytes: (buffer, at) => buffer.readUIntLE(at, 3), continuedAt };
  const framed = (payload) => {
    const header = Buffer.alloc(3);
    header.writeUIntLE(Math.min(payload.length, continuedAt), 0, 3);
    return [
      header,
      payload.subarray(0, continuedAt),
      ...(payload.length >= continuedAt ? framed(payload.subarray(continuedAt)) : []),
    ];
  };
  const sizes = fc.array(fc.constantFrom(0, 1, 5, 70_000, 262_145, continuedAt, continuedAt + 1, 2 * continuedAt), {
    maxLength: 5,
  });
  const cuts = fc.array(fc.constantFrom(1, 2, 3, 4, 65_536, continuedAt), { minLength: 1, maxLength: 6 });
  const property = fc.property(sizes, cuts, (lengths, steps) => {
    const payloads = lengths.map((length, index) => Buffer.alloc(length, `frame ${index}`));
    const seen = [];
    const reader = new FrameReader(format, {
      frame: (buffer, start, end) => seen.push(buffer.subarray(start, end)),
      largeFrame(_, parts = []) {
        return { write: (part) => parts.push(part), end: () => seen.push(Buffer.concat(parts)) };
      },
    });
    const stream = Buffer.concat(payloads.flatMap(framed));
    const pattern = [...steps, 50_000];
    for (let at = 0, turn = 0; at < stream.length; turn++)
      reader.feed(stream.subarray(at, (at += pattern[turn % pattern.length])));
    assert.deepEqual(seen, payloads);
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

test('pages stay under their size and lose nothing', async () => {
  const lines = fc.array(fc.constantFrom('', 'a', 'b'.repeat(700), '🍵'.repeat(2500)), { minLength: 1, maxLength: 12 });
  const property = fc.property(lines, (rows) => {
    const pages = splitIntoPages(['head', ...rows, '# end'].join('\n'), 2000, true);
    assert.ok(pages.every((page) => page.length < 1900 && page.isWellFormed()));
    const body = pages.map((page) => page.slice('head\n'.length, -'# end'.length)).join('');
    assert.equal(body.replaceAll('\\…(continued on the next page)\n\\…', ''), `${rows.join('\n')}\n`);
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
});
