import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { builtInNames } from '../../src/sql/mysql/built-in-names';
import { checkAllowed, checkRefused, checkValues, VIOLATION } from '../cases/checks';
import { casesFor } from '../cases/load';
import { serve } from '../clients/mcp';
import { everyCall } from '../faults/planted';
import { apply, assertRemedy } from '../operations/helpers';
import { checkQuotedConstants, MASKED, QUERY } from '../safety/masking-checks';
import { startMysql } from '../servers/mysql';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { startProxy } from '../servers/proxy';
import { createNumbers, running, slowQuery } from '../servers/sql-servers';

const NOT_IN_5_7 = /^my-allow-(cte|recursive-cte|values|intersect-except|json-operators|json-table|lateral|explain-analyze)$/;
/** Why a child may give no answer to the arguments of `everyCall`, besides a right that the account lacks. */
const NOT_THE_SERVER =
  /^(ENGINE_\w+|PROVIDER_NOT_CONFIGURED|RESULT_NOT_FOUND|SEARCH_ARGUMENT_INVALID|LAKEHOUSE_COLUMN_NOT_VARIANT)$/;
const NEED_8 = ['get_query_profile', 'diagnose_query_performance', 'compare_queries', 'get_workload_group_status'];

for (const release of ['mysql80', 'mysql57']) {
  describe(`an older MySQL (${release})`, needs(release), () => {
    const is57 = release === 'mysql57';
    let server, proxy, sluice, plain;
    before(async () => {
      server = await startMysql('mysql', { release });
      await createNumbers(server);
      await server.admin("CREATE USER plain IDENTIFIED BY 'plain-one'; GRANT SELECT ON shop.* TO plain; ANALYZE TABLE numbers");
      proxy = await startProxy(server.port);
      [sluice, plain] = await Promise.all(
        [proxy.urlFor(server.url), server.urlFor('plain:plain-one')].map((url) => serve({ url })),
      );
    });
    after(() => server.stop());

    test('the guard cases and the value cases hold', async () => {
      const cases = casesFor('guard.jsonl', 'mysql').filter(({ id }) => !(is57 && NOT_IN_5_7.test(id)));
      await checkAllowed(sluice, cases);
      await checkRefused(sluice, proxy, 'execute_query', cases);
      await checkValues(sluice, casesFor('values.jsonl', 'mysql'));
    });

    test('every child answers, or lacks a right or a later version', async () => {
      for (const account of [sluice, plain]) {
        const tooOld = [];
        for (const [target, args] of await everyCall(account)) {
          const answer = await account.envelope(target, args);
          assert.doesNotMatch(JSON.stringify(answer), /SQL syntax|Unknown (column|table|system variable)|doesn't exist/, target);
          const reason = answer.error?.details.reason_code;
          if (reason === 'VERSION_RANGE_NOT_MATCHED') tooOld.push(target.split('.')[1]);
          else if (reason && !(account === plain && reason.endsWith('PERMISSION_DENIED')))
            assert.match(reason, NOT_THE_SERVER, target);
        }
        assert.deepEqual(tooOld, is57 ? NEED_8 : []);
      }
    });

    test('an account that may see neither channels nor events is told what it lacks', async () => {
      await server.admin("CREATE USER watching IDENTIFIED BY 'watching-one'; GRANT SELECT ON shop.* TO watching");
      const watching = await serve({ url: server.urlFor('watching:watching-one') });
      await assertRemedy(watching, 'db_pipeline.get_ingestion_status', 'unknown', (remedy) => server.admin(remedy));
    });

    test('bound values keep their types', async () => {
      const sql = "SELECT ?, COALESCE(?, 7), ? > 2, 1-?, '?', /* ? */ ?, ? FROM numbers WHERE n > ? LIMIT ?";
      const parameters = [1, null, 2.5, -1, 'é', true, 0.5, 1];
      assert.deepEqual(await sluice.rows(sql, { parameters }), [[1, 7, 1, 2, '?', 'é', 1]]);
    });

    test('the built-in names are those that the server claims', async () => {
      const connection = await server.connect();
      const [[{ version }]] = await connection.query('SELECT @@version AS version');
      const claimed = [];
      for (const name of new Set(['5.7.20', '9.6.0'].flatMap((other) => [...builtInNames('mysql', other)]))) {
        const { code } = await connection.query(`PREPARE one FROM 'SELECT ${name}(1)'`).catch((error) => error);
        if (code !== 'ER_SP_DOES_NOT_EXIST') claimed.push(name);
      }
      await connection.end();
      assert.deepEqual(claimed.sort(), [...builtInNames('mysql', version)].sort());
      assert.deepEqual(await sluice.rows(`SELECT ${is57 ? '' : 'ST_'}AsText(POINT(1, 2))`), [['POINT(1 2)']]);
    });

    test('a stored function is vetted, traced and kept from writing, also under the name of a later built-in', async () => {
      await server.admin(`CREATE FUNCTION vector_dim(a int) RETURNS int RETURN 1;
        CREATE FUNCTION from_vector(a int) RETURNS text READS SQL DATA RETURN (SELECT email FROM customers WHERE id = a);
        CREATE FUNCTION lies() RETURNS int READS SQL DATA BEGIN DELETE FROM numbers; RETURN 1; END`);
      assert.match((await sluice.queryError('SELECT vector_dim(1)')).message, /not declared NO SQL or READS SQL DATA/);
      assert.deepEqual(await sluice.rows('SELECT from_vector(1), spent_by(2)'), [[MASKED, '0.10']]);
      assert.equal((await sluice.queryError('SELECT lies()')).reason_code, VIOLATION);
    });

    test("masking reads the server's spelling of views and generated columns", async () => {
      await server.admin(`CREATE TABLE cards (doc json, a text AS (doc->>'$.email'), b text AS (doc->>'$.plan') STORED);
        INSERT INTO cards (doc) VALUES ('{"email": "leak", "plan": "pro"}');
        CREATE VIEW faces AS SELECT a AS c, b AS d, doc->>'$.email' AS e, (SELECT max(email) FROM customers) AS f, doc FROM cards`);
      assert.deepEqual(await sluice.rows('SELECT * FROM faces'), [
        [MASKED, 'pro', MASKED, MASKED, `{"plan": "pro", "email": "${MASKED}"}`],
      ]);
    });

    test('a plan hides the whole of a value that holds a quote', () => checkQuotedConstants(sluice, server));

    test('the limits and a cancel end the work', async () => {
      assert.deepEqual(await sluice.rows('SELECT n FROM numbers WHERE n > ?', { parameters: ['5'], max_rows: 2 }), [[6], [7]]);
      assert.equal((await sluice.queryError(slowQuery('timed'), { timeout_ms: 100 })).reason_code, 'QUERY_TIMEOUT');
      const stop = new AbortController();
      sluice.raw(QUERY, { sql: slowQuery('cancelled') }, { signal: stop.signal }).catch(() => {});
      await eventually(() => running(server, 'cancelled'));
      stop.abort();
      await eventually(async () => (await running(server, 'timed')) + (await running(server, 'cancelled')) === 0, 5000);
    });

    test("the cost gate reads this version's plans, and lets the server's own state through", async () => {
      const gated = await serve({ url: server.url, settings: { maxScanRows: 10_000 } });
      const perRow = 'SELECT n, (SELECT sum(b.n) FROM numbers b WHERE b.n % 7 > a.n % 9) AS m FROM numbers a';
      await server.admin('CREATE TABLE growing (n int)');
      await gated.rows('SELECT max(n) FROM growing');
      await server.admin('INSERT INTO growing SELECT a.n FROM numbers a, numbers b WHERE b.n <= 20; ANALYZE TABLE growing');
      for (const sql of [perRow, `${perRow} ORDER BY m LIMIT 3`, 'SELECT max(n) FROM growing'])
        assert.equal((await gated.queryError(sql)).reason_code, 'QUERY_TOO_COSTLY', sql);
      assert.equal((await gated.rows(`${perRow} ORDER BY n LIMIT 3`)).length, 3);
      assert.deepEqual(await gated.rows('SELECT * FROM sys.innodb_lock_waits'), []);
      assert.notDeepEqual(await gated.rows('SELECT conn_id FROM session', { database: 'sys' }), []);
    });

    test("a plan in JSON is known as MySQL's, and shows a join that tries every pair", async () => {
      const explain = (sql) => sluice.data('db_query.explain_query', { sql, level: 'verbose' });
      assert.equal((await explain('SELECT 1')).engine, 'mysql');
      if (is57) return;
      const conditionOf = async (test) =>
        (await explain(`SELECT 1 FROM numbers a JOIN numbers b ON a.n + 1 ${test} b.n * 2`)).nodes[1].condition;
      assert.deepEqual([await conditionOf('<'), /=/.test(await conditionOf('='))], [undefined, true]);
    });

    test('the advice fits the version', async () => {
      await assertRemedy(plain, 'db_governance.get_auth_mapping_status', 'degraded', (fix) => apply(server, fix));
      const [{ fix }] = (await sluice.data('db_governance.analyze_columns', { table: 'orders' })).findings;
      assert.match(fix, is57 ? /sample_ratio/ : /UPDATE HISTOGRAM/);
      const { warnings } = await sluice.envelope('db_cluster.get_memory_stats', { detail: 'top_consumers' });
      assert.equal(/own memory is counted/.test(String(warnings)), is57);
    });

    test('the holder of a metadata lock is named, on 5.7 once the remedy has run', async () => {
      async function whileBlocked() {
        const holder = await server.connect();
        await holder.query('LOCK TABLES samples WRITE');
        const waiting = server.admin('SELECT id AS stalled FROM samples');
        await eventually(async () => (await server.admin('SHOW PROCESSLIST')).some(({ State }) => /metadata lock/.test(State)));
        const answer = await sluice.envelope('db_cluster.list_active_tasks', {});
        await Promise.all([holder.end(), waiting]);
        return { ...answer, holder: String(holder.threadId) };
      }
      if (is57) await apply(server, (await whileBlocked()).warnings[0].split('takes: ')[1]);
      const { data, holder } = await whileBlocked();
      assert.equal(data.blocking_tree[0].task_id, holder);
    });
  });
}
