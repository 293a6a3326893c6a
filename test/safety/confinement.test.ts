import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startMysql } from '../servers/mysql';
import { needs } from '../servers/programs';
import { describeOnEngines } from '../servers/sql-servers';

const INSIDE = [
  'SHOW FULL TABLES FROM shop',
  'SHOW TABLE STATUS FROM zone',
  'SHOW FULL COLUMNS FROM orders FROM shop',
  'SHOW KEYS IN shop.orders',
  'SHOW CREATE SCHEMA IF NOT EXISTS shop',
  'DESC shop.orders id',
  'SELECT shop.orders.id, other.id FROM shop.orders, customers other',
  "SELECT id FROM orders WHERE note IN ('database', 'cache') OR 'database' = 'other'",
];

const OUTSIDE = [
  'SHOW TABLES FROM columns',
  'SHOW TRIGGERS IN other',
  'SHOW OPEN TABLES FROM other',
  'SHOW COLUMNS FROM shop.hidden FROM other',
  'SHOW CREATE TABLE `other`.`hidden`',
  'SELECT * FROM SHOP.orders',
  'SELECT * FROM orders USE INDEX FOR ORDER BY (PRIMARY), other.hidden',
  'SELECT 1 FROM orders ORDER BY (SELECT id FROM other.hidden)',
];

describeOnEngines(
  'a databases list',
  (server) => {
    let sluice;
    before(async () => {
      if (server.engine === 'mariadb') await server.admin('SET GLOBAL userstat = 1');
      await server.admin(`CREATE DATABASE zone; CREATE DATABASE \`columns\`; CREATE DATABASE other;
        CREATE TABLE other.hidden (id int); INSERT INTO other.hidden VALUES (1); SELECT * FROM other.hidden, orders`);
      sluice = await serve({ url: server.url, settings: { databases: ['shop', 'zone'] } });
    });

    test('admits the statements that stay inside it, and no others', async () => {
      for (const sql of INSIDE) await sluice.rows(sql);
      for (const sql of OUTSIDE) assert.equal((await sluice.queryError(sql)).reason_code, 'DATABASE_NOT_ALLOWED', sql);
      await assert.rejects(sluice.client.readResource({ uri: 'sluice://table/default/other.hidden' }), /No such resource/);
    });

    test('filters a listing before its rows are limited', async () => {
      for (const [max_rows, rows, truncated] of [
        [1, [['shop']], true],
        [2, [['shop'], ['zone']], false],
      ]) {
        const found = await sluice.data('db_query.execute_query', { sql: 'SHOW DATABASES', max_rows });
        assert.deepEqual([found.rows, found.truncated], [rows, truncated]);
      }
      if (server.engine !== 'mariadb') return;
      assert.deepEqual([...new Set((await sluice.rows('SHOW TABLE_STATISTICS')).map(([owner]) => owner))], ['shop']);
    });

    test('takes information_schema in any letter case, once it is listed', async () => {
      const wider = await serve({ url: server.url, settings: { databases: ['shop', 'information_schema'] } });
      assert.deepEqual(await wider.rows("SELECT count(*) FROM INFORMATION_SCHEMA.TABLES WHERE table_name = 'orders'"), [[1]]);
    });
  },
  ['mysql', 'mariadb'],
);

describe('a databases list on a server that ignores letter case', needs('mariadb'), () => {
  test('ignores it too', async () => {
    const server = await startMysql('mariadb', { flags: ['--lower-case-table-names=1'] });
    const sluice = await serve({ url: server.url, settings: { databases: ['Shop'] } });
    assert.deepEqual(await sluice.rows('SELECT count(*) FROM SHOP.orders'), [[3]]);
    assert.ok((await sluice.data('db_catalog.list_tables')).items.some(({ name }) => name === 'orders'));
    assert.equal((await sluice.queryError('SHOW TABLES FROM MySQL')).reason_code, 'DATABASE_NOT_ALLOWED');
    await server.stop();
  });
});
