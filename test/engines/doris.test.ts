import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { casesFor, needsShared } from '../cases/load';
import { serve } from '../clients/mcp';
import { dorisFailure, dorisSample, recordsOf, startDoris } from '../servers/doris';
import { eventually, freePort } from '../servers/process';
import { startProxy } from '../servers/proxy';

const VERSIONS = ['2.1.7', '4.1.3'];
const servers = {};
let doris, sluice;

before(async () => {
  for (const version of VERSIONS) servers[version] = await startDoris({ version });
  doris = servers['4.1.3'];
  servers.mixed = await startDoris({
    frontends: [{ IsMaster: 'true' }, { Version: 'doris-2.1.7-rc03-443e87e203', Alive: 'false' }],
    backends: [{}, { Version: '3.0.7-43f06a5e26' }],
  });
  servers.development = await startDoris({ comment: 'doris version doris-0.0.0--4b18cde0c7', frontends: [], backends: [] });
  servers.stranger = await startDoris({ comment: 'Some Warehouse 9' });
  servers.rawStrings = await startDoris({ version: '4.1.3', variables: { sql_mode: 'NO_BACKSLASH_ESCAPES' } });
  const urls = {
    ...Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, server.url])),
    stranger: servers.stranger.urlFor('root', { scheme: 'mysql' }),
    reader: doris.urlFor('reader'),
    asMysql: doris.urlFor('root', { scheme: 'mysql' }),
    lake: doris.urlFor('root', { path: 'hive.lake' }),
    nowhere: doris.urlFor('root', { path: '' }),
    failover: doris.url.replace('127.0.0.1:', `127.0.0.1:${await freePort()},127.0.0.1:`),
    wrongPassword: `${servers.mixed.url.replace('root', 'root:wrong')}&hosts=127.0.0.1:${servers.development.port}`,
  };
  const connections = Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, { url, access: 'read' }]));
  sluice = await serve({ connections });
});

/** The client's calls, on one connection. */
const on = (connection) => ({
  data: (target, args) => sluice.data(target, args, { connection }),
  error: (target, args) => sluice.error(target, args, { connection }),
  rows: (sql, args) => sluice.rows(sql, args, { connection }),
  queryError: (sql, args) => sluice.queryError(sql, args, { connection }),
});
const latest = on('4.1.3');
const names = (list) => list.items.map((item) => item.name);

test('versions of mixed, dead and development nodes', async () => {
  const mixed = await on('mixed').data('db_cluster.get_runtime_capabilities');
  assert.equal(mixed.mixed_versions, true);
  assert.deepEqual(mixed.versions, { server: '3.0.8', master_fe: '3.0.8', follower_fes: [], backends: ['3.0.7', '3.0.8'] });
  assert.equal((await on('development').data('db_cluster.get_runtime_capabilities')).versions.server, null);
  assert.deepEqual(await on('development').rows('SELECT 1'), [[1]]);
});

test('mixed versions stop only the children that span nodes', async () => {
  const availability = (target, connection) => sluice.availability(target, { connection });
  const views = 'db_pipeline.get_materialized_view_status';
  const { reason_code, detected_versions } = await availability(views, 'mixed');
  assert.deepEqual([reason_code, detected_versions.be], ['MIXED_SERVER_VERSIONS', ['3.0.7', '3.0.8']]);
  assert.equal((await availability('db_query.execute_query', 'mixed')).status, 'available');
  assert.doesNotMatch((await availability(views, 'reader')).reason_code, /VERSION/);
});

test('a table whose definition cannot be shown is masked by its column names', async () => {
  servers.development.on(/^SHOW CREATE TABLE/, () => Promise.reject(dorisFailure('Unsupported')));
  assert.deepEqual(await on('development').rows('SELECT * FROM customers WHERE id = 1'), [[1, 'Ada', '[masked]']]);
  assert.deepEqual(await on('development').rows('SELECT id FROM big_orders'), [['[masked]']]);
});

test('an account that may not list nodes keeps its children', async () => {
  const { data, queryError } = on('reader');
  const { versions, account } = await data('db_cluster.get_runtime_capabilities');
  assert.deepEqual([versions.master_fe, account.overprivileged], ['4.1.3', false]);
  assert.equal((await data('db_catalog.get_table_context', { table: 'customers' })).schema.data.columns[0].key, 'PRI');
  assert.equal((await queryError('SHOW BACKENDS')).reason_code, 'QUERY_PERMISSION_DENIED');
  assert.equal((await queryError('SELECT 1', { database: 'my-db' })).reason_code, 'QUERY_PERMISSION_DENIED');
});

test('the next FE takes over from a dead one, but a wrong password is tried once', async () => {
  assert.deepEqual(await on('failover').rows('SELECT 1'), [[1]]);
  assert.equal((await on('wrongPassword').queryError('SELECT 1')).cause, 'password');
  assert.equal(servers.development.failedLogins, undefined);
});

