import { encode } from 'gpt-tokenizer';
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { running, SQL_ENGINES, startSqlServer } from '../servers/sql-servers';
import { createSlowShop } from './slow-shop';

const [EXPLAIN, PROFILE, DIAGNOSE, COMPARE, SLOW] = [
  'explain_query',
  'get_query_profile',
  'diagnose_query_performance',
  'compare_queries',
  'list_slow_queries',
].map((child) => `db_query.${child}`);

const OPTIONS = {
  postgres: { settings: { shared_preload_libraries: 'pg_stat_statements', work_mem: '1MB', autovacuum: 'off' } },
  mysql: { flags: ['--innodb-stats-auto-recalc=OFF'] },
  mariadb: { flags: ['--performance-schema=ON', '--sort-buffer-size=256K', '--innodb-stats-auto-recalc=OFF'] },
};

/** Each finding, a query that has it, and a twin that has no finding at all. */
const TWINS = [
  ['HIGH_SCAN_TO_RETURN_RATIO', 'SELECT * FROM sales s WHERE s.ticket = 77', 'SELECT * FROM sales s WHERE s.id = 77'],
  ['INDEX_DEFEATED', "SELECT * FROM sales WHERE lower(code) = '77'", "SELECT * FROM sales WHERE code = '77'"],
  ['INDEX_DEFEATED', 'SELECT * FROM sales WHERE id + 1 = 78', 'SELECT * FROM sales WHERE id = 78 - 1'],
  ['INDEX_DEFEATED', "SELECT * FROM sales WHERE id::text = '77'", "SELECT * FROM sales WHERE id = '77'", /postgres/],
  ['INDEX_DEFEATED', 'SELECT * FROM sales WHERE code = 77', "SELECT * FROM sales WHERE code = '77'", /mysql|mariadb/],
  ['PROFILE_SPILL_OBSERVED', 'SELECT * FROM sales ORDER BY note', 'SELECT * FROM sales ORDER BY note LIMIT 5'],
  [
    'PROFILE_SPILL_OBSERVED',
    'SELECT count(*) FROM sales a JOIN sales b ON a.note = b.note',
    'SELECT count(*) FROM buyers a JOIN buyers b ON a.name = b.name',
    /postgres|mysql/,
  ],
  [
    'NESTED_LOOP_RUNS_OFTEN',
    'SELECT (SELECT count(*) FROM shelves h WHERE h.id > b.id % 50) FROM buyers b',
    'SELECT count(*) FROM buyers b JOIN digits d ON d.d = b.region',
    /postgres|mysql/,
  ],
  [
    'NESTED_LOOP_RUNS_OFTEN',
    'SELECT count(*) FROM buyers b LEFT JOIN shelves h ON h.id > b.id',
    'SELECT count(*) FROM buyers b JOIN digits d ON d.d = b.region',
    /postgres|mariadb/,
  ],
  [
    'CROSS_JOIN_OBSERVED',
    'SELECT b.id, d.d FROM buyers b, digits d',
    'SELECT b.id, d.d FROM buyers b, digits d WHERE d.d = b.id',
  ],
  ['NO_PARTITION_PRUNING', 'SELECT count(*) FROM visits WHERE yr + 0 = 1', 'SELECT count(*) FROM visits WHERE yr = 1'],
];

