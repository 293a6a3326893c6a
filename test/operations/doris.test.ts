import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, before, describe, test } from 'node:test';
import mysql from 'mysql2/promise';
import { needsShared } from '../cases/load';
import { serve } from '../clients/mcp';
import { dorisFailure, dorisSample, feAnswer, recordsOf } from '../servers/doris';
import { holds } from '../servers/doris/rights';
import { startMysql } from '../servers/mysql';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { fillLogs, startBusyDoris } from './doris-cluster';
import { assertRemedy, callableChildren, codes, edgesOf, found } from './helpers';

const LINEAGE = 'db_governance.trace_column_lineage';
const LINEAGE_STATUS = 'db_governance.get_lineage_capability_status';
const AUDIT = 'db_governance.get_recent_audit_logs';
const principal = (name) => `principal:${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;

/** What each child is without the right. ADMIN_PRIV comes last, because it holds the others. */
const CHILDREN_BY_RIGHT = {
  'SELECT_PRIV ON internal.__internal_schema.audit_log': {
    'db_query.list_slow_queries': 'unknown',
    'db_governance.analyze_data_access_patterns': 'unknown',
    'db_cluster.analyze_resource_growth': 'degraded',
    'db_pipeline.analyze_data_dependencies': 'degraded',
    [AUDIT]: 'degraded',
  },
  'LOAD_PRIV ON shop.*': { 'db_pipeline.get_ingestion_status': 'unknown', 'db_pipeline.diagnose_ingestion': 'unknown' },
  "USAGE_PRIV ON WORKLOAD GROUP '%'": { 'db_cluster.get_workload_group_status': 'unknown' },
  "USAGE_PRIV ON COMPUTE GROUP '%'": { 'db_cluster.get_compute_group_status': 'unknown' },
  "USAGE_PRIV ON RESOURCE '%'": { 'db_governance.list_ai_resources': 'unknown' },
  'ADMIN_PRIV ON *.*.*': {
    'db_cluster.list_cluster_nodes': 'unknown',
    'db_cluster.list_active_tasks': 'unknown',
    'db_cluster.get_monitoring_metrics': 'unknown',
    'db_cluster.get_memory_stats': 'unknown',
    'db_cluster.get_compaction_status': 'unknown',
    'db_pipeline.get_materialized_view_status': 'unknown',
    'db_governance.get_auth_mapping_status': 'unknown',
    'db_query.get_query_profile': 'unknown',
    [LINEAGE]: 'degraded',
  },
};

describe('operations on a stand-in for Doris', needs('mariadb'), () => {
  let logs, doris, sluice;
  /** Whatever a child answers, it holds no secret and no inner address. */
  async function ask(target, args = {}) {
    const data = await sluice.data(target, args);
    assert.doesNotMatch(JSON.stringify(data), /hunter22|\/\/inner|ada@example/);
    return data;
  }
  before(async () => {
    logs = await startMysql('mariadb', { fixture: false });
    await fillLogs(logs);
    doris = await startBusyDoris(logs, { cloud: true });
    sluice = await serve({ url: doris.url, env: { TZ: 'America/Lima' } });
  });
  after(() => Promise.all([doris.stop(), logs.stop()]));

  test('all 27 children are callable', async () => {
    assert.equal((await callableChildren(sluice)).length, 27);
  });

  test('nodes go by their own ids, with their metrics', async () => {
    const { items } = await ask('db_cluster.list_cluster_nodes', { include_metrics: true, node_types: ['be'] });
    assert.deepEqual(
      [items[0].node_id, items[0].metrics],
      [String(items[0].backend_id), { doris_be_memory_allocated_bytes: 900 }],
    );
    const { nodes } = await ask('db_cluster.get_monitoring_metrics', { metric_names: ['doris_fe_query_total'] });
    assert.deepEqual(nodes[0].metrics.doris_fe_query_total, [
      { labels: {}, value: 12 },
      { labels: { user: 'a"b' }, value: 5 },
    ]);
    const memory = await ask('db_cluster.get_memory_stats', { node_ids: [items[0].node_id], detail: 'top_consumers' });
    assert.deepEqual(Object.values(memory.nodes[0].metrics), [900, 5]);
    const overview = await ask('db_cluster.get_cluster_overview');
    assert.deepEqual([overview.cache.data.mode, overview.compaction.data.mode], ['metrics', 'legacy_summary']);
    assert.equal(found(overview, 'COMPACTION_SCORE_HIGH').evidence.score, 250);
  });

  test('tasks and groups are filtered before the limit', async () => {
    assert.equal((await ask('db_cluster.list_active_tasks')).items[0].statement, 'SELECT * FROM s3(? = ?)');
    assert.equal((await ask('db_cluster.list_active_tasks', { states: ['running'] })).items[0].query_id, 'a-1');
    assert.deepEqual(
      (await ask('db_cluster.list_active_tasks', { states: ['queued'], limit: 1 })).items.map((task) => task.query_id),
      ['a-2'],
    );
    const groups = await ask('db_cluster.get_workload_group_status');
    assert.deepEqual(
      [groups.items, codes(groups)],
      [[{ id: '1', name: 'normal', max_concurrency: '1' }], ['WORKLOAD_GROUP_QUEUEING']],
    );
    assert.equal((await ask('db_cluster.get_compute_group_status', { include_nodes: true })).items[0].backend_num, '3');
  });

  test('storage grows by the time of the last write, which is the only one that a partition has', async () => {
    const { summaries } = await ask('db_cluster.analyze_resource_growth', { resource: 'storage' });
    assert.equal(summaries.storage.growth_percent, 100);
  });

  test('growth is partial when one source fails, and an error when all do', async () => {
    doris.scansFail = true;
    const { data, warnings } = await sluice.envelope('db_cluster.analyze_resource_growth', { granularity: 'week' });
    assert.equal(
      data.series.query_volume.reduce((total, { value }) => total + value, 0),
      2506,
    );
    assert.equal(new Date(data.series.user_activity[0].bucket).getUTCDay(), 1);
    assert.ok(warnings.some((text) => /partitions could not be read/.test(text)));
    const error = await sluice.error('db_cluster.analyze_resource_growth', { resource: 'storage' });
    assert.deepEqual([error.reason_code, error.retryable], ['RESOURCE_HISTORY_UNAVAILABLE', true]);
  });

  test('loads are listed newest first, and diagnosed', async () => {
    const { items } = await ask('db_pipeline.get_ingestion_status');
    assert.deepEqual(
      items.map((job) => `${job.job_type} ${job.state}`),
      ['stream_load success', 'batch_load cancelled', 'routine_load paused', 'insert_job running'],
    );
    const diagnosis = await ask('db_pipeline.diagnose_ingestion', { table: 'orders' });
    assert.deepEqual(codes(diagnosis), ['INGESTION_JOB_NOT_HEALTHY', 'ROUTINE_LOAD_LAG_RECORDED', 'TARGET_TABLE_STALE']);
    assert.deepEqual([diagnosis.findings[1].evidence.messages, diagnosis.recent_audit_events.length], [42, 4]);
    assert.match(diagnosis.findings[0].fix, /RESUME ROUTINE LOAD FOR from_kafka;$/);
    assert.deepEqual(codes(await ask('db_pipeline.diagnose_ingestion', { job_id: 'refill' })), [
      'INGESTION_TASK_FAILURES_RECORDED',
    ]);
    const views = await ask('db_pipeline.get_materialized_view_status');
    assert.deepEqual(
      views.items.map(({ kind }) => kind),
      ['asynchronous', 'synchronous_build'],
    );
    assert.equal(found(views, 'MATERIALIZED_VIEW_REFRESH_FAILED').evidence.error, 'out of memory');
  });

  test("freshness falls back to the audit log, by Doris's clock and zone", async () => {
    doris.on(/^SHOW PARTITIONS FROM shop.daily$/, recordsOf([]));
    const { method, lag_seconds } = await ask('db_pipeline.monitor_data_freshness', { table: 'daily' });
    assert.deepEqual([method, Math.floor(lag_seconds / 600)], ['audit_statement_time', 3]);
  });

  test('the audit log is filtered exactly, past thousands of near matches, and EOF is a success', async () => {
    const { source, items } = await ask(AUDIT, { table: 'orders', operation: 'select', limit: 5 });
    assert.deepEqual(
      [source, items.map((event) => event.event_id), items[0].principal],
      ['server_audit_log', ['q0', 'q1'], principal('ana')],
    );
    assert.deepEqual(items[0].referenced_objects, ['internal.shop.orders', 'internal.shop.customers']);
    assert.equal((await ask(AUDIT, { user: 'etl', window_minutes: 45 })).items.length, 2);
    const counts = async (args) =>
      (await ask('db_governance.analyze_data_access_patterns', args)).items.map((item) => [
        item.group,
        item.event_count,
        item.error_count,
      ]);
    assert.deepEqual((await counts()).slice(0, 2), [
      ['internal.shop.orders_archive', 2500, 0],
      ['internal.shop.orders', 4, 1],
    ]);
    assert.deepEqual(await counts({ group_by: 'user', limit: 1 }), [[principal('bot'), 2500, 0]]);
    assert.deepEqual(await counts({ group_by: 'operation', table: 'orders' }), [
      ['SELECT', 2, 1],
      ['CREATE', 1, 0],
      ['INSERT', 1, 0],
    ]);
  });

  test('lineage is inferred from the writes that went well, and counts what it could not read', async () => {
    const upstream = await ask(LINEAGE, { object: 'shop.report', column: 'AMOUNT', direction: 'upstream' });
    assert.deepEqual(
      [edgesOf(upstream), upstream.determinate],
      [['daily.revenue => report.amount', 'orders.total ~> daily.revenue'], true],
    );
    const { data, warnings } = await sluice.envelope(LINEAGE, { object: 'orders', column: 'id', direction: 'downstream' });
    assert.deepEqual(edgesOf(data), ['orders -> copied', 'orders.id => big_orders.id', 'orders.id ~> order_counts.orders']);
    assert.deepEqual(
      new Set(data.edges.map((edge) => edge.evidence_type)),
      new Set(['view_definition_inference', 'audit_sql_inference']),
    );
    assert.deepEqual([data.unread_statements, data.determinate, warnings.length], [1, false, 1]);
    const { edges } = await ask('db_pipeline.analyze_data_dependencies', { object: 'orders', direction: 'downstream' });
    assert.deepEqual(
      edges.map((edge) => `${edge.target.split('.')[2]} ${edge.confidence}`),
      ['big_orders 1', 'order_counts 1', 'daily 0.7', 'copied 0.7', 'report 0.7'],
    );
    assert.equal((await ask(LINEAGE_STATUS)).status, 'available');
    assert.equal((await sluice.error(LINEAGE, { object: 'orders', evidence_mode: 'native' })).status_code, 409);
  });

  test('columns, storage, functions and sign-in', async () => {
    const [total] = (await ask('db_governance.analyze_columns', { table: 'orders', columns: ['total'], sample_ratio: 0.1 }))
      .columns;
    assert.deepEqual([total.statistics.null_ratio, total.statistics.max_observed, total.sample.null_ratio], [0.1, true, 0.1]);
    const storage = await ask('db_governance.analyze_table_storage', { table: 'orders', include_partitions: true });
    assert.deepEqual(
      [storage.properties, storage.partitions.length, storage.indexes],
      [{ replication_allocation: 'tag.location.default: 1' }, 2, null],
    );
    assert.match(storage.features.partition_by, /^RANGE/);
    assert.equal((await ask('db_governance.list_udfs', { language: 'java' })).items[0].name, 'add_one');
    const { providers, roles } = await ask('db_governance.get_auth_mapping_status', { include_roles: true });
    assert.deepEqual(
      [providers[0].status, providers[0].default_roles, roles[0].assigned_principal_count],
      ['configured', ['analyst', 'guest'], 2],
    );
  });

  test('catalogs, lakehouse tables and VARIANT columns show no value or location', async () => {
    const catalog = await ask('db_lakehouse.inspect_external_catalog', {
      catalog: 'hive',
      include_objects: true,
      object_limit: 1,
    });
    assert.deepEqual(
      [catalog.configuration.property_keys, catalog.configuration.sensitive_property_count, catalog.object_sample.truncated],
      [['type'], 2, true],
    );
    const place = { catalog: 'hive', database: 'lake' };
    const table = await ask('db_lakehouse.inspect_lakehouse_table', {
      ...place,
      table: 'rides',
      include_snapshots: true,
      include_partitions: true,
    });
    assert.deepEqual(
      [table.format, table.partition_columns, table.pushdown.scan_nodes],
      ['iceberg', ['day'], ['VICEBERG_SCAN_NODE']],
    );
    assert.deepEqual([table.snapshots.items[0].snapshot_id, table.snapshots.items[0].record_count], ['6834769222601914216', 9]);
    assert.equal(
      (await sluice.error('db_lakehouse.inspect_lakehouse_table', { ...place, table: 'trips' })).reason_code,
      'LAKEHOUSE_TABLE_FORMAT_UNSUPPORTED',
    );
    assert.equal(
      (await sluice.error('db_lakehouse.inspect_external_catalog', { catalog: 'internal' })).reason_code,
      'LAKEHOUSE_CATALOG_NOT_EXTERNAL',
    );
    const variant = await ask('db_lakehouse.inspect_variant_column', { table: 'clicks', column: 'doc', path: '$.a' });
    assert.deepEqual([variant.configuration.mode, variant.typed_paths], ['sparse', [{ path: 'a.b', type: 'int' }]]);
    assert.deepEqual(
      variant.shape_sample.paths.map(({ path, presence_ratio }) => [path, presence_ratio]),
      [
        ['$.a', 1],
        ['$.a.b', 1],
        ['$.a.c', 0.5],
        ['$.a.c.d', 0.5],
      ],
    );
    assert.deepEqual([doris.unknown, doris.writes], [[], []]);
  });

  test('an account that may only read keeps what it can use, and is told what it lacks', async () => {
    const reader = await serve({ url: doris.urlFor('reader').replace(/&be_hosts=[^&]*/, '') });
    const remedyOf = async (target) => (await reader.availability(target)).remedy;
    assert.equal(await remedyOf('db_cluster.list_cluster_nodes'), "GRANT ADMIN_PRIV ON *.*.* TO 'reader'@'%';");
    assert.equal(await remedyOf(LINEAGE), "GRANT SELECT_PRIV ON internal.__internal_schema.audit_log TO 'reader'@'%';");
    assert.equal((await reader.availability('db_cluster.get_memory_stats')).reason_code, 'METRICS_ENDPOINT_NOT_CONFIGURED');
    assert.deepEqual(
      (await reader.data('db_cluster.list_active_tasks')).items.map((task) => task.task_id),
      ['7'],
    );
    const { warnings } = await reader.envelope('db_pipeline.get_ingestion_status');
    assert.match(warnings.join(), /only ADMIN priv/);
    assert.equal((await reader.queryError('SELECT * FROM jobs("type"="insert")')).reason_code, 'QUERY_PERMISSION_DENIED');
    assert.equal((await reader.data(AUDIT)).source, 'sluice_audit_log');
    assert.equal((await reader.data('db_pipeline.analyze_data_dependencies', { object: 'big_orders' })).edges.length, 1);
  });

  test('each GRANT, run as printed, makes its children available', async (t) => {
    const locked = await startBusyDoris(logs, { version: '4.1.2', cloud: true });
    const admin = await mysql.createConnection({ host: '127.0.0.1', port: locked.port, user: 'root' });
    t.after(() => (admin.destroy(), locked.stop()));
    // By itself Doris leaves rows out of these listings. An access controller can refuse them.
    locked.guarded.push(
      [/^SHOW (STREAM |ALL ROUTINE )?LOAD/, 'LOAD ON shop.*'],
      [/^SHOW WORKLOAD GROUPS/, "USAGE ON WORKLOAD GROUP '%'"],
      [/^SHOW RESOURCES/, "USAGE ON RESOURCE '%'"],
      [/"type"="mv"|compaction_tasks|FULL PROCESSLIST/, 'ADMIN ON *.*.*'],
    );
    locked.table('internal.information_schema.be_compaction_tasks', recordsOf([]));
    const metrics = (_, { user }) => (holds(locked, user) ? 'doris_memory_bytes 1\n' : feAnswer('Access denied', 401));
    for (const node of ['fe', 'be']) locked.route(/^\/metrics$/, metrics, node);
    locked.config.activate_lineage_plugin = 'collector';
    const reader = await serve({ url: locked.urlFor('reader'), settings: { lineageStore: 'shop.lineage' } });

    for (const [right, children] of Object.entries(CHILDREN_BY_RIGHT)) {
      const remedy = `GRANT ${right} TO 'reader'@'%';`;
      for (const [child, status] of Object.entries(children)) {
        const lacking = await reader.availability(child);
        assert.deepEqual([child, lacking.status, lacking.remedy], [child, status, remedy]);
      }
      await admin.query(remedy);
      for (const child of Object.keys(children))
        await eventually(async () => (await reader.availability(child)).status === 'available', 5000);
    }
  });

  test('an audit log that is switched off is not taken for a quiet one', async (t) => {
    const quiet = await startBusyDoris(logs, { version: '2.1.7' });
    const admin = await mysql.createConnection({ host: '127.0.0.1', port: quiet.port, user: 'root' });
    t.after(() => (admin.destroy(), quiet.stop()));
    quiet.auditing = false;
    await assertRemedy(await serve({ url: quiet.url }), 'db_query.list_slow_queries', 'misconfigured', (fix) => admin.query(fix));
  });

  test('2.0 is asked for its settings in its own words, and has no audit log to switch on', async (t) => {
    const old = await startBusyDoris(logs, { version: '2.0.15' });
    t.after(() => old.stop());
    old.on(/audit_log/, () => Promise.reject(dorisFailure('Table [audit_log] does not exist in database [__internal_schema].')));
    const client = await serve({ url: old.url });
    assert.equal((await client.data('db_governance.get_auth_mapping_status')).providers[0].status, 'configured');
    assert.match((await client.availability('db_query.list_slow_queries')).remedy, /^Upgrade to Doris 2.1/);
  });

  test('4.1 has role mappings, system tables of snapshots, and VARIANT_TYPE', async (t) => {
    const newest = await startBusyDoris(logs, { version: '4.1.2' });
    t.after(() => newest.stop());
    const client = await serve({ url: newest.url });
    const { providers } = await client.data('db_governance.get_auth_mapping_status', { provider: 'oidc' });
    assert.deepEqual(providers[0].mappings[0].roles, ['analyst', 'guest']);
    assert.doesNotMatch(JSON.stringify(providers), /hunter22/);
    const rides = { catalog: 'hive', database: 'lake', table: 'rides', include_snapshots: true };
    assert.equal((await client.data('db_lakehouse.inspect_lakehouse_table', rides)).snapshots.items.length, 1);
    const variant = await client.data('db_lakehouse.inspect_variant_column', { table: 'clicks', column: 'doc', path: '$.a' });
    assert.deepEqual(
      variant.shape_sample.paths.map(({ path }) => path),
      ['$.a.b', '$.a.c.d'],
    );
    assert.doesNotMatch(newest.statements.join(), /iceberg_meta|AS STRING/);
  });

  test('from 4.0.6 inference is degraded until the plugin and its store are set up, and compactions are tracked', async (t) => {
    const newer = await startBusyDoris(logs, { version: '4.0.7' });
    t.after(() => newer.stop());
    const unset = await serve({ url: newer.url });
    const { status, active_variant, remedy } = await unset.availability(LINEAGE);
    assert.deepEqual([status, active_variant, /lineageStore/.test(remedy)], ['degraded', 'audit_sql_inference_fallback', true]);

    const native = await serve({ url: newer.url, settings: { lineageStore: 'shop.lineage' } });
    await assertRemedy(native, LINEAGE, 'degraded', (fix) => (newer.config[/Set (\w+)/.exec(fix)[1]] = 'collector'));
    const traced = await native.data(LINEAGE, { object: 'report', column: 'amount' });
    assert.deepEqual(
      traced.edges.map((edge) => `${edge.evidence_type} ${edge.source_event_id} ${edge.depth}`),
      ['native_event e2 1', 'native_event e1 2'],
    );
    assert.equal((await native.data(LINEAGE_STATUS)).status, 'available');
    newer.on(/FROM shop\.lineage/, () => Promise.reject(dorisFailure('[INTERNAL_ERROR]')));
    const fallback = await native.envelope(LINEAGE, { object: 'report', column: 'amount' });
    assert.deepEqual([fallback.data.active_path, fallback.metadata.status], ['audit_sql_inference', 'partial']);

    newer.route(/^\/metrics$/, 'doris_be_file_cache_index_queue_size 4\ndoris_be_file_cache_hits 9\n', 'be');
    assert.equal((await native.availability('db_cluster.get_cache_status')).active_variant, 'file_cache_queue_metrics');
    const cached = async (args) => Object.values((await native.data('db_cluster.get_cache_status', args)).nodes[0].metrics);
    assert.deepEqual([await cached({}), await cached({ include_queues: true })], [[9], [4, 9]]);

    const tasks = Array.from({ length: 300 }, (_, n) => ({
      TABLET_ID: n,
      TABLE_ID: n < 299 ? 1 : 2,
      STATUS: n < 298 ? 'FINISHED' : 'FAILED',
    }));
    newer.table('internal.information_schema.be_compaction_tasks', recordsOf(tasks));
    newer.on(/metadata_name_ids.*'orders'/s, recordsOf([{ table_id: 2 }]));
    const failed = await native.data('db_cluster.get_compaction_status', { table: 'orders', state: 'fail', limit: 1 });
    assert.deepEqual(codes(failed), ['COMPACTION_FAILED']);
    assert.deepEqual(
      [failed.mode, failed.findings.map(({ object }) => object), failed.truncated],
      ['native_task_tracker', ['tablet 299'], false],
    );
  });

  test('recorded outputs of real clusters are read', needsShared, async () => {
    const samples = {
      'SHOW BACKENDS': 'show-backends-1.1',
      'SHOW LOAD FROM shop': 'show-load',
      'SHOW STREAM LOAD FROM shop': 'show-stream-load',
    };
    Object.assign(samples, {
      'SHOW FULL FUNCTIONS IN shop': 'show-full-functions',
      'SHOW WORKLOAD GROUPS': 'show-workload-groups-4.x',
    });
    for (const [statement, name] of Object.entries(samples)) doris.on(new RegExp(`^${statement}$`), dorisSample(name));
    assert.equal((await ask('db_cluster.list_cluster_nodes', { node_types: ['be'] })).items[0].host, '192.0.2.11');
    assert.deepEqual(
      (await ask('db_governance.list_udfs')).items.map(({ language }) => language),
      ['sql_alias', 'native', 'native'],
    );
    assert.equal((await ask('db_pipeline.get_ingestion_status', { job_types: ['stream_load'] })).items[0].loaded_rows, 10);
    assert.equal((await ask('db_cluster.get_workload_group_status', { name: 'normal' })).items[0].max_cpu_percent, '30%');
  });
});
