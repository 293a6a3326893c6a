import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startCloudberry } from '../servers/cloudberry';
import { startPostgres, startStandby } from '../servers/postgres';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { apply, assertRemedy, codes, edgesOf, found, untilFound } from './helpers';

const NODES = 'db_cluster.list_cluster_nodes';
const VACUUM = 'db_cluster.get_compaction_status';
const JOBS = 'db_pipeline.get_ingestion_status';
const DIAGNOSE = 'db_pipeline.diagnose_ingestion';
const VIEWS = 'db_pipeline.get_materialized_view_status';

describe('operations that are particular to PostgreSQL', needs('postgres'), () => {
  let server, sluice;
  before(async () => {
    const settings = { wal_level: 'logical', track_commit_timestamp: 'on', shared_preload_libraries: 'pg_stat_statements' };
    server = await startPostgres({ settings: { ...settings, wal_retrieve_retry_interval: '200ms' } });
    sluice = await serve({ url: server.url });
  });
  after(() => server.stop());

  test('a lagging replica is named from both ends, and the fix lets it catch up', async (t) => {
    const standby = await startStandby(server);
    const { url, port, admin } = standby;
    t.after(() => standby.stop());
    const replica = await serve({ url });
    await eventually(async () => (await sluice.data(NODES, { node_types: ['replica'] })).items[0].lag_bytes === 0);
    assert.deepEqual([codes(await sluice.data(NODES)), codes(await replica.data(NODES))], [[], []]);

    await admin('SELECT pg_wal_replay_pause()');
    await server.admin("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 20000000), true)");
    assert.ok((await untilFound(sluice, NODES, {}, 'REPLICA_LAGGING')).evidence.lag_bytes >= 2 ** 24);
    await untilFound(replica, NODES, {}, 'REPLICA_LAGGING');
    const own = await replica.data(NODES);
    assert.deepEqual(
      own.items.map((node) => `${node.node_type} ${node.port}`),
      [`replica ${port}`, `primary ${server.port}`],
    );
    assert.deepEqual((await replica.envelope(JOBS, {})).warnings, []);
    const overview = await replica.envelope('db_cluster.get_cluster_overview', {});
    assert.deepEqual(overview.warnings, ['This is a replica. Only its primary counts dead rows and vacuums.']);
    await admin(found(own, 'REPLICATION_STOPPED').fix);
    await eventually(async () => codes(await replica.data(NODES)).length === 0);
  });

  test('a bloated table is found past the limit, and the fixes clear it', async () => {
    await server.admin(`CREATE TABLE "zz Bloated" WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 5000) n;
      DELETE FROM "zz Bloated" WHERE n > 1000`);
    const finding = await untilFound(sluice, VACUUM, { limit: 1 }, 'DEAD_ROWS_ACCUMULATED', '"zz Bloated"');
    assert.deepEqual(finding.evidence, { dead_rows: 4000, live_rows: 1000 });
    assert.deepEqual(
      (await sluice.data(VACUUM, { table: 'ORDERS', limit: 1 })).items.map(({ table }) => table),
      ['orders'],
    );
    await apply(server, finding.fix + found(await sluice.data(VACUUM), 'AUTOVACUUM_DISABLED').fix);
    await eventually(async () => codes(await sluice.data(VACUUM)).length === 0);
  });

  test('an old snapshot is named as what holds vacuum back', async (t) => {
    const old = await server.connect();
    t.after(() => old.end());
    await old.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    await server.admin('DO $$ BEGIN FOR n IN 1..10000 LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$');
    found(await sluice.data(VACUUM), 'VACUUM_HELD_BACK', `session ${old.processID}`);
  });

  test('a materialized view is stale after a delete, and fresh after its fix', async () => {
    assert.equal((await sluice.data(VIEWS)).items[0].state, 'fresh');
    await server.admin("UPDATE orders SET note = 'unrelated'; CREATE MATERIALIZED VIEW later AS SELECT 1 AS v WITH NO DATA");
    assert.deepEqual(codes(await sluice.data(VIEWS)), ['MATERIALIZED_VIEW_NOT_POPULATED']);
    await server.admin('DELETE FROM orders WHERE id = 12');
    const stale = await sluice.data(VIEWS, { states: ['stale'] });
    assert.deepEqual(
      stale.items.map(({ view }) => view),
      ['order_counts'],
    );
    await apply(server, found(stale, 'MATERIALIZED_VIEW_STALE').fix);
    assert.equal((await sluice.data(VIEWS, { view: 'order_counts' })).items[0].sync_with_base_tables, true);

    await server.admin(`CREATE FUNCTION dear() RETURNS int LANGUAGE plpgsql STABLE COST 1e9 AS 'BEGIN RETURN 1; END';
      CREATE MATERIALIZED VIEW costly AS SELECT count(*) FROM orders WHERE dear() + id > 0`);
    const { data, warnings } = await sluice.envelope(VIEWS, { view: 'costly' });
    assert.deepEqual([data.items[0].sync_with_base_tables, warnings.length], [null, 1]);
  });

  test('a running COPY shows its progress', async (t) => {
    await server.admin('CREATE TABLE incoming (n int)');
    const loader = await server.connect();
    const loading = loader.query("COPY incoming FROM PROGRAM 'seq 50000; sleep 60'").catch(() => {});
    t.after(() => server.admin(`SELECT pg_terminate_backend(${loader.processID})`).then(() => loading));
    await eventually(async () => (await sluice.data(JOBS, { table: 'incoming' })).items[0].loaded_rows > 0);
    assert.equal((await sluice.data('db_cluster.list_active_tasks')).items[0].progress, 'copy');
  });

  test('a failing subscription and its idle slot are diagnosed, without the connection string', async () => {
    await server.admin('CREATE DATABASE mirror');
    await server.admin('CREATE TABLE feed (id int PRIMARY KEY); CREATE PUBLICATION everything FOR TABLE feed');
    await server.admin("SELECT pg_create_logical_replication_slot('copies', 'pgoutput')");
    await server.admin('CREATE TABLE feed (id int PRIMARY KEY); INSERT INTO feed VALUES (1)', 'mirror');
    const source = `host=127.0.0.1 port=${server.port} dbname=shop user=postgres password=hunter22`;
    await server.admin(
      `CREATE SUBSCRIPTION copies CONNECTION '${source}' PUBLICATION everything WITH (create_slot = false, copy_data = false)`,
      'mirror',
    );
    const scope = { database: 'mirror', table: 'feed' };
    await eventually(async () => (await sluice.data(JOBS, { ...scope, states: ['running'] })).items.length === 1);
    assert.deepEqual(codes(await sluice.data(DIAGNOSE, scope)), []);

    await server.admin('INSERT INTO feed VALUES (1)');
    assert.ok(
      (await untilFound(sluice, DIAGNOSE, scope, 'INGESTION_TASK_FAILURES_RECORDED', 'copies')).evidence.apply_error_count > 0,
    );
    await server.admin('ALTER SUBSCRIPTION copies DISABLE; DELETE FROM feed', 'mirror');
    await untilFound(sluice, DIAGNOSE, { job_id: 'copies' }, 'REPLICATION_SLOT_INACTIVE');
    const paused = await sluice.data(DIAGNOSE, scope);
    assert.doesNotMatch(JSON.stringify(paused), /hunter22/);
    await server.admin(found(paused, 'INGESTION_JOB_NOT_HEALTHY').fix, 'mirror');
    await eventually(async () => (await server.admin('SELECT * FROM feed', 'mirror')).length === 1);
  });

  test("lineage reads PostgreSQL's own syntax", async () => {
    await server.admin(`CREATE SCHEMA "Other"; CREATE TABLE "Other".orders (id int, "Id" int);
      CREATE VIEW exotic AS SELECT DISTINCT ON (tag) tag, to_jsonb(x.*) AS whole, x."Id" AS upper, v.n, j.id AS merged,
        count(*) FILTER (WHERE j.name > '') OVER () AS named
      FROM (customers JOIN change_log USING (id)) j, LATERAL unnest(j.tags) tag, "Other".orders x, (VALUES (1)) v(n)
      EXCEPT SELECT note, NULL, 1, 1, 1, 1 FROM orders`);
    assert.deepEqual(edgesOf(await sluice.data('db_governance.trace_column_lineage', { object: 'exotic' })), [
      'Other.orders.Id => exotic.upper',
      'Other.orders.Id ~> exotic.whole',
      'Other.orders.id ~> exotic.whole',
      'change_log.id => exotic.merged',
      'customers.id => exotic.merged',
      'customers.name ~> exotic.named',
      'customers.tags ~> exotic.tag',
      'orders -> exotic',
    ]);
  });

  test('commit times tell freshness without a time column', async () => {
    const { status, method } = await sluice.data('db_pipeline.monitor_data_freshness', { table: 'orders' });
    assert.deepEqual([status, method], ['fresh', 'commit_timestamp']);
  });

  test('statements are grouped by user and by operation, once the remedy is run', async () => {
    const target = 'db_governance.analyze_data_access_patterns';
    await apply(server, (await sluice.error(target, { group_by: 'user' })).hint);
    await server.admin('/* tidy */ DELETE FROM change_log WHERE id = 99;'.repeat(3));
    const { items } = await sluice.data(target, { group_by: 'operation', table: 'change_log' });
    assert.equal(items.find(({ group }) => group === 'DELETE').event_count, 3);
    assert.equal((await sluice.data(target, { group_by: 'user' })).items[0].group, 'postgres');
  });

  test('TOAST is measured, and an index with another order or condition is no duplicate', async () => {
    await server.admin(`CREATE TABLE blobs (a int, b int, body text); ALTER TABLE blobs ALTER body SET STORAGE EXTERNAL;
      INSERT INTO blobs VALUES (1, 1, repeat('x', 1000000)); CREATE INDEX ON blobs (a, b); CREATE INDEX ON blobs (a, b DESC);
      CREATE INDEX ON blobs (a) WHERE b > 0; CREATE INDEX ON blobs (a) INCLUDE (b)`);
    const storage = await sluice.data('db_governance.analyze_table_storage', { table: 'blobs' });
    assert.deepEqual(
      [storage.toast_bytes > 1e6, storage.heap_bytes, codes(storage).includes('DUPLICATE_INDEX')],
      [true, 8192, false],
    );
  });

  test("a foreign server shows its options' names and its tables, and no value", async () => {
    await server.admin(`CREATE EXTENSION postgres_fdw;
      CREATE SERVER warehouse FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'inner.example', sslcrl '/hunter22');
      CREATE USER MAPPING FOR postgres SERVER warehouse OPTIONS (password 'hunter22');
        CREATE FOREIGN TABLE stock (n int) SERVER warehouse`);
    const data = await sluice.data('db_lakehouse.inspect_external_catalog', { catalog: 'warehouse', include_objects: true });
    assert.deepEqual([data.configuration.property_keys, data.user_mapping_count], [['host', 'sslcrl'], 1]);
    assert.deepEqual(
      data.object_sample.relations.map(({ name }) => name),
      ['stock'],
    );
    assert.doesNotMatch(JSON.stringify(data), /hunter22|inner\.example/);
  });
});

