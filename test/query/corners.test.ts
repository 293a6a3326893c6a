import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { describeOnEngines } from '../servers/sql-servers';

describeOnEngines('rarer reads', (server) => {
  const postgres = server.engine === 'postgres';
  let sluice;
  before(async () => (sluice = await serve({ url: server.url })));

  test('a placeholder works wherever its value would', async () => {
    const hostile = "\\'; DELETE FROM orders; -- 🍵 $1 ? %(a)s";
    const optional = 'SELECT id FROM orders WHERE %(a)s IS NULL OR id = %(a)s ORDER BY id';
    for (const [sql, parameters, rows] of [
      [optional, { a: 11 }, [[11]]],
      [optional, { a: null }, [[10], [11], [12]]],
      ['SELECT concat(%(a)s, name) FROM customers WHERE id = 1', { a: hostile }, [[`${hostile}Ada`]]],
      ['SELECT id FROM orders WHERE id-%(a)s > 12', { a: -0.5 }, [[12]]],
      ['SELECT id % %(a)s, count(*) FROM orders WHERE id <> 11 GROUP BY id % %(a)s HAVING count(*) = 0', { a: 2 }, []],
      ['SELECT DISTINCT left(name, %(a)s) FROM customers WHERE id < 3 ORDER BY left(name, %(a)s)', { a: 1 }, [['A'], ['O']]],
      ['SELECT concat(email, %(a)s) FROM customers WHERE id = 1', { a: '' }, [['[masked]']]],
      ...(postgres ? [['SELECT $2 + $1 WHERE $1 IS NOT NULL', [1, 2], [[3]]]] : []),
    ])
      assert.deepEqual(await sluice.rows(sql, { parameters }), rows, sql);
    await sluice.data('db_query.explain_query', { sql: optional, parameters: { a: 11 } });
    assert.doesNotMatch(JSON.stringify(sluice.audit()), /DELETE/);
    if (!postgres) return;
    const ungrouped = await sluice.queryError('SELECT %(a)s::int, id, count(*) FROM orders', { parameters: { a: 123456789 } });
    assert.deepEqual([ungrouped.server_code, ungrouped.position], ['42803', 19]);
  });

  test('pasted spaces are spaces, except in quotes and within a name in another script', async () => {
    const quote = postgres ? '"' : '`';
    const sql = `SELECT~id,\n~~'a~''~' AS ${quote}b~c${quote},~1 AS 氏\u3000名 /* it's */ --~it's\nFROM\u3000orders\u2003WHERE~id~=~10~;~`;
    const { columns, rows } = await sluice.data('db_query.execute_query', { sql: sql.replaceAll('~', '\u00a0') });
    assert.deepEqual([columns.map(({ name }) => name), rows], [['id', 'b\u00a0c', '氏\u3000名'], [[10, "a\u00a0'\u00a0", 1]]]);
    for (const write of ['SELECT~1~INTO~x', 'SELECT * FROM orders FOR~UPDATE', 'SELECT 1;~DELETE~FROM~orders'])
      assert.equal((await sluice.queryError(write.replaceAll('~', '\u00a0'))).reason_code, 'QUERY_READ_ONLY_VIOLATION', write);
  });

  test('a name is not taken for the function or keyword that it is spelled like', async () => {
    if (postgres) return assert.deepEqual(await sluice.rows('SELECT t.system FROM (SELECT 1 AS system) t'), [[1]]);
    assert.deepEqual(await sluice.rows('SELECT lock.id FROM orders `lock` WHERE lock.id = 10'), [[10]]);
    for (const sql of ['SELECT 1 FROM orders FOR UPDATE.x', 'SELECT 1 INTO .x', 'SELECT 1 INTO.`x`', 'SELECT 1 FOR.x INTO @a'])
      assert.equal((await sluice.queryError(sql)).reason_code, 'QUERY_READ_ONLY_VIOLATION', sql);
  });
});
