import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_DIALECTS } from '../../src/sql/dialects';
import { serve } from '../clients/mcp';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { startProxy } from '../servers/proxy';
import { startRedis } from '../servers/redis';
import { assertSurvivesFullDisk, needsFullDisk } from './full-disk';
import { assertSmallPeak } from './memory';

const COMMAND = 'db_query.execute_redis_command';

describe('faults on redis', needs('redis'), () => {
  let server, proxy, sluice;
  const echo = async (word, request) => (await sluice.data(COMMAND, { command: `GET ${word}` }, request)).rows[0][0];
  const fill = () => server.admin.lines(Array.from({ length: 500 }, (_, n) => `SET k${n} v${n}`));

  before(async () => {
    server = await startRedis();
    proxy = await startProxy(server.port, { delayMs: 2 });
    sluice = await serve({ url: proxy.urlFor(server.url), settings: { limits: { poolSize: 3 } } });
    await fill();
  });
  after(() => server.stop());

  test('a socket that dies mid-result, and a restart, cost no read', async () => {
    await server.admin('SETRANGE', 'long', 300_000, 'x');
    await echo('k0');
    proxy.dropAfterBytes = 50_000;
    assert.ok((await sluice.data(COMMAND, { command: 'GET long' })).rows.length === 1);
    await server.restart();
    await fill();
    assert.equal(await echo('k1'), 'v1');
  });

  test('a server that is down gives a clear error, and is used again when it is back', async () => {
    const direct = await serve({ url: server.url });
    await direct.data(COMMAND, { command: 'PING' });
    await server.stop();
    assert.match((await direct.error(COMMAND, { command: 'PING' })).message, /Cannot connect to .*nothing listens/);
    await server.start();
    await fill();
    assert.deepEqual((await direct.data(COMMAND, { command: 'GET k1' })).rows, [['v1']]);
    await direct.close();
  });

  test('on a full disk nothing runs, and afterwards calls work again', needsFullDisk, () =>
    assertSurvivesFullDisk(server, COMMAND, { command: 'PING' }),
  );

  test('a silent network times out, also for those that wait for the pool', async () => {
    await Promise.all(['k1', 'k2', 'k3'].map((key) => echo(key)));
    proxy.silent = true;
    const stuck = [1, 2, 3].map(() => sluice.error(COMMAND, { command: 'GET k1', timeout_ms: 1500 }));
    await eventually(() =>
      sluice
        .audit()
        .slice(-3)
        .every((line) => line.event === 'start'),
    );
    assert.equal((await sluice.error(COMMAND, { command: 'GET k1', timeout_ms: 50 })).reason_code, 'POOL_EXHAUSTED');
    for (const { reason_code } of await Promise.all(stuck)) assert.match(reason_code, /QUERY_TIMEOUT|CONNECTION_UNREACHABLE/);
    proxy.silent = false;
    assert.equal(await echo('k2'), 'v2');
  });

  test("500 cancellations race with completions, and no caller gets another's reply", async () => {
    async function canceller(lane) {
      for (let n = lane; n < 500; n += 4) {
        const stop = new AbortController();
        const call = echo(`k${n}`, { signal: stop.signal }).catch(() => `v${n}`);
        await sleep(n % 8);
        stop.abort();
        assert.equal(await call, `v${n}`);
      }
    }
    await Promise.all([0, 1, 2, 3].map(canceller));
    assert.equal(await echo('k7'), 'v7');
    await eventually(async () => (await server.admin('CLIENT', 'LIST')).split('\n').length <= 4);
  });

  test('a 500 MB value is cut', async () => {
    await server.admin('SETRANGE', 'enormous', 499_999_999, 'x');
    const direct = await serve({ url: server.url });
    assert.equal((await direct.data(COMMAND, { command: 'GET enormous' })).truncated, true);
    assertSmallPeak(direct.pid);
  });
});

test('any mix of quotes, escapes and words is a read or a clear refusal', async () => {
  const dialect = await DEFAULT_DIALECTS.redis();
  const pieces = [
    'GET',
    'get',
    'DEL',
    'XREAD',
    'BLOCK',
    'SORT_RO',
    'STORE',
    ' ',
    '\t',
    '\n',
    '\r',
    '"',
    "'",
    '\\',
    '\\x44',
    '\\n',
    'é',
    'k',
    '0',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 10 }), (parts) => {
    try {
      assert.match(dialect.check(parts.join('')).text, /^(GET|XREAD|SORT_RO)\b/i);
    } catch (error) {
      assert.ok(error.reason, error.stack);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.SLUICE_FUZZ_RUNS ?? 5000) });
});
