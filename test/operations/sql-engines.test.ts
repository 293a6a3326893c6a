import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { eventually } from '../servers/process';
import { createNumbers, describeOnEngines } from '../servers/sql-servers';
import { apply, ARGUMENTS, assertRemedy, callableChildren, codes, edgesOf, found } from './helpers';

const TASKS = 'db_cluster.list_active_tasks';
const LINEAGE = 'db_governance.trace_column_lineage';
const DEPENDENCIES = 'db_pipeline.analyze_data_dependencies';
const FRESHNESS = 'db_pipeline.monitor_data_freshness';
const COLUMNS = 'db_governance.analyze_columns';
const STORAGE = 'db_governance.analyze_table_storage';
const SHAPE = 'db_lakehouse.inspect_variant_column';

const ACCOUNTS = {
  postgres: `CREATE ROLE monitor LOGIN PASSWORD 'Pa55word' IN ROLE pg_monitor, pg_read_all_data;
    CREATE ROLE plain LOGIN PASSWORD 'Pa55word' IN ROLE pg_read_all_data;
    CREATE EXTENSION postgres_fdw; CREATE SERVER warehouse FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'inner.example')`,
  mysql: `CREATE USER monitor IDENTIFIED BY 'Pa55word', plain IDENTIFIED BY 'Pa55word';
    GRANT PROCESS, REPLICATION CLIENT ON *.* TO monitor; GRANT SELECT ON performance_schema.* TO monitor;
    GRANT SELECT, SHOW VIEW ON shop.* TO monitor; GRANT SELECT ON shop.* TO plain`,
};

const VIEWS = `
  CREATE VIEW spending AS
    WITH paid AS (SELECT customer_id AS who, total AS amount FROM paid_orders)
    SELECT c.name AS customer, sum(p.amount) * 2 AS doubled, (SELECT max(o.created_at) FROM orders o
      WHERE o.customer_id = c.id) AS latest
    FROM customers c JOIN (SELECT who, amount FROM paid) p ON p.who = c.id GROUP BY c.id, c.name;
  CREATE VIEW labels AS SELECT customer AS label FROM spending UNION ALL SELECT note FROM orders;
  CREATE VIEW awkward AS
    SELECT CASE WHEN o.total > 1 AND o.note NOT LIKE 'a%' THEN cast(o.id AS char(9)) ELSE c.name END AS chosen,
      rank() OVER (PARTITION BY o.status ORDER BY c.id) AS place, extract(year FROM o.created_at) AS yr, o.id
    FROM orders o LEFT JOIN (customers c JOIN change_log l ON l.id = c.id) ON c.id = o.customer_id;
  CREATE VIEW chain AS
    WITH RECURSIVE up (a, b) AS (SELECT id, customer_id FROM orders UNION SELECT b, a FROM up) SELECT a FROM up`;

