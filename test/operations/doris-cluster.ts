import { dorisFailure, recordsOf, startDoris } from '../servers/doris';
import { holds } from '../servers/doris/rights';
import { resolveTable } from '../servers/doris/tables';

const AUDIT_COLUMNS = `query_id varchar(48), time datetime(3), user varchar(128), catalog varchar(128), db varchar(128),
  state varchar(128),
  error_code int, query_time bigint, scan_bytes bigint, scan_rows bigint, return_rows bigint, stmt_type varchar(48), stmt text`;

/** Doris runs two hours ahead of UTC here, and of whoever runs the tests. */
const IN_ZONE = "SET time_zone = '+02:00'";

const AUDITED = [
  ['ana', 5, 'EOF', "SELECT * FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.email = 'ada@example.com'"],
  ['ana', 6, 'ERR', 'SELECT nope FROM orders'],
  [
    'etl',
    30,
    'OK',
    'INSERT INTO daily (day, revenue) WITH o AS (SELECT placed, total AS t FROM orders) SELECT placed, sum(t) FROM o GROUP BY 1',
  ],
  [
    'etl',
    3000,
    'OK',
    'INSERT OVERWRITE TABLE shop.report PARTITION (p1) WITH LABEL nightly SELECT d.revenue FROM internal.shop.daily d',
  ],
  ['etl', 40, 'ERR', 'INSERT INTO report SELECT name FROM customers'],
  ['etl', 50, 'OK', 'CREATE TABLE copied PROPERTIES ("replication_num" = "1") AS SELECT * EXCEPT (note) FROM orders'],
];

/** The stand-in cannot filter or aggregate, so a real MariaDB holds the audit log and the lineage store, and answers for them. */
export async function fillLogs(mariadb) {
  const rows = AUDITED.map(([user, minutes, state, text], n) => {
    const type = text.split(' ')[0];
    return `('q${n}', NOW() - INTERVAL ${minutes} MINUTE, '${user}', 'internal', 'shop', '${state}', 0, 100, 0, 10, 1,
      '${type}', '${text.replaceAll("'", "''")}')`;
  });
  await mariadb.admin(`${IN_ZONE}; CREATE TABLE audit_log (${AUDIT_COLUMNS}); INSERT INTO audit_log VALUES ${rows};
    INSERT INTO audit_log SELECT concat('n', seq), NOW(), 'bot', 'internal', 'shop', 'EOF', 0, 1, 0, 1, 1, 'SELECT',
      concat('SELECT ', seq, ' FROM orders_archive') FROM seq_1_to_2500;
    CREATE TABLE lineage (event_id text, event_time datetime, source_object text, target_object text, source_column text,
      target_column text);
    INSERT INTO lineage VALUES ('e1', NOW(), 'internal.shop.orders', 'internal.shop.daily', 'total', 'revenue'),
      ('e2', NOW(), 'internal.shop.daily', 'internal.shop.report', 'revenue', 'amount')`);
}

const SNAPSHOT = {
  committed_at: '2025-01-15',
  snapshot_id: '6834769222601914216',
  parent_id: '-1',
  manifest_list: 's3://inner/a',
  summary: '{"total-records":"9"}',
};

