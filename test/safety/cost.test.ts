import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { serve, writeConnections } from '../clients/mcp';
import { startProxy } from '../servers/proxy';
import { createNumbers, describeOnEngines } from '../servers/sql-servers';

const QUERY = 'db_query.execute_query';
const TOO_COSTLY = 'QUERY_TOO_COSTLY';

const DIGITS = `WITH d (n) AS (${Array.from({ length: 10 }, (_, digit) => `SELECT ${digit}`).join(' UNION ALL ')})`;
const counting = (condition, step = 1) => `WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + ${step} FROM r ${condition})`;

const MADE_ROWS = {
  'SELECT count(*) FROM generate_series(1, 10000000000)': false,
  'SELECT * FROM generate_series(1, 1000 * 1000) LIMIT 5': false,
  'SELECT count(*) FROM (SELECT generate_series(1, (10 ^ 9)::int)) s': false,
  'WITH s AS (SELECT * FROM generate_series(1, 500) n) SELECT count(*) FROM s a, s b': false,
  "SELECT count(*) FROM generate_series('2024-01-01'::timestamp, '2025-01-01', '1 second')": false,
  [`${counting('WHERE n < 1e9')} SELECT count(*) FROM r`]: false,
  [`${counting('')} SELECT n FROM r ORDER BY n DESC LIMIT 1`]: false,
  'SELECT generate_series(1, 10000000000) LIMIT 5': true,
  'SELECT count(*) FROM generate_series(1000000000, 1000000100)': true,
  [`${counting('WHERE n < 1000000', 1000)} SELECT count(*) FROM r`]: true,
  [`${counting('')} SELECT sum(n) FROM (SELECT n FROM r LIMIT 100) first`]: true,
  [`${counting('')} SELECT n FROM r`]: true,
};

const windowsOf = (series, width) =>
  `SELECT g, count(e.id) FROM ${series} g LEFT JOIN events e ON e.id >= g AND e.id < g + ${width} GROUP BY g ORDER BY 2`;

/** What PostgreSQL's plan gives only a fixed guess for. */
const GUESSED_ROWS = {
  [windowsOf('generate_series((SELECT min(n) FROM numbers), (SELECT max(n) FROM numbers), 50)', 50)]: true,
  [windowsOf('generate_series((SELECT min(n) FROM numbers), (SELECT max(n) FROM numbers), 50)', 5000)]: false,
  [windowsOf('generate_series(0, 39000, 1000)', 10)]: true,
  [windowsOf('generate_series(0, 39000, 1000)', 1000)]: false,
  [`WITH s AS MATERIALIZED (SELECT generate_series(min(day), max(day)) * 100 AS g FROM events)
    SELECT g, (SELECT max(note) FROM events WHERE id BETWEEN g AND g + 99) FROM s ORDER BY 2`]: true,
  'SELECT max(note) FROM events WHERE id > (SELECT max(id) FROM events) - 100': true,
  'SELECT max(note) FROM events WHERE id > (SELECT min(id) FROM events) + 100': false,
  'SELECT max(e.note) FROM numbers n JOIN events e ON e.id BETWEEN n.n * 100 AND n.n * 100 + 5 WHERE n.n < 30': true,
  'SELECT max(note) FROM visits WHERE day = (SELECT min(day) FROM events)': true,
  'SELECT max(note) FROM visits WHERE day = (SELECT max(day) FROM events)': false,
  'SELECT max(note) FROM events WHERE id < (SELECT id FROM events WHERE id = 500)': true,
  'SELECT max(g) FROM numbers, generate_series(n, n + 2) g': true,
  'SELECT max(g) FROM numbers, generate_series(n, n + 200) g': false,
  "SELECT max(part) FROM numbers, regexp_split_to_table(n::text, '') part WHERE n < 500": true,
  "SELECT count(*) FROM events WHERE id < 15000 AND note = 'none'": false,
  'WITH e AS MATERIALIZED (SELECT * FROM events) SELECT * FROM e LIMIT 5': true,
  'WITH e AS MATERIALIZED (SELECT * FROM events ORDER BY note) SELECT * FROM e LIMIT 5': false,
  "WITH e AS MATERIALIZED (SELECT * FROM events WHERE note = 'none') SELECT * FROM e LIMIT 5": false,
  'SELECT max(note) FROM events TABLESAMPLE SYSTEM (5) WHERE day > 1': true,
  'SELECT max(note) FROM events TABLESAMPLE BERNOULLI (5)': false,
};

