import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionStore } from '../../src/runtime/connections/store';
import { scratchFolder } from '../servers/process';

const SAVER = `const store = new (require('./src/runtime/connections/store').ConnectionStore)(process.argv[1]);
  (async () => {
    for (let n = 0; n < Number(process.argv[2]); n++) console.log(await store.add(process.pid + ' ' + n, { url: 'sample:' }) ?? n);
  })();`;

const saver = (path, count) =>
  spawn(process.execPath, ['--import', 'tsx', '-e', SAVER, path, count], {
    cwd: join(__dirname, '../..'),
    stdio: ['ignore', 'pipe', 'inherit'],
  });

test("two processes that save at once keep each other's connections", async () => {
  const path = join(scratchFolder(), 'connections.json');
  await Promise.all([saver(path, 25), saver(path, 25)].map((child) => once(child, 'exit')));
  assert.equal(new ConnectionStore(path).current().size, 50);
});

test('a half-written file is never saved over, and is used again once it is whole', async () => {
  const path = join(scratchFolder(), 'connections.json');
  const whole = '{"version": 1, "connections": {"a": {"url": "sample:", "access": "read"}}}';
  const store = new ConnectionStore(path);
  for (let length = 0; length < whole.length; length++) {
    writeFileSync(path, whole.slice(0, length));
    assert.throws(() => store.current(), /is empty|at line 1, column \d+/);
    await assert.rejects(store.add('b', { url: 'sample:' }), /connections\.json: /);
    assert.equal(readFileSync(path, 'utf8'), whole.slice(0, length));
  }
  writeFileSync(path, whole);
  await store.add('b', { url: 'sample:' });
  assert.deepEqual([...store.current().keys()], ['a', 'b']);
});

test('a process killed during a save damages nothing, and the next save works', async () => {
  const survives = async (delayMs) => {
    const path = join(scratchFolder(), 'connections.json');
    const child = saver(path, 1e6);
    let saved = '';
    await once(
      child.stdout.on('data', (chunk) => (saved += chunk)),
      'data',
    );
    await sleep(delayMs);
    child.kill('SIGKILL');
    await once(child, 'close');
    await new ConnectionStore(path).add('after', { url: 'sample:' });
    assert.ok(new ConnectionStore(path).current().size >= saved.trim().split('\n').length + 1);
  };
  await Promise.all([3, 11, 29].map(survives));
});