test('the server decides the rules, and an unidentified one gets both sets', async () => {
  assert.equal((await on('asMysql').data('db_cluster.get_runtime_capabilities')).engine, 'doris');
  assert.deepEqual(await on('asMysql').rows('SELECT city FROM trips', { catalog: 'hive', database: 'lake' }), [['Oslo']]);
  assert.deepEqual(await on('stranger').rows('SELECT ?', { parameters: ["it's"] }), [["it's"]]);
  for (const sql of ["SELECT 1 --'\n; DELETE FROM orders; --'", 'SELECT 1 /*! + 1 */', 'SELECT * FROM s3("uri" = "x")']) {
    assert.equal((await on('stranger').queryError(sql)).reason_code, 'QUERY_READ_ONLY_VIOLATION', sql);
  }
});

test('three-level names', async () => {
  assert.deepEqual(names(await latest.data('db_catalog.list_catalogs')), ['hive', 'internal']);
  assert.deepEqual(names(await latest.data('db_catalog.list_databases', { catalog: 'hive' })), ['information_schema', 'lake']);
  for (const table of ['hive.lake.trips', '`hive`.`lake`.`trips`']) {
    const size = await latest.data('db_catalog.get_table_size', { table, include_partitions: true });
    assert.deepEqual([size.catalog, size.database, size.partitions.length], ['hive', 'lake', 2]);
  }
  assert.equal((await latest.data('db_catalog.get_table_size', { table: 'my-db.events' })).row_count, 1);
  assert.deepEqual(await latest.rows('SELECT city FROM trips', { catalog: 'hive', database: 'lake' }), [['Oslo']]);
  assert.deepEqual(await latest.rows('SELECT name FROM customers WHERE id = 1'), [['Ada']]);
  assert.deepEqual(await on('lake').rows('SELECT city FROM trips'), [['Oslo']]);
  assert.deepEqual(await on('lake').rows('SELECT kind FROM events', { catalog: 'internal', database: 'my-db' }), [['click']]);
  const everywhere = (await on('nowhere').data('db_catalog.list_tables', { pattern: 'e*' })).items;
  assert.deepEqual(
    everywhere.map((table) => table.sql_name),
    ['`my-db`.`events`'],
  );
  assert.equal((await latest.error('db_catalog.list_databases', { catalog: 'nope' })).reason_code, 'CATALOG_OBJECT_NOT_FOUND');
});

test('types', async () => {
  const cells = [
    ['BOOLEAN', 1, 'boolean', 1],
    ['BIGINT', '9007199254740993', 'bigint', '9007199254740993'],
    ['LARGEINT', '170141183460469231731687303715884105727', 'string'],
    ['DECIMAL', '0.10', 'decimal'],
    ['DATETIME', '2025-01-02 03:04:05.000006', 'datetime'],
    ['TEXT', 'größe', 'text'],
    ['JSON', '{"a":1.0}', 'json'],
    ['ARRAY', '["a", null]', 'string'],
    ['BITMAP', null, 'string'],
  ];
  doris.table('internal.shop.kinds', { columns: cells.map(([type]) => [type, type]), rows: [cells.map(([, sent]) => sent)] });
  const { columns, rows } = await latest.data('db_query.execute_query', { sql: 'SELECT * FROM kinds' });
  assert.deepEqual(
    columns.map((column) => column.type),
    cells.map(([, , name]) => name),
  );
  assert.deepEqual(rows, [cells.map(([, sent, , given = sent]) => given)]);
});

test('errors are classified by their text', async () => {
  assert.match((await latest.queryError('SELECT * FROM custmers')).message, /^Table \[custmers\].*Nearest tables: customers/);
  assert.match((await latest.queryError('SELECT emial FROM customers')).message, /Nearest columns: customers.email/);
  const texts = {
    "\nmismatched input 'privilege' expecting {<EOF>, ';'}(line 1, pos 7)\n": 'QUERY_SYNTAX_ERROR',
    "Unknown column 'privilege' in 'table list'": 'QUERY_OBJECT_NOT_FOUND',
    "SELECT command denied to user 'a'@'%' for table 'b'": 'QUERY_PERMISSION_DENIED',
    '(192.0.2.11)[CANCELLED]query is timeout, killed by timeout checker': 'QUERY_TIMEOUT',
    '(192.0.2.11)[INTERNAL_ERROR]bad cast': 'QUERY_EXECUTION_FAILED',
  };
  for (const [text, reason] of Object.entries(texts)) {
    doris.on(/^SELECT failing$/, () => Promise.reject(dorisFailure(text)));
    const error = await latest.queryError('  SELECT failing');
    assert.equal(error.reason_code, reason, text);
    if (reason === 'QUERY_SYNTAX_ERROR') assert.equal(error.position, 9);
  }
});

