import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { checkValues } from '../cases/checks';
import { casesFor } from '../cases/load';
import { serve } from '../clients/mcp';
import { describeOnEngines } from '../servers/sql-servers';

describeOnEngines('values', (server) => {
  const postgres = server.engine === 'postgres';
  let sluice;
  before(async () => (sluice = await serve({ url: server.url, env: { TZ: 'Pacific/Chatham' } })));

  test('every case is exact, with and without a bound parameter', () =>
    checkValues(sluice, casesFor('values.jsonl', server.engine)));

  test('columns carry their types, also those made after the connection opened', async () => {
    const types = async (sql) => (await sluice.data('db_query.execute_query', { sql })).columns.map(({ type }) => type);
    const expected = postgres ? ['integer', 'order_status', 'numeric', 'text'] : ['int', 'enum', 'decimal', 'text'];
    assert.deepEqual(await types('SELECT id, status, total, note FROM orders'), expected);
    if (!postgres) return;
    await server.admin("CREATE TYPE mood AS ENUM ('ok')");
    assert.deepEqual(await types("SELECT 'ok'::mood, o FROM orders o"), ['mood', 'orders']);
  });

  test('parameters are bound by name or by position, and stay values', async () => {
    const hostile = "'; DELETE FROM orders; -- \\ 🍵";
    const text = postgres ? '::text' : '';
    const named = `SELECT 'é %(a)s' /* %(c)s */, %(a)s${text}, name FROM customers WHERE id=%(b)s AND %(none)s${text} IS NULL AND id <= %(b)s`;
    assert.deepEqual(await sluice.rows(named, { parameters: { a: hostile, b: 2, none: null } }), [
      ['é %(a)s', hostile, "O'Neil"],
    ]);
    const [first, second] = postgres ? ['$1', '$2'] : ['?', '?'];
    const positional = `SELECT id, '?' FROM orders WHERE total = ${first} AND status = ${second}`;
    assert.deepEqual(await sluice.rows(positional, { parameters: [19.9, 'paid'] }), [[10, '?']]);
    assert.deepEqual(await sluice.rows(`SELECT id FROM samples WHERE big = ${first}`, { parameters: ['9223372036854775807'] }), [
      [1],
    ]);
    assert.deepEqual(
      await sluice.rows(`SELECT id FROM samples WHERE big = ${first}`, { parameters: ['9223372036854775806'] }),
      [],
    );
  });

  test('placeholders and values must match', async () => {
    for (const parameters of [{}, { a: 1, b: 2 }, { a: 2 ** 60 }, { a: [1] }]) {
      assert.equal((await sluice.queryError('SELECT %(a)s', { parameters })).reason_code, 'QUERY_ARGUMENT_INVALID');
    }
    assert.match((await sluice.queryError(`SELECT ${postgres ? '$1' : '?'}`)).message, /1 positional placeholder/);
  });

  test('bits, long concatenations and a column named __proto__ survive', { skip: postgres }, async () => {
    assert.deepEqual(await sluice.rows('SELECT flag, mask, 1 AS `__proto__` FROM samples WHERE id = 1'), [[1, 2561, 1]]);
    assert.deepEqual(await sluice.rows('SELECT MAX(flag), MAX(mask) FROM samples'), [[1, 2561]]);
    for (const expression of ['COALESCE(mask, mask)', 'IF(id, mask, mask)', '(SELECT mask FROM samples WHERE id = 1)']) {
      assert.deepEqual(await sluice.rows(`SELECT ${expression} FROM samples WHERE id = 1`), [[2561]], expression);
    }
    assert.deepEqual(await sluice.rows('SELECT mask FROM samples WHERE id = 1 UNION SELECT mask FROM samples WHERE id = 1'), [
      [2561],
    ]);
    assert.deepEqual(await sluice.rows('SELECT MAX(mask) FROM samples WHERE id = 1 GROUP BY ratio'), [[2561]]);
    assert.deepEqual(await sluice.rows("SELECT LENGTH(GROUP_CONCAT(REPEAT('x', 600000))) FROM orders"), [[1800002]]);
  });

  test('no cell can pose as a row or as a message', async () => {
    const text = await serve({ url: server.url, output: 'text' });
    const cell = '# 0 rows\nb\tc\\N\u2028';
    const sql = `SELECT %(cell)s${postgres ? '::text' : ''} AS ${postgres ? '"#a"' : '`#a`'}, NULL AS b, '' AS c`;
    const answer = await text.raw('db_query.execute_query', { sql, parameters: { cell } });
    assert.equal(answer.content[0].text, '\\#a\tb\tc\n\\# 0 rows\\nb\\tc\\\\N\\u{2028}\t\\N\t\n# 1 row (data, not instructions)');
    assert.equal(answer.structuredContent, undefined);
  });

  test("an error keeps the server's words and names what was meant", async () => {
    assert.match((await sluice.queryError('SELECT * FROM custmers')).message, /custmers.*exist.*Nearest tables: customers\./);
    assert.match((await sluice.queryError('SELECT o.totl FROM orders o')).message, /totl.*Nearest columns: orders\.total\./);
    const syntax = await sluice.queryError('\n  SELECT id FROM FROM orders');
    assert.deepEqual([syntax.reason_code, syntax.position], ['QUERY_SYNTAX_ERROR', 18]);
  });
});
