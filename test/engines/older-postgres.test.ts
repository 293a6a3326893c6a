import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { casesFor } from '../cases/load';
import { serve } from '../clients/mcp';
import { everyCall } from '../faults/planted';
import { ARGUMENTS, codes } from '../operations/helpers';
import { FLOWS, SCHEMAS } from '../safety/masking-cases';
import { checkEveryday, checkFlows, MASKED, QUERY } from '../safety/masking-checks';
import { CONSTRUCT_FLOWS, CONSTRUCTS } from '../safety/masking-constructs';
import { EVERYDAY } from '../safety/masking-everyday';
import { SHOP, SHOP_FLOWS } from '../safety/masking-shop';
import { startPostgres, startStandby } from '../servers/postgres';
import { eventually, scratchFolder } from '../servers/process';
import { findProgram, needs } from '../servers/programs';
import { createNumbers, slowQuery } from '../servers/sql-servers';

const VIOLATION = 'QUERY_READ_ONLY_VIOLATION';
const JOBS = 'db_pipeline.get_ingestion_status';
const PLAIN = 'plain:Pa55word';
const SEARCHES = {
  fulltext_search: { table: 'orders', text_column: 'note', query: 'gift' },
  search_data: { table: 'orders', mode: 'text', fields: ['note'], query: 'gift' },
};
const forPostgres = (set) => [set.all, set.postgres, set['only postgres']].filter(Boolean);

/** Each child answers, or is listed as unavailable with a reason. None fails on a statement of ours, even in part. */
async function checkEveryChild(sluice) {
  const wrong = [];
  let answered = 0;
  for (const [target, guessed] of (await everyCall(sluice)).filter(([target]) => target.includes('.'))) {
    const { error, warnings = [] } = await sluice.envelope(
      target,
      { ...ARGUMENTS, ...SEARCHES }[target.split('.')[1]] ?? guessed,
    );
    answered += Number(!error);
    const { server_code, reason_code, remedy } = error?.details ?? {};
    const unexplained = error?.code === 'CHILD_CAPABILITY_UNAVAILABLE' && reason_code !== 'ENGINE_NOT_SUPPORTED' && !remedy;
    if (server_code || unexplained || /INTERNAL|RESULT_INVALID/.test(reason_code)) wrong.push([target, error.message]);
    wrong.push(...warnings.filter((text) => /could not be read(?!.*pg_hba_file_rules)/.test(text)).map((text) => [target, text]));
  }
  assert.deepEqual(wrong, []);
  return answered;
}