const LISTINGS = {
  'SHOW BROKER': [],
  'SHOW PROC "/current_queries"': [
    { QueryId: 'a-1', User: 'etl', Statement: 'SELECT * FROM s3("s3.secret_key" = "hunter22")' },
    { QueryId: 'a-2', User: 'ana', Statement: 'SELECT 1' },
  ],
  'SELECT QUERY_ID, QUERY_STATUS FROM information_schema.active_queries': [{ QUERY_ID: 'a-2', QUERY_STATUS: 'QUEUED' }],
  'SHOW FULL PROCESSLIST': [
    { Id: 7, Command: 'Query', Info: 'SELECT 1' },
    { Id: 8, Command: 'Sleep' },
  ],
  'SHOW WORKLOAD GROUPS': [{ Id: 1, Name: 'normal', max_concurrency: '1', running_query_num: '1', waiting_query_num: '3' }],
  'SHOW RESOURCES': [],
  'SHOW LOAD FROM \\w+( LIMIT 1)?': [
    { JobId: '11', Label: 'nightly', State: 'CANCELLED', CreateTime: '2025-01-02 00:00:00', ErrorMsg: 'too many filtered rows' },
  ],
  'SHOW STREAM LOAD FROM shop': [
    { Label: 'pushed', Table: 'customers', Status: 'Success', Message: 'OK', LoadedRows: '10', StartTime: '2025-01-03 00:00:00' },
  ],
  'SHOW ALL ROUTINE LOAD': [
    {
      ...{
        Id: '12',
        Name: 'from_kafka',
        DbName: 'default_cluster:shop',
        TableName: 'orders',
        State: 'PAUSED',
        Lag: '{"0":40,"1":2}',
      },
      ...{ CreateTime: '2025-01-01 00:00:00', ReasonOfStateChanged: 'bad row', CustomProperties: '{"sasl.password":"hunter22"}' },
    },
  ],
  'SHOW ALTER TABLE MATERIALIZED VIEW FROM shop': [
    { JobId: '5', TableName: 'orders', RollupIndexName: 'by_day', State: 'FINISHED' },
  ],
  'SHOW COLUMN STATS shop.orders': [
    { column_name: 'total', count: '500.0', ndv: '480.0', num_null: '50.0', min: '0.50', max: '499.50' },
  ],
  'SELECT COUNT\\(\\*\\) AS sample_rows, .* FROM shop.orders TABLESAMPLE\\(10 PERCENT\\) REPEATABLE 1': [
    { sample_rows: 50, filled_0: 45, distinct_0: 44 },
  ],
  'SHOW TABLE STATS \\S+': [{ row_count: '500', updated_rows: '0', enable_auto_analyze: 'true' }],
  'SHOW (GLOBAL FULL FUNCTIONS|FULL FUNCTIONS IN shop)': [
    {
      Signature: 'add_one(INT)',
      'Return Type': 'INT',
      'Function Type': 'Scalar',
      Properties: '{"object_file":"http://u:hunter22@repo/f.jar"}',
    },
  ],
  'SHOW ROLES': [{ Name: 'analyst', Users: "'ana'@'%', 'bo'@'%'" }],
  'SHOW CATALOG hive': [
    { Key: 'type', Value: 'hms' },
    { Key: 'hive.metastore.uris', Value: 'thrift://inner' },
    { Key: 's3.secret_key', Value: 'hunter22' },
  ],
  'EXPLAIN SELECT \\* FROM hive.lake.rides LIMIT 1': [{ 'Explain String': '  0:VICEBERG_SCAN_NODE(12)' }],
  'SELECT \\* FROM iceberg_meta\\("table"=\'hive.lake.rides\', "query_type"="snapshots"\\) .*': [SNAPSHOT],
  "SELECT CAST\\(doc\\['a'\\] AS STRING\\) AS document FROM shop.clicks WHERE .*": [
    { document: '{"b":1,"c":{"d":"hunter22"}}' },
    { document: '{"b":"x"}' },
  ],
  "SELECT VARIANT_TYPE\\(doc\\['a'\\]\\) AS document FROM shop.clicks WHERE .*": [
    { document: '{"b":"int","c.d":"string"}' },
    { document: '{"b":"string"}' },
  ],
};

const VIEW = {
  Name: 'order_counts',
  State: 'NORMAL',
  RefreshState: 'FAIL',
  SyncWithBaseTables: 0,
  QuerySql: 'SELECT count(id) FROM `internal`.`shop`.`orders`',
};
const OF_VIEW = { MvName: 'order_counts', MvDatabaseName: 'shop' };