describeOnEngines('operations', (server) => {
  const postgres = server.engine === 'postgres';
  const owner = postgres ? 'public' : 'shop';
  const account = (name) =>
    `${server.urlFor(`${name}:Pa55word`)}${server.engine === 'mysql' ? '?allowPublicKeyRetrieval=true' : ''}`;
  let sluice, plain;
  before(async () => {
    await createNumbers(server);
    await server.admin(`${VIEWS}; ${ACCOUNTS[postgres ? 'postgres' : 'mysql']}`);
    if (server.engine === 'mariadb')
      await server.admin("GRANT SLAVE MONITOR ON *.* TO monitor; INSTALL SONAME 'metadata_lock_info'");
    [sluice, plain] = await Promise.all([serve({ url: server.url }), serve({ url: account('plain') })]);
  });

  /** Runs each statement in a transaction of its own, of which all but the first are left waiting. */
  async function pileUp(t, first, ...others) {
    const holder = await server.connect();
    await holder.query(`BEGIN; ${first}`);
    const waiters = [];
    t.after(async () => {
      await holder.end();
      await Promise.all(waiters);
    });
    for (const sql of others) {
      const session = await server.connect();
      waiters.push(
        session
          .query(sql)
          .catch(() => {})
          .then(() => session.end()),
      );
      const waiting = async () =>
        (await sluice.data(TASKS)).items.filter((task) => task.blocked_by?.length).length === waiters.length;
      // InnoDB refreshes its transaction views only after 100 ms without a read.
      await eventually(() => new Promise((resolve) => setTimeout(resolve, 150)).then(waiting), 10_000);
    }
    return String(holder.processID ?? holder.threadId);
  }

  test('a monitoring account can call the children, and each answers', async () => {
    const monitor = await serve({ url: account('monitor') });
    const callable = await callableChildren(monitor);
    assert.ok(callable.length >= (postgres ? 23 : 20), callable.join());
    for (const target of callable) await monitor.data(target, ARGUMENTS[target.split('.')[1]]);
    assert.equal((await monitor.availability('db_cluster.get_compute_group_status')).reason_code, 'ENGINE_NOT_SUPPORTED');
  });

  test('a blocked transaction names its blocker, and the fix frees it', async (t) => {
    const holder = await pileUp(
      t,
      "UPDATE orders SET note = 'held' WHERE id = 10",
      "UPDATE orders SET note = 'ada@example.test' WHERE id = 10",
    );
    const tasks = await sluice.data(TASKS);
    const waiter = tasks.items.find((task) => task.blocked_by.length > 0);
    assert.deepEqual(tasks.blocking_tree, [{ task_id: holder, blocks: [{ task_id: waiter.task_id, blocks: [] }] }]);
    assert.equal(waiter.sql, 'UPDATE orders SET note = ? WHERE id = 10');
    const idle = await sluice.data(TASKS, { states: ['IDLE IN TRANSACTION'], limit: 1 });
    assert.deepEqual(
      idle.items.map((task) => task.task_id),
      [holder],
    );
    assert.ok(idle.items[0].transaction_seconds < 600);
    const finding = found(await sluice.data('db_cluster.get_cluster_overview'), 'BLOCKING_SESSION', holder);
    await apply(server, finding.fix.split(': ')[1]);
    await eventually(async () => (await server.admin('SELECT note FROM orders WHERE id = 10'))[0].note === 'ada@example.test');
  });

  test('a queue behind a schema change is a chain of table locks', async (t) => {
    const holder = await pileUp(t, 'SELECT * FROM samples', 'ALTER TABLE samples ADD COLUMN extra int', 'SELECT id FROM samples');
    const { items, blocking_tree, findings } = await sluice.data(TASKS);
    const [alter, select] = ['ALTER', 'SELECT id'].map((start) => items.find((task) => task.sql?.startsWith(start)));
    assert.deepEqual(blocking_tree, [
      { task_id: holder, blocks: [{ task_id: alter.task_id, blocks: [{ task_id: select.task_id, blocks: [] }] }] },
    ]);
    assert.match(alter.waiting_for, /lock on (shop\.)?samples/i);
    assert.equal(findings[0].evidence.waiting, 2);
  });

  test('metrics, memory and cache are the server’s own figures', async () => {
    const metricsOf = async (child, args) => (await sluice.data(`db_cluster.${child}`, args)).nodes[0].metrics;
    const [{ limit }] = await server.admin(
      `SELECT ${postgres ? "current_setting('max_connections')::int" : '@@max_connections'} AS "limit"`,
    );
    const { data, warnings } = await sluice.envelope('db_cluster.get_monitoring_metrics', {
      metric_names: ['max_connections', 'max_conections'],
    });
    assert.deepEqual(data.nodes[0].metrics, { max_connections: limit });
    assert.match(warnings[0], /Nearest: max_connections/);
    assert.equal(
      (await metricsOf('get_memory_stats'))[postgres ? 'shared_buffers_bytes' : 'innodb_buffer_pool_size'],
      128 * 2 ** 20,
    );
    assert.deepEqual(Object.keys(await metricsOf('get_cache_status', { scope: 'ratio' })), ['cache_hit_ratio']);
    if (server.engine !== 'mariadb') {
      const sizes = Object.values(await metricsOf('get_memory_stats', { detail: 'top_consumers' }));
      assert.deepEqual([sizes.length, sizes[0] >= 128 * 2 ** 20, sizes], [20, true, sizes.toSorted((a, b) => b - a)]);
    }
    assert.match((await sluice.error('db_cluster.get_memory_stats', { node_ids: ['elsewhere'] })).message, /local/);
  });

  test('lineage follows views on views, aliases, joins, CTEs, subqueries and unions', async () => {
    const trace = async (args) => edgesOf(await sluice.data(LINEAGE, { direction: 'upstream', ...args }));
    assert.deepEqual(await trace({ object: 'spending', column: 'doubled' }), [
      'orders.total => paid_orders.total',
      'paid_orders.total ~> spending.doubled',
    ]);
    assert.deepEqual(await trace({ object: 'spending', column: 'latest' }), ['orders.created_at ~> spending.latest']);
    assert.deepEqual(await trace({ object: 'labels', column: 'label' }), [
      'customers.name => spending.customer',
      'orders.note => labels.label',
      'spending.customer => labels.label',
    ]);
    assert.deepEqual(await trace({ object: 'awkward' }), [
      'change_log -> awkward',
      'customers.id ~> awkward.place',
      'customers.name ~> awkward.chosen',
      'orders.created_at ~> awkward.yr',
      'orders.id => awkward.id',
      'orders.id ~> awkward.chosen',
      'orders.note ~> awkward.chosen',
      'orders.status ~> awkward.place',
      'orders.total ~> awkward.chosen',
    ]);
    assert.deepEqual(await trace({ object: 'chain' }), ['orders.customer_id => chain.a', 'orders.id => chain.a']);
    const down = await sluice.data(LINEAGE, { object: 'customers', column: 'name', direction: 'downstream', depth: 1 });
    assert.deepEqual(edgesOf(down), ['customers.name => spending.customer', 'customers.name ~> awkward.chosen']);
    assert.deepEqual(
      [down.active_path, down.edges[0].evidence_type, down.determinate],
      ['view_definition_inference', 'view_definition_inference', true],
    );
    assert.equal(
      (await sluice.error(LINEAGE, { object: 'labels', evidence_mode: 'native' })).reason_code,
      'GOVERNANCE_NATIVE_LINEAGE_UNAVAILABLE',
    );
    assert.match((await sluice.error(LINEAGE, { object: 'labels', column: 'lable' })).message, /label/);
  });

  test('dependencies tell views from foreign keys, to the depth asked', async () => {
    const edges = async (args) =>
      (await sluice.data(DEPENDENCIES, args)).edges.map((edge) =>
        `${edge.source} ${edge.kind} ${edge.target}`.replaceAll(`${owner}.`, ''),
      );
    assert.deepEqual((await edges({ object: 'paid_orders', depth: 2 })).sort(), [
      'customers foreign_key orders',
      'orders view paid_orders',
      'paid_orders view spending',
      'spending view labels',
    ]);
    assert.deepEqual(await edges({ object: 'paid_orders', depth: 1, direction: 'downstream' }), ['paid_orders view spending']);
  });

  test("freshness is told by the server's clock, whatever the client's zone", async () => {
    await server.admin(`CREATE TABLE ticks (at ${postgres ? 'timestamptz' : 'datetime'}, day date, birth_date date);
      INSERT INTO ticks VALUES (now() - INTERVAL '2' HOUR, NULL, '1990-05-05')`);
    const far = await serve({
      url: server.url,
      env: { TZ: 'Pacific/Kiritimati' },
      settings: { mask: { columns: ['birth_date'] } },
    });
    const stale = await far.data(FRESHNESS, { table: 'ticks', time_column: 'at', threshold_seconds: 3600 });
    assert.deepEqual([stale.status, stale.method, Math.floor(stale.lag_seconds / 600)], ['stale', 'event_time_column', 12]);
    found(stale, 'TARGET_TABLE_STALE', 'ticks');
    assert.equal((await far.data(FRESHNESS, { table: 'ticks', time_column: 'at' })).status, 'fresh');
    assert.equal(
      (await far.data(FRESHNESS, { table: 'ticks', time_column: 'day' })).method,
      postgres ? 'unknown' : 'table_update_time',
    );
    const masked = await far.data(FRESHNESS, { table: 'ticks', time_column: 'birth_date' });
    assert.notEqual(masked.method, 'event_time_column');
    assert.match((await far.error(FRESHNESS, { table: 'orders', time_column: 'total' })).message, /one of: created_at/);
  });

  test('column analysis gives statistics and a sample, and no masked value', async () => {
    await server.admin(`CREATE TABLE people (id bigint, city varchar(20), email varchar(40));
      INSERT INTO people SELECT 9007199254740992 + n, CASE WHEN n % 4 > 0 THEN concat('city', n % 4) END,
        concat(n % 300, '@example.test') FROM numbers`);
    await apply(server, found(await sluice.data(COLUMNS, { table: 'people' }), 'STATISTICS_MISSING').fix);
    const answer = await sluice.envelope(COLUMNS, { table: 'people', sample_ratio: 0.9 });
    const [id, city] = answer.data.columns;
    assert.deepEqual([city.statistics.null_ratio, city.statistics.distinct_count, city.sample.distinct_count], [0.25, 3, 3]);
    assert.deepEqual([id.statistics.histogram_low, id.statistics.distinct_count], ['9007199254740993', 1000]);
    assert.ok(id.sample.sample_rows > 150 && id.sample.sample_rows < 350);
    assert.deepEqual([answer.data.sample_ratio_applied, codes(answer.data), answer.metadata.masked], [0.25, [], ['email']]);
    assert.equal(answer.data.columns[2].sample.null_ratio, 0);
    assert.doesNotMatch(JSON.stringify(answer), /@example/);
    assert.equal((await sluice.data(COLUMNS, { table: 'paid_orders', sample_ratio: 0.1 })).columns[0].statistics, null);
    assert.equal((await sluice.error(COLUMNS, { table: 'peple' })).reason_code, 'GOVERNANCE_TABLE_NOT_FOUND');
  });

  test('storage names duplicate and unused indexes, and spares their healthy twins', async () => {
    if (server.engine === 'mariadb')
      await assertRemedy(sluice, 'db_governance.analyze_data_access_patterns', 'misconfigured', (fix) => apply(server, fix));
    await server.admin(`CREATE TABLE wide (id int PRIMARY KEY, a int, b int, c int, d int);
      INSERT INTO wide SELECT n, n, n, n, n FROM numbers; CREATE INDEX by_a ON wide (a); CREATE INDEX by_a_b ON wide (a, b);
      CREATE INDEX by_c ON wide (c); CREATE INDEX by_d ON wide (d); ANALYZE ${postgres ? '' : 'TABLE'} wide`);
    await server.admin('SELECT * FROM wide WHERE d = 5');
    const storage = await eventually(async () => {
      const data = await sluice.data(STORAGE, { table: 'wide', include_indexes: true });
      return !data.findings.some(({ object }) => object === 'by_d') && data;
    }, 5000);
    assert.equal(found(storage, 'DUPLICATE_INDEX', 'by_a').evidence.covered_by, 'by_a_b');
    assert.equal(found(storage, 'UNUSED_INDEX', 'by_c').evidence.scans, 0);
    assert.deepEqual(storage.findings.map(({ object }) => object).sort(), ['by_a', 'by_a_b', 'by_c']);
    await apply(server, found(storage, 'DUPLICATE_INDEX').fix);
    assert.equal((await sluice.data(STORAGE, { table: 'wide', include_indexes: true })).indexes.length, 4);

    await server.admin(
      postgres
        ? `CREATE TABLE split (n int) PARTITION BY RANGE (n); CREATE TABLE low PARTITION OF split FOR VALUES FROM (0) TO (9);
          CREATE INDEX ON split (n)`
        : 'CREATE TABLE split (n int) PARTITION BY RANGE (n) (PARTITION low VALUES LESS THAN (9))',
    );
    assert.deepEqual(
      (await sluice.data(STORAGE, { table: 'split', include_partitions: true })).partitions.map(({ name }) => name),
      ['low'],
    );
    assert.equal((await sluice.envelope(STORAGE, { table: 'paid_orders' })).metadata.status, 'success');
  });

  test('access patterns put the busiest table first, and say that counters have no window', async () => {
    const target = 'db_governance.analyze_data_access_patterns';
    await server.admin('SELECT sum(n) FROM numbers;'.repeat(200));
    await eventually(async () => (await sluice.data(target, { limit: 1 })).items[0].group === `${owner}.numbers`);
    const { data, warnings } = await sluice.envelope(target, { table: 'orders', window_days: 2 });
    assert.deepEqual([data.items.length <= 1, data.window_days, warnings.length], [true, null, 1]);
    assert.equal((await sluice.error(target, { group_by: 'hour' })).reason_code, 'GOVERNANCE_EVIDENCE_UNSUPPORTED');
    if (postgres) return assert.match((await sluice.error(target, { group_by: 'user' })).message, /shared_preload_libraries/);
    assert.equal((await sluice.data(target, { group_by: 'user' })).items[0].group, 'root');
    assert.ok(
      (await sluice.data(target, { group_by: 'operation' })).items.find(({ group }) => group === 'SELECT').event_count >= 200,
    );
  });

  test('the shape of JSON has paths and types, and no value', async () => {
    await server.admin(`CREATE TABLE notes (doc ${postgres ? 'jsonb' : 'json'}); INSERT INTO notes VALUES
      ('{"a": {"b c": 1}, "phone": 5550100, "seen": {"ada@example.test": true}}'),
        ('{"a": {"b c": "hush"}, "l": [{"x": null}]}'), (NULL)`);
    const paths = async (args) =>
      (await sluice.data(SHAPE, { table: 'notes', column: 'doc', ...args })).shape_sample.paths.map(
        ({ path, types, presence_ratio }) => `${path} ${types.map(({ type }) => type)} ${presence_ratio}`,
      );
    assert.deepEqual(await paths(), [
      ...['$ object 1', '$.a object 1', '$.a."b c" number,string 1', '$.l array 0.5', '$.l[*] object 0.5', '$.l[*].x null 0.5'],
      ...['$.phone number 0.5', '$.seen object 0.5', '$.seen."*" boolean 0.5'],
    ]);
    assert.deepEqual(await paths({ path: '$.a."b c"', sample_rows: 1 }), ['$.a."b c" number 1']);
    assert.deepEqual(await paths({ path: "a'); --" }), []);
    assert.equal((await sluice.error(SHAPE, { table: 'orders', column: 'total' })).reason_code, 'LAKEHOUSE_COLUMN_NOT_VARIANT');
  });

  test('functions are listed by pattern, and roles with their members', async () => {
    const names = async (name_pattern) =>
      (await sluice.data('db_governance.list_udfs', { name_pattern })).items.map(({ name }) => name);
    assert.deepEqual(
      [await names(), await names('SPENT%'), await names('*_notes')],
      [['clear_notes', 'spent_by'], ['spent_by'], ['clear_notes']],
    );
    await server.admin('CREATE ROLE analyst; GRANT analyst TO monitor');
    const { roles, providers } = await sluice.data('db_governance.get_auth_mapping_status', {
      principal: 'monitor',
      provider: 'ldap',
    });
    assert.ok(roles.find(({ name }) => name === 'monitor').member_of.includes('analyst'));
    assert.deepEqual(
      [providers, roles.some(({ name }) => name === 'plain')],
      [[{ provider: 'ldap', status: 'not_configured' }], false],
    );
  });

  test("without a server log, the audit entries are the caller's own on this connection", async () => {
    const access = { url: server.url, access: 'read' };
    const both = await serve({ connections: { one: access, two: access } });
    await both.rows("SELECT id FROM customers WHERE email = 'ada@example.test'", {}, { connection: 'one' });
    await both.rows('SELECT 2 FROM customers', {}, { connection: 'two' });
    await both.queryError('DELETE FROM orders', {}, { connection: 'one' });
    const log = (args) => both.data('db_governance.get_recent_audit_logs', args, { connection: 'one' });
    const { source, items } = await log({ table: 'customers', limit: 1 });
    assert.deepEqual([source, items.map(({ sql }) => sql)], ['sluice_audit_log', ['SELECT id FROM customers WHERE email = ?']]);
    assert.deepEqual(
      (await log({ operation: 'delete' })).items.map(({ state }) => state),
      ['refused'],
    );
  });

  test("a connection's databases list confines the listings", async (t) => {
    await server.admin('CREATE DATABASE vault');
    await server.admin(
      `CREATE TABLE plans (id int); ${postgres ? '' : 'CREATE VIEW copied AS SELECT id FROM shop.orders'}`,
      'vault',
    );
    const session = await server.connect('vault');
    t.after(() => session.end());
    await session.query('BEGIN; INSERT INTO plans VALUES (1)');
    const confined = await serve({ url: server.url, settings: { databases: ['shop'] } });
    await eventually(async () =>
      /vault/.test(await new Promise((resolve) => setTimeout(resolve, 150)).then(() => sluice.text(TASKS, {}))),
    );
    for (const target of await callableChildren(confined)) {
      assert.doesNotMatch(await confined.text(target, ARGUMENTS[target.split('.')[1]] ?? {}), /vault|copied/, target);
    }
    for (const target of ['db_governance.list_udfs', 'db_cluster.get_compaction_status', 'db_pipeline.get_ingestion_status']) {
      assert.equal((await confined.error(target, { database: 'vault' })).reason_code, 'DATABASE_NOT_ALLOWED', target);
    }
  });

  test('each remedy, run as printed, makes its child whole', async () => {
    const remedy = (target, status) => assertRemedy(plain, target, status, (fix) => apply(server, fix));
    if (postgres) {
      await remedy(TASKS, 'degraded');
      await apply(server, 'ALTER SYSTEM SET track_counts = off; SELECT pg_reload_conf()');
      const fresh = await serve({ url: server.url });
      return assertRemedy(fresh, 'db_cluster.get_compaction_status', 'misconfigured', (fix) => apply(server, fix));
    }
    const hidden = await plain.envelope(LINEAGE, { object: 'labels' });
    assert.deepEqual([hidden.metadata.status, hidden.data.determinate, hidden.data.unread_statements], ['partial', false, 5]);
    await apply(server, hidden.warnings[0].split('takes: ')[1]);
    assert.equal((await plain.data(LINEAGE, { object: 'labels' })).determinate, true);

    const overview = await plain.envelope('db_cluster.get_cluster_overview', {});
    assert.deepEqual(
      [overview.metadata.status, overview.data.nodes.status, overview.data.metrics.status],
      ['partial', 'unavailable', 'success'],
    );
    const ingestion = await plain.error('db_pipeline.get_ingestion_status', {});
    assert.deepEqual([ingestion.code, ingestion.reason_code], ['CHILD_CAPABILITY_UNAVAILABLE', 'PROBE_PERMISSION_DENIED']);
    assert.match(ingestion.remedy, /^GRANT (REPLICATION CLIENT|SLAVE MONITOR) ON/);
    assert.equal((await plain.availability(TASKS)).status, 'degraded');
    await remedy('db_cluster.get_compaction_status', 'unknown');
    assert.equal((await plain.availability(TASKS)).status, 'available');
    await remedy('db_cluster.list_cluster_nodes', 'unknown');
    await remedy('db_governance.get_auth_mapping_status', 'degraded');
    if (server.engine === 'mariadb') return;
    await remedy('db_governance.analyze_data_access_patterns', 'unknown');
    await remedy('db_cluster.get_workload_group_status', 'unknown');
    const groups = await plain.data('db_cluster.get_workload_group_status', { name: 'USR_default', include_usage: true });
    assert.ok(groups.items[0].current_threads > 0);
  });
});
