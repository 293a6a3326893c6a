import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { describeOnEngines } from '../servers/sql-servers';

const repeated = (count, text, separator) => Array.from({ length: count }, (_, n) => text(n)).join(separator);

describeOnEngines('statements with thousands of parts', (server) => {
  const postgres = server.engine === 'postgres';
  const joins = (count) => repeated(count, (n) => `JOIN (SELECT 10 AS id) o${n} ON o${n}.id = o.id`, ' ');
  let sluice;
  before(async () => {
    sluice = await serve({ url: server.url, env: { NODE_OPTIONS: '--max-old-space-size=300' } });
  });

  // MariaDB takes at most 64.
  test('15,000 CTEs are traced in a small heap', { skip: server.engine === 'mariadb' }, async () => {
    const ctes = repeated(15_000, (n) => `c${n} AS (SELECT id, email FROM customers)`, ', ');
    assert.deepEqual(await sluice.rows(`WITH ${ctes} SELECT * FROM c9000 WHERE id = 1`), [[1, '[masked]']]);
  });

  test('a join long enough to crash the server is not sent, and many short ones are', { skip: postgres }, async () => {
    assert.match((await sluice.queryError(`SELECT o.id FROM orders o ${joins(20_000)}`)).message, /at most 61 tables/);
    const branches = repeated(300, () => `SELECT o.id FROM orders o ${joins(2)}`, ' UNION ');
    assert.deepEqual(await sluice.rows(branches), [[10]]);
  });

  test('the first of 20,000 unknown functions is named', async () => {
    const { message } = await sluice.queryError(`SELECT 1 FROM orders WHERE ${repeated(20_000, (n) => `f${n}(id)`, ' OR ')}`);
    assert.match(message, /function f0\b.* does not exist/i);
  });

  test("the cost gate's planning has the call's time limit", { skip: !postgres }, async () => {
    await server.admin(`CREATE FUNCTION pondered() RETURNS int IMMUTABLE LANGUAGE sql AS $$ SELECT 5 FROM pg_sleep(60) $$;
      CREATE VIEW pondering AS SELECT id FROM orders WHERE id = pondered()`);
    assert.match((await sluice.queryError('SELECT * FROM pondering', { timeout_ms: 500 })).message, /time limit of 500 ms/);
  });
});