const TABLES = {
  'mv_infos()': recordsOf([VIEW]),
  'tasks()': recordsOf([{ ...OF_VIEW, TaskId: '9', Status: 'FAILED', ErrorMsg: 'out of memory', CreateTime: '2025-01-01' }]),
  'jobs()': (_, call) =>
    recordsOf(
      call.includes('mv')
        ? [{ ...OF_VIEW, Id: '3', Status: 'RUNNING' }]
        : [{ Id: '13', Name: 'refill', Status: 'RUNNING', ExecuteSql: 'INSERT INTO shop.daily SELECT 1', FailedTaskCount: '2' }],
    ),
  'internal.information_schema.views': recordsOf([
    {
      TABLE_SCHEMA: 'shop',
      TABLE_NAME: 'big_orders',
      VIEW_DEFINITION: 'SELECT `internal`.`shop`.`orders`.`id` FROM `internal`.`shop`.`orders`',
    },
  ]),
  'internal.information_schema.file_cache_statistics': { columns: ['BE_ID', 'BE_IP', 'METRIC_NAME'], rows: [] },
  'internal.information_schema.role_mappings': recordsOf([
    {
      NAME: 'staff',
      INTEGRATION_NAME: 'company',
      RULES: `RULE (USING CEL 'has_group("hunter22")' GRANT ROLE analyst); RULE (USING CEL 'true' GRANT ROLE guest, analyst)`,
    },
  ]),
  'internal.shop.daily': { columns: ['day', 'revenue'], rows: [] },
  'internal.shop.report': { columns: ['amount'], rows: [] },
  'internal.shop.clicks': {
    columns: [['doc', 'JSON', `variant<'a.b':int,PROPERTIES("variant_sparse_hash_shard_count" = "8")>`]],
    rows: [],
  },
  'hive.lake.rides': {
    columns: ['city', 'day'],
    rows: [],
    partitions: ['day=1'],
    clauses: `PARTITION BY LIST (day) ()\nPROPERTIES ("table_type" = "ICEBERG")`,
  },
};

export async function startBusyDoris(mariadb, options) {
  const doris = await startDoris(options);
  for (const [statement, rows] of Object.entries(LISTINGS)) doris.on(new RegExp(`^${statement}$`, 's'), recordsOf(rows));
  for (const [name, content] of Object.entries(TABLES)) doris.table(name, content);
  doris.config = { authentication_type: 'ldap', ldap_default_roles: 'analyst,guest' };
  doris.on(/^(?:ADMIN )?SHOW FRONTEND CONFIG LIKE '(\w+)'$/, ([, Key]) =>
    recordsOf(Key in doris.config ? [{ Key, Value: doris.config[Key] }] : []),
  );
  doris.on(/^SELECT TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION FROM .* IN \((.*)\)$/s, ([, names]) =>
    recordsOf(
      [...names.matchAll(/'(\w+)'/g)].flatMap(([, TABLE_NAME]) =>
        (doris.tables.get(`internal.shop.${TABLE_NAME}`)?.columns ?? []).map((column, at) => ({
          TABLE_NAME,
          COLUMN_NAME: [column].flat()[0],
          ORDINAL_POSITION: at,
        })),
      ),
    ),
  );
  // No partition has a CREATE_TIME.
  doris.on(/FROM information_schema.partitions WHERE (CREATE|UPDATE)_TIME/, ([, time]) => {
    if (doris.scansFail) throw dorisFailure('(192.0.2.11)[INTERNAL_ERROR]scan failed');
    return recordsOf(time === 'CREATE' ? [] : [1, 2].map((day) => ({ bucket: `2025-01-0${day}`, value: day * 1000 })));
  });
  doris.on(/^SHOW COMPUTE GROUPS$/, (_, { user }) =>
    recordsOf(holds(doris, user, "USAGE ON COMPUTE GROUP '%'") ? [{ Name: 'reads', IsCurrent: 'TRUE', BackendNum: '3' }] : []),
  );
  if (doris.atLeast('3.1.0')) doris.table('hive.lake.rides$snapshots', recordsOf([SNAPSHOT]));
  doris.on(/^SELECT \* FROM (hive.lake.rides\$snapshots) /, ([, name], session) => resolveTable(doris, session, name));
  doris.on(/audit_log|shop\.lineage|^SELECT NOW/, async (_, session) => {
    const [, rows] = await mariadb.admin(`${IN_ZONE}; ${session.text.replace('internal.__internal_schema.', '')}`);
    return recordsOf(rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, written(value)]))));
  });
  doris.route(
    /^\/metrics$/,
    'doris_fe_query_total 12\ndoris_fe_query_total{user="a\\"b"} 5\ndoris_fe_rps NaN\ndoris_fe_other 1\n',
  );
  doris.route(
    /^\/metrics$/,
    '# TYPE x gauge\ndoris_be_memory_allocated_bytes 900\ndoris_be_memtable_bytes 5\n' +
      'doris_be_cache_usage{name="page"} 7\ndoris_be_tablet_base_max_compaction_score 250\n',
    'be',
  );
  return doris;
}

/** The driver reads a DATETIME as local time, and this writes it back unchanged. */
const written = (value) => (value instanceof Date ? value.toLocaleString('sv') : value);
