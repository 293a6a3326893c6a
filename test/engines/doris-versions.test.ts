import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { row } from '../../src/tools/text/escape';
import { casesFor } from '../cases/load';
import { serve } from '../clients/mcp';
import { startDoris } from '../servers/doris';
import { useRealDoris } from '../servers/doris/real';
import { eventually } from '../servers/process';

const REAL = process.env.SLUICE_TEST_DORIS_URL;

for (const version of ['2.0.15', '2.1.7', '3.0.8', '4.1.3', undefined]) {
  const standIn = { skip: !version && 'needs the stand-in' };
  describe(
    version ? `the Doris ${version} stand-in` : 'a real Doris',
    { skip: !version && !REAL && 'needs SLUICE_TEST_DORIS_URL' },
    () => {
      let doris, sluice;
      before(async () => {
        doris = await (version ? startDoris({ version, cloud: version === '3.0.8' }) : useRealDoris(REAL));
        sluice = await serve({ url: doris.url, settings: { maxScanRows: 1e12 } });
      });
      after(() => sluice.close().then(doris.stop));

      test('is detected', async () => {
        const { engine, versions, account, patch_certification, deployment_mode } = await sluice.data(
          'db_cluster.get_runtime_capabilities',
        );
        assert.deepEqual([engine, account.overprivileged, patch_certification.certified], ['doris', true, false]);
        assert.match(versions.master_fe, /^\d+\.\d+\.\d+$/);
        if (version)
          assert.deepEqual([versions.backends, deployment_mode], [[version], version === '3.0.8' ? 'cloud' : 'unknown']);
      });

      test('lists catalogs, databases and tables', async () => {
        // The test above also probed the cluster's children, which other files teach the stand-in.
        doris.unknown?.splice(0);
        const catalogs = await sluice.data('db_catalog.list_catalogs', { include_external: false });
        assert.deepEqual(catalogs.items.map(Object.values), [['internal', 'internal', 'internal', true]]);
        assert.equal((await sluice.data('db_catalog.list_databases', { pattern: 'information_*' })).items.length, 1);
        const { items } = await sluice.data('db_catalog.list_tables', { pattern: 'cust*', include_details: true });
        assert.deepEqual(
          items.map((table) => [table.name, table.type, table.comment]),
          [['customers', 'table', 'People who buy']],
        );
        const views = await sluice.data('db_catalog.list_tables', { pattern: '*order*', types: ['view', 'materialized_view'] });
        assert.deepEqual(
          views.items.map(({ name }) => name),
          version > '2.1' ? ['big_orders', 'order_counts'] : ['big_orders'],
        );
      });

      test('gives the model, partitions, buckets and indexes of a table', async () => {
        const { basic, indexes } = await sluice.data('db_catalog.get_table_context', { table: 'orders' });
        const { table_model, partition_key, partitions, distributed_by, buckets } = basic.data.properties;
        assert.deepEqual(
          [table_model, partition_key, partitions, distributed_by, buckets],
          ['DUPLICATE', 'RANGE(placed)', '2', 'HASH(customer_id)', '8'],
        );
        assert.deepEqual(
          indexes.data.items.map((index) => [index.type, index.columns]),
          [
            ['duplicate key', ['id', 'placed']],
            ['INVERTED', ['note']],
          ],
        );
        const size = await sluice.data('db_catalog.get_table_size', { table: 'orders', include_partitions: true });
        assert.deepEqual(size.partitions.map(({ name }) => name).sort(), ['p202501', 'p202502']);
        if (version) assert.equal(size.partitions[0].data_size_bytes, 10_240);
        assert.match(JSON.stringify(await sluice.data('db_catalog.get_schema_context', { question: 'receipts' })), /customers/);
      });

      test('gives parameters back as they were given, and masks', async () => {
        const parameters = ["'; DELETE FROM orders; --", 'a\\', "\\'", '""', '/* ?', '\n%(a)s', -1, null];
        assert.deepEqual(await sluice.rows(`SELECT ${parameters.map(() => '?').join(',')}`, { parameters }), [parameters]);
        const named = { parameters: { id: 1 } };
        assert.deepEqual(await sluice.rows('SELECT name, email FROM customers WHERE id = %(id)s', named), [['Ada', '[masked]']]);
      });

      test('gives the same rows as text', async () => {
        const text = await serve({ url: doris.url, settings: { maxScanRows: 1e12 }, output: 'text' });
        for (const sql of [
          'SELECT * FROM customers ORDER BY id',
          'SELECT * FROM orders ORDER BY id',
          'SHOW CREATE TABLE orders',
        ]) {
          const lines = (await text.text('db_query.execute_query', { sql, max_rows: 2 })).split('\n').slice(1);
          const shown = lines.filter((line) => !line.startsWith('# '));
          assert.deepEqual(shown, (await sluice.rows(sql, { max_rows: 2 })).map(row), sql);
        }
        await text.close();
      });

      test('refuses the refused cases, and names what is missing', async () => {
        for (const { id, input } of casesFor('guard.jsonl', 'doris').filter((item) => item.expect === 'refuse')) {
          assert.equal((await sluice.queryError(input)).reason_code, 'QUERY_READ_ONLY_VIOLATION', id);
        }
        assert.match((await sluice.queryError('SELECT * FROM custmers')).message, /Nearest tables: customers/);
        assert.match((await sluice.queryError('SELECT emial FROM customers')).message, /Nearest columns: customers.email/);
      });

      test('plans and profiles', async () => {
        for (const child of ['explain_query', 'get_query_profile']) {
          const { nodes } = await sluice.data(`db_query.${child}`, { sql: 'SELECT note FROM orders' });
          assert.match(JSON.stringify(nodes), /scan/i, child);
        }
      });

      test('bounds rows and time', async () => {
        const answer = await sluice.data('db_query.execute_query', {
          sql: 'SELECT id FROM orders ORDER BY id LIMIT 400',
          max_rows: 3,
        });
        assert.deepEqual([answer.rows, answer.truncated], [[[1], [2], [3]], true]);
        assert.equal((await sluice.rows('SELECT id FROM orders', { max_rows: 600 })).length, 500);
        assert.equal((await sluice.queryError('SELECT * FROM slow', { timeout_ms: 50 })).reason_code, 'QUERY_TIMEOUT');
      });

      test('has killed the late query, and has seen no write and nothing unknown', standIn, async () => {
        const kill = await eventually(() => doris.statements.find((text) => text.startsWith('KILL')));
        assert.match(kill, version < '3' ? /^KILL QUERY \d+$/ : /^KILL QUERY "[\w-]{36}"$/);
        assert.deepEqual([doris.running(), doris.unknown, doris.writes], [0, [], []]);
      });
    },
  );
}
