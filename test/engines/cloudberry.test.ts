import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startCloudberry, useRealCloudberry } from '../servers/cloudberry';
import { needs } from '../servers/programs';

const REAL = process.env.SLUICE_TEST_CLOUDBERRY_URL;
const TARGETS = [
  ['the Cloudberry stand-in', needs('postgres'), () => startCloudberry(), ['Apache Cloudberry', '2.0.0']],
  ['the Greenplum 6 stand-in', needs('postgres95'), () => startCloudberry('greenplum6'), ['Greenplum Database', '6.27.1']],
  ['a real Cloudberry', { skip: !REAL && 'needs SLUICE_TEST_CLOUDBERRY_URL' }, () => useRealCloudberry(REAL)],
];

for (const [title, options, start, identity] of TARGETS) {
  describe(title, options, () => {
    let server, sluice;
    before(async () => {
      server = await start();
      sluice = await serve({ url: server.url });
    });
    after(() => sluice.close().then(server.stop));
    const propertiesOf = async (table) => (await sluice.data('db_catalog.get_table_context', { table })).basic.data.properties;

    test('is detected, with its own version', async () => {
      const { engine, product, versions, patch_certification } = await sluice.data('db_cluster.get_runtime_capabilities');
      assert.deepEqual([engine, patch_certification.certified], ['cloudberry', false]);
      if (identity) assert.deepEqual([product, versions.server], identity);
    });

    test('lists tables without their partitions or the toolkit', async () => {
      const { items } = await sluice.data('db_catalog.list_tables');
      assert.deepEqual(
        items.map(({ name }) => name),
        ['notes', 'regions', 'sales', 'visits'],
      );
      assert.match(JSON.stringify(await sluice.data('db_catalog.get_schema_context', { question: 'sales by region' })), /sold/);
    });

    test('gives distribution, storage and partitions', async () => {
      const { distributed_by, storage } = await propertiesOf('sales');
      assert.deepEqual([distributed_by, storage], ['HASH(region, id)', 'append-optimized, by column']);
      assert.deepEqual(
        [(await propertiesOf('regions')).distributed_by, (await propertiesOf('notes')).distributed_by],
        ['REPLICATED', 'RANDOM'],
      );
      const { partition_key, partitions } = await propertiesOf('visits');
      assert.deepEqual([partition_key, partitions], ['RANGE (day)', '2']);
      const size = await sluice.data('db_catalog.get_table_size', { table: 'visits', include_partitions: true });
      assert.deepEqual(
        size.partitions.map(({ name }) => name),
        ['visits_1_prt_1', 'visits_1_prt_2'],
      );
    });

    test('resource groups are asked for in words that its PostgreSQL knows', { skip: !identity }, async () => {
      await server.admin(
        "CREATE VIEW gp_toolkit.gp_resgroup_config AS SELECT 6437 AS groupid, 'default_group'::text AS groupname",
      );
      assert.equal((await sluice.data('db_cluster.get_workload_group_status')).items[0].name, 'default_group');
    });

    test('reads, plans and refuses as PostgreSQL does', async () => {
      assert.deepEqual(await sluice.rows('SELECT id, upper(region), sold FROM sales WHERE id = $1', { parameters: [1] }), [
        [1, 'NORTH', '2025-01-02'],
      ]);
      assert.deepEqual(await sluice.rows('SELECT count(*) FROM visits'), [[0]]);
      assert.equal((await sluice.queryError('DELETE FROM sales')).reason_code, 'QUERY_READ_ONLY_VIOLATION');
      for (const child of ['explain_query', 'get_query_profile', 'diagnose_query_performance']) {
        assert.ok((await sluice.data(`db_query.${child}`, { sql: 'SELECT * FROM sales' })).nodes.length > 0, child);
      }
    });
  });
}