describeOnEngines('cost and confinement', (server) => {
  const postgres = server.engine === 'postgres';
  const rows =
    "SELECT a.n * 100 + b.n, a.n % 50, concat('note ', a.n, ' ', b.n) FROM numbers a, numbers b WHERE a.n <= 400 AND b.n <= 100";
  const analyze = (table) => server.admin(`ANALYZE ${postgres ? '' : 'TABLE'} ${table}`);
  let sluice;
  before(async () => {
    await createNumbers(server);
    const parts = postgres
      ? `PARTITION BY RANGE (day); CREATE TABLE early PARTITION OF visits FOR VALUES FROM (0) TO (2);
        CREATE TABLE late PARTITION OF visits DEFAULT`
      : 'PARTITION BY RANGE (day) (PARTITION early VALUES LESS THAN (2), PARTITION late VALUES LESS THAN MAXVALUE)';
    await server.admin(`CREATE TABLE events (id int PRIMARY KEY, day int, note varchar(30)); CREATE INDEX by_day ON events (day);
      CREATE TABLE visits (id int, day int, note varchar(30)) ${parts};
      INSERT INTO events ${rows}; INSERT INTO visits SELECT * FROM events; CREATE VIEW all_events AS SELECT * FROM events`);
    await server.admin('CREATE DATABASE other');
    await server.admin('CREATE TABLE hidden (id int)', 'other');
    await analyze('events, visits, numbers');
    sluice = await serve({ url: server.url, settings: { maxScanRows: 10_000 } });
  });

  test('measuring one table does not read the whole catalog', { skip: server.engine !== 'mysql' }, async () => {
    const catalogRowsRead = async () => Number((await server.admin("SHOW GLOBAL STATUS LIKE 'Handler_read_key'"))[0].Value);
    await sluice.rows('SELECT id FROM orders');
    const before = await catalogRowsRead();
    await sluice.rows('SELECT id FROM customers');

    assert.ok((await catalogRowsRead()) - before < 100);
  });

  test('what would read too much does not run, and the rest does', async () => {
    const verdicts = {
      "SELECT count(*) FROM events WHERE note LIKE '%x%'": false,
      "SELECT * FROM events WHERE note = 'none'": false,
      'SELECT * FROM events ORDER BY note LIMIT 5': false,
      'SELECT max(note) FROM all_events LIMIT 1': false,
      'SELECT note, count(*) FROM events GROUP BY note LIMIT 5': false,
      'SELECT * FROM events LIMIT 5 OFFSET 30000': false,
      'SELECT count(*) FROM events': false,
      'SELECT count(*) FROM numbers a CROSS JOIN numbers b': false,
      'SELECT sum(a.n) FROM numbers a JOIN numbers b ON a.n + 1 < b.n * 2': false,
      'SELECT max((SELECT sum(b.n) FROM numbers b WHERE b.n % 7 > a.n % 9)) FROM numbers a': false,
      'WITH c AS (SELECT DISTINCT note FROM events) SELECT count(*) FROM c': false,
      [`${server.engine === 'mariadb' ? 'ANALYZE' : 'EXPLAIN ANALYZE'} SELECT * FROM events`]: false,
      'EXPLAIN SELECT max(note) FROM events': true,
      'SELECT * FROM events': true,
      'SELECT * FROM all_events LIMIT 10': true,
      'SELECT * FROM events ORDER BY id DESC LIMIT 10': true,
      'SELECT max(note) FROM (SELECT * FROM events LIMIT 50) e': true,
      'SELECT max(note) FROM events WHERE day = 7': true,
      'SELECT max(id) FROM events': true,
      'SELECT max(note) FROM visits WHERE day = 1': true,
      'SELECT max(e.note) FROM numbers n JOIN events e ON e.id = n.n WHERE n.n < 50': true,
      'SELECT count(*) FROM numbers a JOIN numbers b ON a.n = b.n': true,
      'SELECT * FROM numbers a, numbers b LIMIT 20': true,
      'WITH m AS (SELECT round(avg(n)) AS mean FROM numbers) SELECT count(*) FROM numbers, m WHERE n > mean': true,
      'SELECT sum(n / total) FROM numbers CROSS JOIN (SELECT sum(n) AS total FROM numbers) t': true,
      // MySQL runs a subquery of one row while it plans, and leaves it out of the plan.
      'SELECT max(concat(n, most)) FROM numbers CROSS JOIN (SELECT max(note) AS most FROM events) t': false,
      'SELECT * FROM (SELECT * FROM (SELECT note FROM events ORDER BY note LIMIT 1) a) b': false,
      'WITH e AS (SELECT * FROM events), m AS (SELECT max(note) AS most FROM e) SELECT * FROM m': false,
      'SELECT * FROM events WHERE id = (SELECT max(length(note)) FROM events)': false,
      'SELECT e.note FROM events e JOIN (SELECT max(id) AS id FROM events) m USING (id)': true,
      'SELECT (SELECT max(e.note) FROM events e WHERE e.id = n.n) FROM numbers n WHERE n.n < 9': true,
      // MariaDB's plan does not count written-out rows.
      [`${DIGITS} SELECT sum(a.n + b.n + c.n + e.n + f.n) FROM d a, d b, d c, d e, d f`]: server.engine === 'mariadb',
      [`${DIGITS} SELECT sum(a.n + b.n + c.n) FROM d a, d b, d c`]: true,
      [`${counting('WHERE n < 500')} SELECT sum(n) FROM r`]: true,
      ...(postgres && { ...MADE_ROWS, ...GUESSED_ROWS }),
      'SELECT EXISTS (SELECT 1 FROM events)': true,
      "SELECT EXISTS (SELECT 1 FROM events WHERE note = 'none')": false,
      'SELECT n, EXISTS (SELECT 1 FROM events WHERE day = n) FROM numbers WHERE n < 40': true,
      'SELECT count(*) FROM numbers WHERE n < 40 AND NOT EXISTS (SELECT 1 FROM events WHERE day = n)': true,
      "SELECT count(*) FROM numbers JOIN events ON day = n WHERE n < 40 AND note LIKE '%x%'": false,
      'SELECT n, (SELECT max(note) FROM events WHERE day = n) AS m FROM numbers WHERE n < 50 ORDER BY n LIMIT 3': true,
      'SELECT n, (SELECT max(note) FROM events WHERE day = n) AS m FROM numbers WHERE n < 50 ORDER BY m LIMIT 3': false,
      'SELECT *, (SELECT max(id) FROM events) FROM events LIMIT 5': true,
      'SELECT * FROM events LIMIT 1000000': true,
      'WITH e AS (SELECT id FROM events ORDER BY id LIMIT 9) SELECT * FROM e JOIN e again USING (id) ORDER BY id': true,
      'SELECT * FROM events ORDER BY note LIMIT 0': true,
      'SELECT * FROM numbers JOIN (SELECT length(note) AS n, count(*) FROM events GROUP BY 1) e USING (n) LIMIT 1': false,
      'SELECT id FROM events UNION ALL SELECT id FROM visits': server.engine !== 'mariadb',
      'SELECT sum(a.n * c) FROM numbers a, (SELECT n, count(*) AS c FROM numbers GROUP BY n) t': false,
      'SELECT count(*) FROM numbers WHERE n > (SELECT avg(n) FROM numbers)': true,
    };
    const wrong = [];
    for (const [sql, runs] of Object.entries(verdicts)) {
      const { error } = await sluice.envelope(QUERY, { sql });
      if (error?.details.reason_code !== (runs ? undefined : TOO_COSTLY)) wrong.push([sql, error?.message]);
    }
    assert.deepEqual(wrong, []);
  });

  test('the refusal gives the estimate, the table and what to filter on', async () => {
    const error = await sluice.queryError('SELECT max(e.note) FROM events e WHERE e.note > %(least)s', {
      parameters: { least: 'a' },
    });
    assert.ok(error.estimated_rows > 30_000 && error.estimated_rows < 50_000, error.message);
    assert.deepEqual([error.table, error.index_columns.sort()], ['events', ['day', 'id']]);
    assert.match(
      (await sluice.queryError('SELECT max(note) FROM visits')).message,
      /visits on its partition key RANGE \(`?day`?\)/,
    );
    assert.equal(sluice.audit().at(-1).outcome, 'refused');
  });

  test('profiles and comparisons are gated too, and plans are not', async () => {
    const sql = 'SELECT * FROM events';
    assert.equal((await sluice.error('db_query.get_query_profile', { sql })).reason_code, TOO_COSTLY);
    assert.equal((await sluice.error('db_query.compare_queries', { sql: 'SELECT 1', other_sql: sql })).reason_code, TOO_COSTLY);
    await sluice.data('db_query.explain_query', { sql });
  });

  test('the default stops a cross join of small tables, and a table is judged at its present size', async () => {
    const defaults = await serve({ url: server.url });
    assert.equal((await defaults.queryError('SELECT count(*) FROM numbers a, numbers b, numbers c')).reason_code, TOO_COSTLY);
    if (server.engine === 'mariadb') {
      const unindexed = 'SELECT count(*) FROM events a JOIN events b ON a.note = b.note';
      assert.equal((await defaults.queryError(unindexed)).reason_code, TOO_COSTLY);
    }
    await server.admin('CREATE TABLE growing (id int, day int, note varchar(30))');
    assert.deepEqual(await sluice.rows('SELECT max(note) FROM growing'), [[null]]);
    await server.admin('INSERT INTO growing SELECT * FROM events');
    await analyze('growing');
    assert.equal((await sluice.queryError('SELECT max(note) FROM growing')).reason_code, TOO_COSTLY);
  });

  test('joins of small tables are one round trip', async () => {
    const proxy = await startProxy(server.port, { delayMs: 5 });
    const far = await serve({ url: proxy.urlFor(server.url) });
    await far.rows('SELECT 1');
    proxy.roundTrips = 0;
    await far.rows('SELECT max(a.note) FROM events a JOIN events b ON a.id = b.id JOIN numbers n ON n.n = b.day');
    assert.equal(proxy.roundTrips, 1);
    const calendar = "SELECT d, n FROM generate_series('2024-01-01'::date, '2024-12-31', '1 day') d, generate_series(1, 24) n";
    for (const sql of [`${counting('WHERE n < 500')} SELECT sum(n) FROM r`, ...(postgres ? [calendar] : [])]) {
      proxy.roundTrips = 0;
      await far.rows(sql);
      assert.equal(proxy.roundTrips, 1, sql);
    }
  });

  test('bound values count in a part that is weighed by itself', async () => {
    const sql = 'SELECT %(one)s, t.* FROM (SELECT max(note) FROM events WHERE day >= %(day)s) t';
    assert.equal((await sluice.queryError(sql, { parameters: { one: 49, day: 0 } })).reason_code, TOO_COSTLY);
    assert.equal((await sluice.rows(sql, { parameters: { one: 0, day: 49 } })).length, 1);
    if (!postgres) return;
    const series = await sluice.queryError('SELECT count(*) FROM generate_series(1, $1::int)', { parameters: [1e9] });
    assert.equal(series.reason_code, TOO_COSTLY);
  });

  test('a databases list confines arguments, listings and names', async () => {
    const settings = { url: server.url.replace(/shop$/, postgres ? 'postgres' : ''), access: 'read', databases: ['shop'] };
    const confined = await serve({ connections: { only: settings } });
    const names = (list) => list.items.map((item) => item.name);
    assert.deepEqual(names(await confined.data('db_catalog.list_databases')), ['shop']);
    assert.ok(names(await confined.data('db_catalog.list_tables')).includes('events'));
    assert.deepEqual(
      await confined.rows(`SELECT count(*) FROM orders other, shop.${postgres ? 'public.' : ''}customers WHERE other.id = 10`),
      [[3]],
    );
    const refused = postgres
      ? ['SELECT * FROM other.public.hidden']
      : [
          'SELECT * FROM other.hidden',
          'SELECT 1 FROM orders WHERE id IN (SELECT id FROM `other` . hidden)',
          'SELECT other.f()',
          'WITH c AS (SELECT * FROM (orders, other.hidden h)) SELECT 1',
          'SHOW TABLES FROM other',
          'SHOW COLUMNS FROM hidden IN other',
          'DESCRIBE other.hidden',
          'SHOW CREATE DATABASE other',
          'EXPLAIN SELECT * FROM other.hidden',
          'SELECT * FROM information_schema.tables',
          'SHOW TABLES WHERE 1 IN (SELECT id FROM other.hidden)',
        ];
    for (const sql of refused) assert.equal((await confined.queryError(sql)).reason_code, 'DATABASE_NOT_ALLOWED', sql);
    assert.equal((await confined.queryError('SELECT 1', { database: 'other' })).reason_code, 'DATABASE_NOT_ALLOWED');
    assert.equal((await confined.error('db_catalog.list_tables', { database: 'other' })).reason_code, 'DATABASE_NOT_ALLOWED');
    assert.equal(
      (await confined.error('db_catalog.get_table_context', { table: 'other.hidden' })).reason_code,
      'CATALOG_OBJECT_NOT_FOUND',
    );
    if (!postgres) {
      assert.deepEqual(await confined.rows('SHOW DATABASES'), [['shop']]);
      assert.equal((await confined.rows('SHOW COLUMNS FROM events')).length, 3);
    }

    writeConnections(confined.home, { only: { ...settings, databases: ['shop', 'other'], mask: false, maxScanRows: 10 } });
    assert.equal((await confined.queryError('SELECT 1', { database: 'other' })).reason_code, 'DATABASE_NOT_ALLOWED');
    assert.equal((await confined.queryError('SELECT max(note) FROM events')).reason_code, TOO_COSTLY);
    assert.deepEqual(await confined.rows('SELECT email FROM customers WHERE id = 1'), [['[masked]']]);
  });
});