for (const engine of SQL_ENGINES) {
  describe(`plans on ${engine}`, needs(engine), () => {
    const postgres = engine === 'postgres';
    let server, sluice, model;
    // On a busy machine any query can be slow to plan.
    const findings = async (child, sql) =>
      (await sluice.data(child, { sql })).findings.filter(({ code }) => !code.startsWith('PLANNING'));
    before(async () => {
      server = await startSqlServer(engine, { ...OPTIONS[engine], fixture: false });
      await createSlowShop(server);
      const connections = { default: { url: server.url, access: 'read' } };
      [sluice, model] = await Promise.all([serve({ connections }), serve({ connections, output: 'text' })]);
    });
    after(() => server.stop());

    for (const [code, slow, healthy, engines = /./] of TWINS) {
      if (!engines.test(engine)) continue;
      test(`${code}: ${slow}`, async () => {
        const found = await findings(PROFILE, slow);
        const finding = found.find((item) => item.code === code);
        assert.deepEqual(Object.keys(finding ?? {}), ['code', 'severity', 'node', 'evidence', 'fix'], JSON.stringify(found));
        assert.deepEqual(await findings(PROFILE, healthy), []);
        assert.deepEqual(await findings(EXPLAIN, healthy), []);
      });
    }

    test('sound queries of other shapes have no findings', async () => {
      const queries = [
        'SELECT * FROM buyers WHERE id IN (SELECT amount FROM sales)',
        'SELECT * FROM buyers b WHERE EXISTS (SELECT 1 FROM sales s WHERE s.buyer_id = b.id)',
        'SELECT * FROM sales s JOIN buyers b ON b.id = s.buyer_id WHERE b.id = 7',
        'SELECT count(*) FROM sales s, (SELECT max(d) AS m FROM digits) x WHERE s.amount > x.m',
        'SELECT count(*) FROM buyers a JOIN buyers b ON a.id < b.id AND b.id < 30',
        'SELECT * FROM sales ORDER BY id LIMIT 10',
        'SELECT count(*) FROM visits',
      ];
      for (const sql of queries) assert.deepEqual([await findings(EXPLAIN, sql), await findings(PROFILE, sql)], [[], []], sql);
    });

    test('the suggested index runs, and cures the query', async () => {
      for (const sql of [
        'SELECT * FROM sales s WHERE s.ticket = 77',
        ...(engine === 'mariadb' ? [] : ["SELECT * FROM sales s WHERE upper(s.note) = 'X'"]),
      ]) {
        const [estimated] = await findings(EXPLAIN, sql);
        const [{ fix }] = await findings(PROFILE, sql);
        assert.match(estimated.evidence, /estimated/);
        assert.equal(estimated.fix, fix);
        assert.match(fix, /^CREATE INDEX (\w+ )?ON sales \(/);
        await server.admin(fix);
        assert.deepEqual(await findings(PROFILE, sql), []);
      }
    });

    test('the suggested ANALYZE runs, and cures a bad estimate', async () => {
      const histogram = {
        postgres: 'ANALYZE stale',
        mysql: 'ANALYZE TABLE stale; ANALYZE TABLE stale UPDATE HISTOGRAM ON kind',
        mariadb: 'ANALYZE TABLE stale PERSISTENT FOR ALL',
      };
      await server.admin(
        `CREATE TABLE stale AS SELECT id, id AS kind FROM sales WHERE id < 20000; ${histogram[engine]};
          UPDATE stale SET kind = 7`,
      );
      const sql = 'SELECT count(*) FROM stale WHERE kind = 7';
      const [{ code, fix, evidence }] = await findings(PROFILE, sql);
      assert.deepEqual([code, fix], ['BAD_ESTIMATE', `${histogram[engine]};`]);
      assert.match(evidence, /gave 20,000/);
      await server.admin(fix);
      assert.deepEqual(await findings(PROFILE, sql), []);
    });

    test('a plan is never run, and a profile obeys the guard and the time limit', async () => {
      const endless =
        'SELECT sum(a.id + b.id + c.id) AS endless FROM shelves a, buyers b, shelves c WHERE sqrt(a.id + b.id + c.id) >= ' +
        (postgres
          ? "length(pg_catalog.repeat('x', 9000 + a.id + b.id + c.id)) * 0"
          : "length(sha2(repeat('x', 9000 + a.id + b.id + c.id), 256)) * 0");
      const plan = await sluice.data(EXPLAIN, { sql: endless });
      assert.deepEqual([plan.measured, plan.nodes.some((node) => 'actual_rows' in node || 'own_ms' in node)], [false, false]);
      assert.match(await model.text(EXPLAIN, { sql: endless }), /^# \w+ plan, not run: all figures are estimates/);
      assert.equal((await sluice.error(PROFILE, { sql: endless, timeout_ms: 200 })).reason_code, 'QUERY_TIMEOUT');
      const { data, warnings } = await sluice.envelope(DIAGNOSE, { sql: endless, timeout_ms: 200 });
      assert.deepEqual([data.steps.profile.status, data.measured, warnings.length], ['unavailable', false, 1]);
      assert.equal((await sluice.data(COMPARE, { sql: endless, other_sql: endless, timeout_ms: 200 })).same_result, null);
      await eventually(async () => (await running(server, 'endless')) === 0);
      for (const [child, args] of [[PROFILE], [DIAGNOSE], [COMPARE, { sql: 'SELECT 1', other_sql: 'DELETE FROM sales' }]]) {
        assert.equal((await sluice.error(child, args ?? { sql: 'DELETE FROM sales' })).reason_code, 'QUERY_READ_ONLY_VIOLATION');
      }
      assert.match((await sluice.error(PROFILE, { query_id: 'abc' })).message, /keeps no profiles/);
      assert.match((await sluice.error(PROFILE, {})).message, /either sql or query_id/);
    });

    test('odd statements have plans too', async () => {
      for (const sql of [
        'SELECT 1',
        'SELECT * FROM sales WHERE 1 = 0',
        "SELECT * FROM buyers WHERE name = 'it''s (\n-> x'",
        `SELECT * FROM buyers WHERE name = 'a "b'`,
        'SELECT max(id) FROM sales',
        'SELECT 1 UNION SELECT 2',
      ]) {
        for (const [child, level] of [[EXPLAIN], [EXPLAIN, 'verbose'], [PROFILE]]) {
          const { nodes, partial } = await sluice.data(child, { sql, level });
          assert.deepEqual(
            [nodes.length > 0, partial, nodes.some(({ operator }) => /^(x|undefined)/.test(operator))],
            [true, false, false],
            sql,
          );
        }
      }
      const { nodes } = await sluice.data(PROFILE, { sql: 'SELECT * FROM buyers WHERE region = %(n)s', parameters: { n: 3 } });
      assert.ok(nodes.some((node) => node.actual_rows === 200));
    });

    test('the digest of a six-way join is short, and the whole plan is there on request', async () => {
      const sql = `SELECT b.region, count(*) FROM sales s JOIN buyers b ON b.id = s.buyer_id JOIN digits d ON d.d = b.region
        JOIN shelves h ON h.id = s.amount JOIN sales r ON r.id = s.id + 1 JOIN buyers c ON c.id = r.buyer_id
        WHERE s.id < 900 AND c.name LIKE 'buyer 1%' GROUP BY b.region ORDER BY 2 DESC LIMIT 10`;
      const { plan_text } = await sluice.data(EXPLAIN, { sql });
      const [plan, profile] = [await model.text(EXPLAIN, { sql }), await model.text(PROFILE, { sql })];
      assert.ok(encode(plan).length <= 490 && encode(profile).length <= 490, `${plan}\n${profile}`);
      assert.ok((await model.text(EXPLAIN, { sql, include_plan: true })).includes(plan_text.split('\n').at(-2)));
    });

    test('a diagnosis names the tables, their sizes and their indexes', async () => {
      const data = await sluice.data(DIAGNOSE, { sql: 'SELECT * FROM sales WHERE amount = 5', include_cluster_context: true });
      const [{ name, estimated_rows, indexes }] = data.tables;
      assert.deepEqual([name, estimated_rows > 30_000, indexes.includes('(code)')], ['sales', true, true]);
      assert.match(data.recommendations[0].recommendation, /ON sales \(amount\)/);
      assert.equal(data.steps.index_trials.status, postgres ? 'unavailable' : 'skipped');
      assert.ok(Object.values(data.cluster_context).some((figure) => Number(figure) >= 1));
    });

    test('same_result counts every row, in any order, with duplicates and NULLs', async () => {
      const cases = [
        ['SELECT id, note FROM sales ORDER BY id', 'SELECT id AS n, note FROM sales ORDER BY note DESC', true],
        ['SELECT id FROM sales', 'SELECT CASE WHEN id = 59999 THEN 0 ELSE id END FROM sales', false],
        ['SELECT region FROM buyers', 'SELECT DISTINCT region FROM buyers', false],
        ['SELECT 1 UNION ALL SELECT 1 UNION ALL SELECT 2', 'SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 2', false],
        ['SELECT nullif(d, 3) FROM digits', 'SELECT CASE WHEN d <> 3 THEN d END FROM digits', true],
        ["SELECT nullif('a', 'a')", "SELECT ''", false],
        ["SELECT nullif('a', 'a')", "SELECT 'null'", false],
        ["SELECT 'a', 'bc'", "SELECT 'ab', 'c'", false],
        ["SELECT 'a'", "SELECT 'A'", false],
        ['SELECT 1', "SELECT '1'", false],
        ['SELECT 10, 1.50', 'SELECT 10.00, 1.5', true],
        ["SELECT concat(repeat('x', 9000), 'a')", "SELECT concat(repeat('x', 9000), 'b')", false],
        ['SELECT 1 FROM digits WHERE d < 0', 'SELECT 1, 2 FROM digits WHERE d < 0', false],
      ];
      for (const [sql, other_sql, same] of cases) {
        assert.equal((await sluice.data(COMPARE, { sql, other_sql })).same_result, same, `${sql} | ${other_sql}`);
      }
      const text = await model.text(COMPARE, {
        sql: 'SELECT name FROM buyers WHERE id + 0 = 5',
        other_sql: 'SELECT name FROM buyers WHERE id = 5',
      });
      assert.match(
        text,
        /^# same_result: true.*\n# Time of one run: sql [\d.]+ m?s, other_sql [\d.]+ m?s\n(changed|removed|added) /,
      );
      assert.doesNotMatch(text, /buyer 5/);
    });

    if (postgres) {
      test('a result past the limits is never called the same', async () => {
        const sql = "SELECT repeat('x', 1000000) FROM shelves WHERE id < 70";
        const { same_result, reason } = await sluice.data(COMPARE, { sql, other_sql: sql });
        assert.deepEqual([same_result, /64 MiB/.test(reason)], [null, true]);
      });

      test('another connection must be granted too', async () => {
        const connections = {
          a: { url: server.url, access: 'read' },
          b: { url: 'sample:', access: 'none' },
          c: { url: server.url, access: 'read' },
        };
        const several = await serve({ connections });
        const call = (other_connection) => [
          COMPARE,
          { sql: 'SELECT 1', other_sql: 'SELECT 1', other_connection },
          { connection: 'a' },
        ];
        assert.equal((await several.data(...call('c'))).same_result, true);
        assert.match((await several.error(...call('b'))).reason_code, /^CONNECTION_/);
      });

      test('planning that outweighs the run', async () => {
        await server.admin('CREATE FUNCTION pondered() RETURNS int IMMUTABLE LANGUAGE sql AS $$ SELECT 5 FROM pg_sleep(0.5) $$');
        const { findings } = await sluice.data(PROFILE, { sql: 'SELECT * FROM buyers WHERE id = pondered()' });
        assert.deepEqual(
          findings.map(({ code }) => code),
          ['PLANNING_OUTWEIGHS_RUN'],
        );
      });

      test('own times add up under loops, workers, CTEs and init plans', async () => {
        await server.admin(
          'ALTER DATABASE shop SET parallel_setup_cost = 0; ALTER DATABASE shop SET min_parallel_table_scan_size = 0',
        );
        const fresh = await serve({ url: server.url });
        const { nodes } = await fresh.data(PROFILE, {
          sql: `WITH c AS MATERIALIZED (SELECT count(*) AS n FROM generate_series(1, 200000))
            SELECT (SELECT count(*) FROM sales WHERE note LIKE '%7%'), (SELECT max(id) FROM shelves WHERE id > d)
            FROM c, c e, digits`,
        });
        assert.match(nodes.map(({ operator, link }) => operator + link).join(), /CTE c.*InitPlan.*Gather.*SubPlan/);
        const own = nodes.reduce((total, node) => total + node.own_ms, 0);
        assert.ok(Math.abs(own - nodes[0].total_ms) < nodes[0].total_ms * 0.05, JSON.stringify(nodes));
      });
    }

    test('slow queries come from counters, and say so', async () => {
      if (postgres) {
        const { callable, reason_code, remedy } = await sluice.availability(SLOW);
        assert.deepEqual(
          [callable, reason_code, remedy],
          [false, 'EXTENSION_NOT_INSTALLED', 'CREATE EXTENSION pg_stat_statements;'],
        );
        await server.admin(remedy);
        await server.admin("CREATE ROLE clerk PASSWORD 'hunter22'; COMMENT ON TABLE digits IS 'ann@example.com'");
      }
      await server.admin(`SELECT ${postgres ? 'pg_sleep' : 'sleep'}(0.3) AS napping`);
      const { items, window_applied, note } = await sluice.data(SLOW, { min_duration_ms: 290, limit: 1000 });
      assert.ok(items.every(({ duration_ms }, index) => duration_ms >= (items[index + 1]?.duration_ms ?? 290)));
      assert.equal(items.find(({ sql }) => sql.includes('napping')).calls, 1);
      assert.deepEqual([window_applied, /no time window/.test(note)], [false, true]);
      const { data, warnings } = await sluice.envelope(SLOW, { min_duration_ms: 0, limit: 1000, window_minutes: 5 });
      assert.match(warnings[0], /cannot be cut to window_minutes/);
      assert.doesNotMatch(JSON.stringify(data), /hunter22|ann@example/);
      if (postgres) return;
      await server.admin("UPDATE performance_schema.setup_consumers SET enabled = 'NO' WHERE name = 'statements_digest'");
      const off = await (await serve({ url: server.url })).availability(SLOW);
      assert.deepEqual(
        [off.callable, off.reason_code, /^UPDATE performance_schema/.test(off.remedy)],
        [false, 'SERVER_SETTING_OFF', true],
      );
    });
  });
}