describe('operations on a stand-in for Cloudberry', needs('postgres'), () => {
  let server, sluice;
  before(async () => {
    server = await startCloudberry();
    await server.admin(`
      CREATE TABLE pg_catalog.gp_segment_configuration (dbid int2, content int2, role "char", preferred_role "char", mode "char",
        status "char", port int, hostname text);
      INSERT INTO gp_segment_configuration VALUES (1, -1, 'p', 'p', 'n', 'u', 5432, 'cdw'),
        (2, 0, 'p', 'p', 's', 'u', 6000, 'sdw1'),
        (3, 0, 'm', 'm', 's', 'u', 7000, 'sdw2'), (4, 1, 'm', 'p', 'n', 'd', 6000, 'sdw2'),
          (5, 1, 'p', 'm', 'n', 'u', 7000, 'sdw1');
      CREATE VIEW gp_toolkit.gp_resgroup_config AS SELECT 6437 AS groupid, 'default_group' AS groupname, '20' AS concurrency;
      CREATE VIEW gp_toolkit.gp_resgroup_status AS SELECT 6437 AS groupid, 20 AS num_running, 4 AS num_queueing;
      CREATE ROLE plain LOGIN PASSWORD 'Pa55word'; GRANT USAGE ON SCHEMA gp_toolkit TO plain;
      INSERT INTO sales SELECT generate_series(1, 50000); INSERT INTO notes SELECT generate_series(1, 50000);
      -- Only the first segment holds any of sales; each holds all of notes.
      CREATE FUNCTION gp_dist_random(text) RETURNS TABLE (gp_segment_id int, oid oid) LANGUAGE sql AS $$
        SELECT segment, c.oid FROM generate_series(0, 2) segment, pg_class c WHERE relname <> 'sales' OR segment = 0 $$`);
    sluice = await serve({ url: server.url });
  });
  after(() => server.stop());

  test('a segment that is down is named, with the mirror that stands in', async () => {
    const nodes = await sluice.data(NODES);
    assert.deepEqual(
      nodes.items.map((node) => node.node_type),
      ['coordinator', 'segment', 'mirror', 'mirror', 'segment'],
    );
    assert.deepEqual(
      nodes.findings.map(({ code, object }) => `${code} ${object}`),
      ['NODE_DOWN dbid 4 on sdw2', 'SEGMENT_NOT_SYNCHRONIZED dbid 5 on sdw1', 'SEGMENT_FAILED_OVER dbid 5 on sdw1'],
    );
  });

  test('a skewed table is named, and an even one is not', async () => {
    const storage = (table) => sluice.data('db_governance.analyze_table_storage', { table });
    assert.equal(found(await storage('sales'), 'DISTRIBUTION_SKEWED').evidence.skew_ratio, 3);
    assert.deepEqual(codes(await storage('notes')), []);
  });

  test('resource groups show their queue, once the remedy is run', async () => {
    const target = 'db_cluster.get_workload_group_status';
    const plain = await serve({ url: server.urlFor('plain:Pa55word') });
    await assertRemedy(plain, target, 'unknown', (fix) => apply(server, fix));
    assert.deepEqual(found(await plain.data(target), 'WORKLOAD_GROUP_QUEUEING', 'default_group').evidence, {
      waiting: 4,
      running: 20,
    });
  });
});
