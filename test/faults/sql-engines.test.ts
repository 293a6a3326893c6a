import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from '../clients/mcp';
import { eventually } from '../servers/process';
import { startProxy } from '../servers/proxy';
import { createNumbers, describeOnEngines, running, slowQuery } from '../servers/sql-servers';
import { assertSurvivesFullDisk, needsFullDisk } from './full-disk';
import { assertSmallPeak } from './memory';

const QUERY = 'db_query.execute_query';

describeOnEngines('faults', (server) => {
  const postgres = server.engine === 'postgres';
  let sluice;

  /** Nothing of ours runs or holds a transaction, and the next call works. */
  async function assertClean(mark, client = sluice) {
    const open = postgres
      ? "SELECT 1 FROM pg_stat_activity WHERE application_name = 'sluice' AND xact_start IS NOT NULL"
      : 'SELECT 1 FROM information_schema.innodb_trx';
    await eventually(async () => (await running(server, mark)) === 0, 15_000);
    // InnoDB refreshes its list only after a tenth of a second in which nobody read it.
    await eventually(async () => (await sleep(150).then(() => server.admin(open))).length === 0, 15_000);
    assert.deepEqual(await client.rows('SELECT count(*) FROM numbers'), [[1000]]);
  }

  before(async () => {
    await createNumbers(server);
    sluice = await serve({ url: server.url });
  });

  test('500 cancellations race with completions, and hit no other query', async () => {
    const quick = (n) => `SELECT count(*) + ${n} AS raced FROM numbers a JOIN numbers b ON b.n <= 20`;
    async function canceller(lane) {
      for (let n = lane; n < 500; n += 4) {
        const stop = new AbortController();
        const call = sluice
          .rows(n % 25 === 0 ? slowQuery('raced') : quick(n), {}, { signal: stop.signal })
          .catch(() => undefined);
        await sleep(n % 7);
        stop.abort();
        assert.equal((await call)?.[0][0] ?? 20_000 + n, 20_000 + n);
      }
    }
    let racing = true;
    async function bystander() {
      for (let n = 0; racing; n++) assert.deepEqual(await sluice.rows(quick(n)), [[20_000 + n]]);
    }
    await Promise.all([Promise.all([0, 1, 2, 3].map(canceller)).finally(() => (racing = false)), bystander()]);
    await assertClean('raced');
  });

  /** A client behind a proxy, with a slow query under way. */
  async function underWay(mark, args) {
    const proxy = await startProxy(server.port);
    const client = await serve({ url: proxy.urlFor(server.url) });
    const stop = new AbortController();
    const call = client.queryError(slowQuery(mark), args, { signal: stop.signal }).catch(() => undefined);
    await eventually(() => running(server, mark));
    return { proxy, client, call, stop };
  }

  test('a socket that dies under a query leaves that query running nowhere', async () => {
    // A MySQL thread is killed only on a server whose uptime, in whole seconds, shows that it has not restarted.
    if (!postgres) await eventually(async () => (await server.admin("SHOW GLOBAL STATUS LIKE 'Uptime'"))[0].Value >= 3);
    const { proxy, client, stop } = await underWay('orphaned', { timeout_ms: 120_000 });
    const connections = proxy.connections;
    proxy.dropAll();
    await eventually(() => proxy.connections > connections);
    stop.abort();
    await assertClean('orphaned', client);
  });

  test('a network that goes silent under a query gives a timeout, and the server ends the query itself', async () => {
    const { proxy, client, call } = await underWay('unheard', { timeout_ms: 1500 });
    proxy.silent = true;
    assert.equal((await call).reason_code, 'QUERY_TIMEOUT');
    // PostgreSQL lists the text of a failed statement until its session hears from the client.
    const active = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'sluice' AND state = 'active'";
    await eventually(async () => (postgres ? (await server.admin(active)).length : await running(server, 'unheard')) === 0);
    proxy.silent = false;
    await assertClean('unheard', client);
  });

  test('a killed Sluice leaves no query running', async () => {
    // The MySQL family notices nothing, so there it takes the time limit.
    const { client } = await underWay('bereft', { timeout_ms: postgres ? 120_000 : 3000 });
    process.kill(client.pid, 'SIGKILL');
    await assertClean('bereft');
  });

  test('slow queries that fill the pool end at their limit, and give their places back', async () => {
    const small = await serve({ url: server.url, settings: { limits: { poolSize: 2 } } });
    const errors = await Promise.all(
      [800, 800, 100, 100].map((timeout_ms) => small.queryError(slowQuery('crowded'), { timeout_ms })),
    );
    for (const { reason_code } of errors) assert.match(reason_code, /^(QUERY_TIMEOUT|POOL_EXHAUSTED)$/);
    await assertClean('crowded', small);
  });

  test('on a full disk nothing runs, and afterwards calls work again', needsFullDisk, () =>
    assertSurvivesFullDisk(server, QUERY, { sql: 'SELECT 1' }),
  );

  test('a 500 MB cell is cut', async () => {
    if (!postgres) await server.admin('SET GLOBAL max_allowed_packet = 1073741824');
    const fresh = await serve({ url: server.url, output: 'text' });
    const text = await fresh.text(QUERY, { sql: "SELECT repeat(repeat('x', 1000), 500000) AS enormous", timeout_ms: 120_000 });
    assert.match(text, /^enormous\nx{2000}\\…\(cut, 500000000 bytes in all\)\n/);
    assertSmallPeak(fresh.pid);
    await assertClean('enormous');
  });

  test('a server that goes down under a query gives a clear error, and is used again when it is back', async () => {
    const call = sluice.queryError(slowQuery('doomed'));
    await eventually(() => running(server, 'doomed'));
    await server.stop();
    assert.match((await call).message, /Cannot connect to .*nothing listens/);
    await server.start();
    await assertClean('doomed');
  });
});