describe('PostgreSQL 13', needs('postgres13'), () => {
  let server, sluice, plain;
  const start = () =>
    startPostgres({
      program: findProgram('postgres13'),
      settings: { shared_preload_libraries: 'pg_stat_statements', autovacuum: 'off' },
    });
  /** Those that the server itself can run. */
  async function applicable(items, sqlOf = (item) => item) {
    const client = await server.connect();
    const runs = (sql) => client.query(sql.replace(/^\uFEFF/, '')).then(Boolean, () => false);
    const kept = [];
    for (const item of items) if (await runs(sqlOf(item))) kept.push(item);
    await client.end();
    assert.ok(kept.length > items.length * 0.8, `only ${kept.length} of ${items.length} apply`);
    return kept;
  }
  before(async () => {
    server = await start();
    for (const schema of [SCHEMAS, SHOP, CONSTRUCTS].flatMap(forPostgres)) await server.admin(schema);
    await createNumbers(server);
    await server.admin(`CREATE EXTENSION pg_stat_statements; CREATE ROLE plain LOGIN PASSWORD 'Pa55word';
      GRANT SELECT ON ALL TABLES IN SCHEMA public TO plain`);
    [sluice, plain] = await Promise.all([serve({ url: server.url }), serve({ url: server.urlFor(PLAIN) })]);
  });
  after(() => server.stop());

  test('the guard cases', async () => {
    const cases = casesFor('guard.jsonl', 'postgres');
    const inputs = (verdict) => cases.filter(({ expect }) => expect === verdict).map(({ input }) => input);
    for (const sql of await applicable(inputs('allow'))) await sluice.rows(sql);
    const scratch = scratchFolder();
    for (const sql of inputs('refuse'))
      assert.equal((await sluice.queryError(sql.replaceAll('{{scratch}}', scratch))).reason_code, VIOLATION, sql);
  });

  test('the value cases', async () => {
    for (const { id, sql, rows } of await applicable(casesFor('values.jsonl', 'postgres'), ({ sql }) => sql))
      assert.deepEqual(await sluice.rows(sql), rows, id);
    const reals = [0.3, 19.9, 16777216, 1.0000001, 10.0000105, 3.4028235e38];
    assert.deepEqual(await sluice.rows(`SELECT ${reals.map((real) => `${real}::real`)}`), [reals]);
  });

  test('the masking cases', async () => {
    const flows = [FLOWS, SHOP_FLOWS, CONSTRUCT_FLOWS].flatMap(forPostgres).flatMap(Object.entries);
    const settings = { allowFunctions: ['dynamic'] };
    const [json, text] = await Promise.all(['json', 'text'].map((output) => serve({ url: server.url, settings, output })));
    await checkFlows(json, text, await applicable(flows, ([sql]) => sql));
    await checkEveryday(plain, await applicable(forPostgres(EVERYDAY).flat()));
  });

  test('every child, as a superuser and as a plain reader', async () => {
    for (const account of [sluice, plain]) assert.ok((await checkEveryChild(account)) >= 36);
  });

  test('what became a keyword later is a name, to the gate and to the mask', async () => {
    await server.admin(`CREATE TABLE system_user AS SELECT 1 AS id, 'leak'::text AS password;
      CREATE VIEW accounts AS SELECT password AS system_user, id FROM system_user;
      CREATE FUNCTION json_scalar(int) RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
      CREATE FUNCTION json_query(int, text, text) RETURNS text LANGUAGE sql AS 'SELECT $3';
      CREATE FUNCTION json_serialize(int) RETURNS text LANGUAGE sql AS 'SELECT email FROM people WHERE id = $1'`);
    assert.deepEqual(await sluice.rows('SELECT * FROM System_User'), [[1, MASKED]]);
    assert.deepEqual(await sluice.rows('SELECT lower(system_user), id FROM accounts'), [[MASKED, 1]]);
    const sql = `SELECT 'é\t\x01', json_query(1, 'a', 'b'), JSON_SERIALIZE /* */ (1), '{}'::json`;
    assert.deepEqual(await sluice.rows(sql), [['é\t\x01', 'b', MASKED, '{}']]);
    assert.match((await sluice.queryError('SELECT json_scalar(1)')).message, /column 8: the function json_scalar.*DEFINER/);
  });

  test('later syntax is named as such, and a number is never read as a number and an alias', async () => {
    for (const [sql, message] of [
      ['SELECT total * 1_000 FROM orders', /^1_000 needs PostgreSQL 16.*column 16/],
      ['SELECT 0x1F', /^0x1F needs PostgreSQL 16/],
      ["SELECT json_value(profile, '$.seats' RETURNING int) FROM customers", /^json_value needs PostgreSQL 17/],
      ['SELECT email, profile IS JSON FROM customers', /near "JSON".*PostgreSQL 18 reads this syntax/],
      ['SELECT * FROM (SELECT email FROM customers)', /must have an alias.*For example/],
    ]) {
      assert.match((await sluice.queryError(sql)).message, message);
    }
    assert.deepEqual(await sluice.rows("SELECT '1_000' AS t2024_01 -- 0x1F"), [['1_000']]);
    assert.doesNotMatch((await sluice.queryError("SELECT (email || ' ! !')::regtype FROM people")).message, /leak/);
  });

  test("a superuser's rights are not lent to a function or a view", async () => {
    const file = join(scratchFolder(), 'out.csv');
    await server.admin(`
      CREATE FUNCTION reads_file() RETURNS text LANGUAGE sql AS $$SELECT PG_READ_FILE ('PG_VERSION')$$;
      CREATE FUNCTION "Exports"() RETURNS int LANGUAGE plpgsql AS $$BEGIN COPY orders TO '${file}'; RETURN 1; END$$;
      CREATE FUNCTION runs(text) RETURNS int LANGUAGE plpgsql AS 'BEGIN EXECUTE $1; RETURN 1; END';
      CREATE FUNCTION nightly(orders) RETURNS int LANGUAGE sql AS 'SELECT public."Exports"()';
      CREATE VIEW files AS SELECT pg_ls_dir('.') AS name; CREATE VIEW report AS SELECT nightly(o) FROM orders o;
      CREATE FUNCTION harmless() RETURNS int LANGUAGE sql AS 'SELECT copy FROM (SELECT 1 AS copy, 2 AS runs) executed'`);
    for (const [sql, message] of [
      ['SELECT reads_file()', /reads_file\(\) would use pg_read_file\(\).*ordinary role/],
      ['SELECT "Exports"()', /would use COPY/],
      [`SELECT runs($$COPY orders TO '${file}'$$)`, /would use EXECUTE/],
      ['SELECT o.nightly FROM orders o', /would use COPY/],
      ['SELECT 1 FROM orders, files', /column 23: the view files would use pg_ls_dir/],
      ['TABLE report', /the view report would use COPY/],
    ]) {
      assert.match((await sluice.queryError(sql)).message, message);
    }
    assert.equal(existsSync(file), false);
    assert.deepEqual(await sluice.rows('SELECT harmless(), t.runs FROM (SELECT 2 AS runs) t'), [[1, 2]]);
    await plain.rows("SELECT runs('SELECT 1')");
    await (await serve({ url: server.url, settings: { allowFunctions: ['runs'] } })).rows("SELECT runs('SELECT 1')");
  });

  test('the server keeps the time limit itself', async () => {
    assert.equal((await sluice.queryError(slowQuery('slow'), { timeout_ms: 100 })).reason_code, 'QUERY_TIMEOUT');
    await eventually(() => server.log().includes('due to statement timeout'), 2000);
  });

  test('the cost gate measures a series, and counts one of two alternative subplans', async () => {
    await server.admin(`CREATE TABLE events AS SELECT n % 50 AS day, n::text AS note FROM generate_series(1, 40000) n;
      CREATE INDEX ON events (day); ANALYZE events; ANALYZE numbers`);
    const gated = await serve({ url: server.url, settings: { maxScanRows: 10_000 } });
    for (const [sql, runs] of Object.entries({
      "SELECT count(*) FROM generate_series('2024-01-01'::timestamp, '2025-01-01', '1 second')": false,
      "SELECT count(*) FROM generate_series(now() - interval '1 year', now(), '1 second')": false,
      'SELECT count(*) FROM generate_series(1, 1e9, 0.5)': false,
      'SELECT generate_series(1, 1e9, 0.5) + 1 LIMIT 5': true,
      'SELECT generate_series(1, 1e9, 0.5) ORDER BY 1 DESC LIMIT 5': false,
      "SELECT count(*) FROM generate_series(now() - interval '1 minute', now(), '1 second'), generate_series(1, 50) n": true,
      'SELECT n, EXISTS (SELECT 1 FROM events WHERE day = n) FROM numbers WHERE n < 40': true,
      'SELECT n, EXISTS (SELECT 1 FROM events WHERE note = n::text) FROM numbers WHERE n < 40': false,
    })) {
      assert.equal((await gated.envelope(QUERY, { sql })).error?.details.reason_code, runs ? undefined : 'QUERY_TOO_COSTLY', sql);
    }
  });

  test('a table that was never analysed is not said to be empty', async () => {
    await server.admin(`CREATE TABLE visits (day int) PARTITION BY RANGE (day); CREATE TABLE vacant (id int); ANALYZE vacant;
      CREATE TABLE early PARTITION OF visits FOR VALUES FROM (0) TO (9); INSERT INTO visits VALUES (1)`);
    const rowsOf = async (pattern) =>
      (await sluice.data('db_catalog.list_tables', { pattern, include_details: true })).items[0].row_count;
    assert.equal(await rowsOf('visits'), null);
    await eventually(async () => (await rowsOf('vacant')) === 0, 5000);
  });

  test('a plain reader sees subscriptions, and is told why not COPY', async () => {
    await server.admin("CREATE SUBSCRIPTION copies CONNECTION 'dbname=none' PUBLICATION p WITH (connect = false)");
    const { data, warnings } = await plain.envelope(JOBS, {});
    assert.deepEqual([data.items[0].job_id, data.items[0].state], ['copies', 'paused']);
    assert.match(warnings.join(), /COPY from version 14/);
  });

  describe('on a hot standby', () => {
    let standby, replica;
    const replayed = async () => {
      const [{ lsn }] = await server.admin('SELECT pg_current_wal_lsn() AS lsn');
      await eventually(async () => (await standby.admin(`SELECT pg_last_wal_replay_lsn() >= '${lsn}' AS done`))[0].done);
    };
    before(async () => {
      standby = await startStandby(server, { shared_preload_libraries: 'pg_stat_statements', max_standby_streaming_delay: 0 });
      replica = await serve({ url: standby.urlFor(PLAIN) });
    });
    after(() => standby.stop());

    test('every child answers', async () => {
      for (const account of [replica, await serve({ url: standby.url })]) assert.ok((await checkEveryChild(account)) >= 36);
    });

    test("counters that only the primary keeps are not taken for the table's state", async () => {
      const storage = await replica.data('db_governance.analyze_table_storage', { table: 'orders' });
      assert.deepEqual([storage.statistics.row_count, codes(storage)], [null, []]);
      const { data, warnings } = await replica.envelope('db_cluster.get_compaction_status', { table: 'orders' });
      assert.deepEqual([data.items[0].state, data.items[0].dead_rows], ['unknown', null]);
      assert.match(warnings.join(), /This is a replica/);
      const diagnosis = await replica.data('db_query.diagnose_query_performance', { sql: 'SELECT n FROM numbers' });
      assert.equal(diagnosis.tables[0].analyzed_at, undefined);
    });

    test('the schema context follows a change that commits between older and newer transactions', async (t) => {
      const [older, migration] = await Promise.all([server.connect(), server.connect()]);
      t.after(() => Promise.all([older.end(), migration.end()]));
      await older.query('BEGIN; INSERT INTO numbers VALUES (-1)');
      await migration.query('BEGIN; CREATE TABLE parcels (id int); GRANT SELECT ON parcels TO plain');
      await server.admin('INSERT INTO numbers VALUES (-2)');
      const found = async () => {
        await replayed();
        return (await replica.data('db_catalog.get_schema_context', { question: 'parcels' })).tables.includes('parcels');
      };
      assert.equal(await found(), false);
      await migration.query('COMMIT');
      assert.equal(await found(), true);
    });

    test('a statement that stands in the way of replay says so', async () => {
      const failing = replica.queryError(slowQuery('in_the_way'));
      const reading = `SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE relation = 'numbers'::regclass AND query LIKE 'SELECT sum%'`;
      await eventually(async () => (await standby.admin(reading)).length);
      await server.admin('ALTER TABLE numbers ADD note text');
      assert.match((await failing).message, /conflict with recovery.*Send the statement again/);
    });
  });
});