test('parameters come back as they were given', async () => {
  const parameters = ["'; DELETE FROM orders; --", 'a\\', "\\'", '""', '/* ?', '\0\n%(a)s', -1, null];
  assert.deepEqual(await latest.rows(`SELECT ${parameters.map(() => '?').join(',')}`, { parameters }), [parameters]);
  assert.deepEqual(await latest.rows("SELECT %(a)s, 'it\\'s'", { parameters: { a: 'x' } }), [['x', "it's"]]);
  for (const [sql, args] of [['SELECT ?', { parameters: ["\\'; DROP TABLE t; --"] }], ["SELECT 'a\\', '; DROP TABLE t; --'"]]) {
    assert.equal((await on('rawStrings').queryError(sql, args)).code, 'CHILD_ARGUMENTS_INVALID');
  }
  assert.deepEqual([doris.writes, servers.rawStrings.writes], [[], []]);
});

test('no refused case reaches the server', async () => {
  await latest.rows('SELECT 1');
  const sent = doris.statements.length;
  for (const { id, input } of casesFor('guard.jsonl', 'doris').filter((item) => item.expect === 'refuse')) {
    assert.equal((await latest.queryError(input)).reason_code, 'QUERY_READ_ONLY_VIOLATION', id);
  }
  assert.equal(doris.statements.length, sent);
});

test('listings are cleaned of secrets', async () => {
  const properties = {
    jdbc_url: 'jdbc:mysql://h/db?user=a&password=hunter1',
    oracle: 'jdbc:oracle:thin:scott/hunter2@h:1521',
    'fs.azure.account.key.x': 'hunter3',
    'iceberg.rest.oauth2.credential': 'hunter4',
    type: 'jdbc',
  };
  const entries = Object.entries(properties);
  doris.on(/^SHOW CATALOG jdbc$/, { columns: ['Key', 'Value'], rows: entries });
  doris.on(/^SHOW RESOURCES$/, { columns: ['Item', 'Value'], rows: entries });
  doris.table('catalogs()', { columns: ['Property', 'Value'], rows: entries });
  doris.on(
    /^SHOW CREATE CATALOG jdbc$/,
    recordsOf([{ CreateCatalog: entries.map(([key, value]) => `"${key}" = "${value}"`).join() }]),
  );
  for (const sql of ['SHOW CATALOG jdbc', 'SHOW RESOURCES', 'SHOW CREATE CATALOG jdbc', 'SELECT * FROM catalogs ()']) {
    const text = JSON.stringify(await latest.rows(sql));
    assert.doesNotMatch(text, /hunter/, sql);
    assert.match(text, /jdbc:mysql:\/\/h\/db\?user=a/, sql);
  }
});

test("behind a load balancer, cancelling never hits another FE's query", async () => {
  const [ours, other] = [await startDoris({ version: '2.1.7' }), await startDoris({ version: '2.1.7' })];
  const bystander = await serve({ url: other.url });
  void bystander.raw('db_query.execute_query', { sql: 'SELECT * FROM slow' }).catch(() => {});
  await eventually(other.running);
  const balancer = await startProxy(ours.port);
  const client = await serve({ url: balancer.urlFor(ours.url) });
  const stop = new AbortController();
  const call = client.raw('db_query.execute_query', { sql: 'SELECT * FROM slow' }, { signal: stop.signal });
  await eventually(ours.running);
  // The killer's connection sees the other FE, where the same id is someone else's.
  ours.handlers = other.handlers;
  const listings = ours.statements.length;
  stop.abort();
  await assert.rejects(call);
  await eventually(() => ours.statements.length > listings && ours.sessions.size === 1);
  assert.deepEqual([ours.statements.slice(listings), other.running()], [['SHOW PROCESSLIST'], 1]);
});

test('real listings are read by their column names', needsShared, async () => {
  const real = servers['2.1.7'];
  const samples = {
    FRONTENDS: 'frontends',
    BACKENDS: 'backends',
    CATALOGS: 'catalogs-three-columns',
    'FULL TABLES': 'full-tables',
  };
  Object.assign(samples, {
    'FULL COLUMNS': 'full-columns',
    INDEX: 'index-ann',
    'CREATE TABLE': 'create-table',
    PARTITIONS: 'partitions',
  });
  for (const [statement, file] of Object.entries(samples)) real.on(new RegExp(`^SHOW ${statement}`), dorisSample(`show-${file}`));
  const { data } = on('2.1.7');
  assert.deepEqual((await data('db_cluster.get_runtime_capabilities')).versions.backends, ['2.1.7']);
  assert.deepEqual(names(await data('db_catalog.list_catalogs')), ['hive', 'internal']);
  const { schema, basic, indexes } = await data('db_catalog.get_table_context', { table: 'test_table' });
  assert.deepEqual([schema.data.columns[1].data_type, schema.data.columns[2].extra], ['decimalv3(10,2)', 'REPLACE']);
  assert.deepEqual(
    [basic.data.properties.table_model, basic.data.properties.buckets, indexes.data.items[1].type],
    ['AGGREGATE', '5', 'ANN'],
  );
  const { partitions } = await data('db_catalog.get_table_size', { table: 'test_table', include_partitions: true });
  assert.deepEqual(
    partitions.slice(0, 3).map((partition) => partition.data_size_bytes),
    [0, 880, 878],
  );
});
