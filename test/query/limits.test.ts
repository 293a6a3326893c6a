import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { sluice as command } from '../clients/command';
import { serve } from '../clients/mcp';
import { assertSmallPeak } from '../faults/memory';
import { eventually } from '../servers/process';
import { startProxy } from '../servers/proxy';
import { createNumbers, describeOnEngines, running, slowQuery } from '../servers/sql-servers';

const QUERY = 'db_query.execute_query';

describeOnEngines('limits', (server) => {
  const postgres = server.engine === 'postgres';
  const ended = (mark) => eventually(async () => (await running(server, mark)) === 0, 5000);
  const started = (mark, count = 1) => eventually(async () => (await running(server, mark)) === count);
  let sluice;
  before(async () => {
    await createNumbers(server);
    if (!postgres) await server.admin('SET GLOBAL max_allowed_packet = 1073741824');
    sluice = await serve({ url: server.url });
  });

  test('the row limit keeps the meaning of the statement', async () => {
    const forms = {
      'SELECT n FROM numbers ORDER BY n DESC; -- last': [1000, 999, 998],
      'SELECT n FROM numbers ORDER BY n LIMIT 500 OFFSET 10': [11, 12, 13],
      '(SELECT n FROM numbers ORDER BY n LIMIT 600) UNION ALL (SELECT 0) ORDER BY 1 DESC': [600, 599, 598],
      "SELECT n FROM (SELECT n, 'é' AS e FROM numbers ORDER BY n LIMIT 900) t ORDER BY n DESC LIMIT 800": [900, 899, 898],
      [`SELECT n FROM numbers ORDER BY n ${postgres ? 'OFFSET 4 LIMIT ALL' : 'LIMIT 4, 900'}`]: [5, 6, 7],
      [`SELECT n FROM numbers ORDER BY n ${postgres ? 'LIMIT 2 + 7' : 'LIMIT 9'}`]: [1, 2, 3],
    };
    for (const [sql, expected] of Object.entries(forms)) {
      const { data, metadata } = await sluice.envelope(QUERY, { sql, max_rows: 3 });
      assert.deepEqual([data.rows.flat(), data.truncated, metadata.truncation_reason], [expected, true, 'row_limit'], sql);
    }
    const { data, metadata } = await sluice.envelope(QUERY, { sql: 'SELECT n FROM numbers WHERE n <= 100' });
    assert.deepEqual([data.row_count, data.truncated, metadata.status], [100, false, 'success']);
    assert.match((await sluice.queryError('SELECT 1', { max_rows: 10_001 })).message, /at most 10000/);
  });

  test('a billion rows are stopped at the server', async () => {
    const sql = 'SELECT a.n AS endless FROM numbers a, numbers b, numbers c';
    assert.equal((await sluice.rows(sql)).length, 100);
    assert.equal((await sluice.rows(`${sql} LIMIT %(most)s`, { parameters: { most: 1e9 } })).length, 100);
    await ended('endless');
  });

  test('the byte limit holds for the rows as JSON', async () => {
    const { data, metadata } = await sluice.envelope(QUERY, {
      sql: `SELECT REPEAT('"', 50000) AS wide FROM numbers`,
      max_rows: 1000,
    });
    assert.deepEqual([data.row_count, metadata.truncation_reason], [10, 'byte_limit']);
    assert.equal(data.rows[9][0].length, 50000);
    await ended('wide');
  });

  test('a huge cell is cut as it arrives, and its neighbours survive', async () => {
    const text = await serve({ url: server.url, output: 'text' });
    const sql = "SELECT n, REPEAT('é', 50000000) AS huge, 'after' AS tail FROM numbers WHERE n = 7";
    const lines = (await text.text(QUERY, { sql })).split('\n');
    assert.equal(lines[1], `7\t${'é'.repeat(2000)}\\…(cut, 100000000 bytes in all)\tafter`);
    assert.match(lines.at(-1), /cell_limit/);
    assertSmallPeak(text.pid);

    const { data, metadata } = await sluice.envelope(QUERY, { sql: sql.replace('50000000', '9000000') });
    assert.deepEqual(
      [data.rows[0][2], data.truncated, metadata.cut_cells],
      ['after', true, [{ row: 0, column: 1, bytes: 18e6 }]],
    );
    assert.ok(Buffer.byteLength(JSON.stringify(data.rows)) <= 2 ** 20);
    assert.match(data.rows[0][1], /^é+$/);
  });

  test('the time limit ends the statement', async () => {
    const error = await sluice.queryError(slowQuery('late'), { timeout_ms: 200 });
    assert.deepEqual([error.code, error.reason_code, error.retryable], ['CHILD_EXECUTION_TIMEOUT', 'QUERY_TIMEOUT', true]);
    await ended('late');
    assert.deepEqual(await sluice.rows('SELECT 1'), [[1]]);
  });

  test('cancelling ends that query and no other', async () => {
    const calls = ['victim', 'bystander'].map((mark) => {
      const stop = new AbortController();
      return { stop, done: sluice.raw(QUERY, { sql: slowQuery(mark) }, { signal: stop.signal }).catch(() => 'cancelled') };
    });
    await Promise.all([started('victim'), started('bystander')]);
    calls[0].stop.abort();
    await ended('victim');
    assert.equal(await running(server, 'bystander'), 1);
    calls[1].stop.abort();
    await ended('bystander');
    assert.equal(sluice.audit().filter((line) => line.outcome === 'cancelled').length, 2);
  });

  test('Ctrl-C, and a client that goes away, end the query', async () => {
    const call = command(['call', QUERY, JSON.stringify({ sql: slowQuery('interrupted') }), '--url', server.url]);
    const leaving = await serve({ url: server.url });
    leaving.raw(QUERY, { sql: slowQuery('abandoned') }).catch(() => {});
    await Promise.all([started('interrupted'), started('abandoned')]);
    call.child.kill('SIGINT');
    assert.equal((await call).code, 130);
    await leaving.close();
    await Promise.all([ended('interrupted'), ended('abandoned')]);
  });

  test('a full pool makes callers wait for a bounded time', async () => {
    const small = await serve({ url: server.url, settings: { limits: { poolSize: 1 } } });
    const stop = new AbortController();
    small.raw(QUERY, { sql: slowQuery('hog') }, { signal: stop.signal }).catch(() => {});
    await started('hog');
    const error = await small.queryError('SELECT 1', { timeout_ms: 100 });
    assert.deepEqual([error.reason_code, error.retryable], ['POOL_EXHAUSTED', true]);
    const waiting = Promise.all([1, 2, 3].map((n) => small.rows(`SELECT ${n}`)));
    stop.abort();
    assert.deepEqual((await waiting).flat(2), [1, 2, 3]);
  });

  test('a query on an open connection is one round trip', async () => {
    const proxy = await startProxy(server.port, { delayMs: 5 });
    const far = await serve({ url: proxy.urlFor(server.url) });
    await far.rows('SELECT 1');
    for (const args of [
      { sql: 'SELECT upper(c.name), count(*) FROM customers c GROUP BY 1' },
      { sql: 'SELECT n FROM numbers', max_rows: 7, timeout_ms: 999 },
      { sql: 'SELECT n FROM numbers WHERE n = %(n)s', parameters: { n: 1 } },
    ]) {
      proxy.roundTrips = 0;
      await far.data(QUERY, args);
      assert.equal(proxy.roundTrips, 1, args.sql);
    }
  });

  test('a dropped connection, a cut result and a restart cost no read', async () => {
    const proxy = await startProxy(server.port);
    const fragile = await serve({ url: proxy.urlFor(server.url) });
    await Promise.all([1, 2, 3].map(() => fragile.rows('SELECT 1')));
    proxy.dropAll();
    assert.deepEqual(await fragile.rows('SELECT 2'), [[2]]);
    proxy.dropAfterBytes = 100_000;
    assert.equal((await fragile.rows("SELECT REPEAT('x', 500) FROM numbers", { max_rows: 1000 })).length, 1000);
    await server.restart();
    assert.deepEqual([await fragile.rows('SELECT 3'), await sluice.rows('SELECT 4')], [[[3]], [[4]]]);
  });

  test('a silent connection times out, and holds up no other', async () => {
    const proxy = await startProxy(server.port);
    const connections = { dead: { url: proxy.urlFor(server.url), access: 'read' }, live: { url: server.url, access: 'read' } };
    const both = await serve({ connections });
    await both.rows('SELECT 1', {}, { connection: 'dead' });
    proxy.silent = true;
    const order = [];
    await Promise.all([
      both.queryError('SELECT 1', { timeout_ms: 1500 }, { connection: 'dead' }).then((error) => order.push(error.reason_code)),
      both.rows('SELECT 1', {}, { connection: 'live' }).then(() => order.push('live')),
    ]);
    assert.deepEqual(order, ['live', 'QUERY_TIMEOUT']);
    proxy.silent = false;
    assert.deepEqual(await both.rows('SELECT 5', {}, { connection: 'dead' }), [[5]]);
  });
});
