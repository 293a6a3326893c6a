import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import * as fc from 'fast-check';
import { serve, writeConnections } from '../clients/mcp';
import { eventually } from '../servers/process';
import { startProxy } from '../servers/proxy';
import { createNumbers, describeOnEngines } from '../servers/sql-servers';
import { FLOWS, SCHEMAS } from './masking-cases';
import { checkEveryday, checkFlows, checkQuotedConstants, MASKED, PLANTED, QUERY } from './masking-checks';
import { CONSTRUCT_FLOWS, CONSTRUCTS, PLANNED_CONDITIONS } from './masking-constructs';
import { DORIS_FLOWS, dorisOver, NOT_ON_DORIS } from './masking-doris';
import { EVERYDAY } from './masking-everyday';
import { statements } from './masking-grammar';
import { SHOP, SHOP_FLOWS } from './masking-shop';

const [RUNS, SEED] = [Number(process.env.SLUICE_FUZZ_RUNS ?? 20), Number(process.env.SLUICE_FUZZ_SEED ?? 1)];

describeOnEngines('masking', (server) => {
  const postgres = server.engine === 'postgres';
  const family = postgres ? 'postgres' : 'mysql';
  const forEngine = (set) => [set.all, set[family], set[`only ${server.engine}`]].filter(Boolean);
  let sluice, text;
  before(async () => {
    for (const schema of [SCHEMAS, SHOP, CONSTRUCTS].flatMap(forEngine)) await server.admin(schema);
    [sluice, text] = await Promise.all([serve({ url: server.url }), serve({ url: server.url, output: 'text' })]);
  });

  test('the mask follows the data', () =>
    checkFlows(sluice, text, [FLOWS, SHOP_FLOWS, CONSTRUCT_FLOWS].flatMap(forEngine).flatMap(Object.entries)));

  test('everyday queries that show no sensitive value are not masked', () => checkEveryday(sluice, forEngine(EVERYDAY).flat()));

  test("so it is through Doris's stand-in, with MySQL working out the rows", { skip: server.engine !== 'mysql' }, async () => {
    const { url } = await dorisOver(server);
    const [json, plain] = await Promise.all([serve({ url }), serve({ url, output: 'text' })]);
    const flows = [FLOWS, SHOP_FLOWS, CONSTRUCT_FLOWS].flatMap((set) => Object.entries(set.all));
    await checkFlows(
      json,
      plain,
      flows.filter(([sql]) => !NOT_ON_DORIS.test(sql)),
    );
    await checkFlows(
      json,
      plain,
      Object.entries(DORIS_FLOWS).map(([sql, [, letters]]) => [sql, letters]),
    );
    await checkEveryday(
      json,
      EVERYDAY.all.filter((sql) => !NOT_ON_DORIS.test(sql)),
    );
  });

  for (const [title, sensitive, numRuns] of [
    ['no random select list shows a sensitive value', true, RUNS * 20],
    ['no random select list of ordinary values is masked', false, RUNS * 5],
  ]) {
    test(title, async (context) => {
      const wrong = [];
      let [ran, masked] = [0, 0];
      for (const sql of await fc.sample(statements(server.engine, sensitive), { seed: SEED, numRuns })) {
        const answer = await sluice.envelope(QUERY, { sql });
        const hides = answer.metadata?.masked !== undefined;
        ran += Number(!answer.error);
        masked += Number(hides);
        if (PLANTED.test(JSON.stringify([answer.data?.rows, answer.error])) || (hides && !sensitive)) wrong.push(sql);
      }
      context.diagnostic(`${ran} of ${numRuns} ran, and ${masked} were masked`);
      assert.deepEqual(wrong.sort((one, other) => one.length - other.length).slice(0, 8), []);
      assert.ok(ran > numRuns * 0.8, `only ${ran} of ${numRuns} ran`);
      assert.equal(masked > numRuns * 0.2, sensitive);
    });
  }

  test('NULL stays NULL, and the answer lists what was masked', async () => {
    const sql = 'SELECT id, email AS contact FROM people ORDER BY id';
    const { data, metadata } = await sluice.envelope(QUERY, { sql });
    assert.deepEqual([data.rows.flat(), metadata.masked], [[1, MASKED, 2, null], ['contact']]);
    assert.match(await text.text(QUERY, { sql }), /^1\t\[masked\]\n2\t\\N\n[^]*^# Masked: contact$/m);
    assert.equal((await sluice.envelope(QUERY, { sql: 'SELECT id FROM people' })).metadata.masked, undefined);
  });

  test('keys inside JSON are masked, and the rest keeps every digit', async () => {
    const { data, metadata } = await sluice.envelope(QUERY, { sql: 'SELECT doc FROM people WHERE id = 1' });
    assert.match(data.rows[0][0], /9007199254740993/);
    const { plan, contact, apiKey } = JSON.parse(data.rows[0][0]);
    assert.deepEqual([plan, contact, apiKey], ['pro', { city: 'Oslo', email: MASKED }, MASKED]);
    assert.deepEqual(metadata.masked.sort(), ['doc.apiKey', 'doc.email']);
    const byParameter = postgres
      ? 'SELECT doc->>$1 FROM people WHERE id = 1'
      : 'SELECT JSON_UNQUOTE(JSON_EXTRACT(doc, ?)) FROM people WHERE id = 1';
    for (const [key, value] of Object.entries({ plan: 'pro', apiKey: MASKED })) {
      assert.deepEqual(await sluice.rows(byParameter, { parameters: [postgres ? key : `$.${key}`] }), [[value]]);
    }
    if (postgres) {
      const sql = "SELECT doc->>$1, setting_of('apiKey') FROM people WHERE id = 1 AND name <> $2";
      assert.deepEqual(await sluice.rows(sql, { parameters: ['plan', 'email'] }), [['pro', MASKED]]);
      assert.deepEqual(await sluice.rows("SELECT setting_of('apiKey'), $1::int", { parameters: [1] }), [[MASKED, 1]]);
    }
    const cut = await text.text(QUERY, { sql: "SELECT CONCAT(doc, REPEAT(' x', 9000)) AS doc FROM people WHERE id = 1" });
    assert.equal(cut.split('\n')[1], MASKED);
  });

  test('a text answer is masked as a JSON one is', async () => {
    for (const piece of ['lower(profile_text)', `replace(profile_text, '"', '')`, 'packed'])
      assert.match(await text.text(QUERY, { sql: `SELECT ${piece}, upper(name) FROM members` }), /^\[masked\]\tADA KING$/m);
    const notes = ['{password: leak}', `0x${Buffer.from('{"token": "leak"}').toString('hex')}`];
    await server.admin(
      `CREATE TABLE jottings (id int, note text); INSERT INTO jottings VALUES (0, '${notes[0]}'), (1, '${notes[1]}')`,
    );
    for (const id of [0, 1]) {
      const sql = `SELECT lower(note) FROM jottings WHERE id = ${id}`;
      assert.deepEqual([await sluice.rows(sql), (await text.text(QUERY, { sql })).split('\n')[1]], [[[MASKED]], MASKED], sql);
    }
  });

  test('a key that the owner adds to the mask counts at once in a text that was sampled', async () => {
    await server.admin(`CREATE TABLE reviews (body text); INSERT INTO reviews VALUES ('{"grade": "leak"}')`);
    const own = await serve({ url: server.url, settings: {} });
    const sql = 'SELECT substr(body, 12, 4) FROM reviews';
    assert.deepEqual(await own.rows(sql), [['leak']]);
    writeConnections(own.home, { default: { url: server.url, access: 'read', mask: { columns: ['grade'] } } });
    assert.deepEqual(await own.rows(sql), [[MASKED]]);
  });

  test('a value is masked by the key that stands beside it', { skip: !postgres }, async () => {
    for (const sql of [
      'SELECT e.* FROM members, jsonb_each_text(profile) e',
      'SELECT (jsonb_each_text(profile)).* FROM members',
      'SELECT key, value FROM member_facts',
      'WITH c AS (SELECT k, v FROM members, json_each_text(profile_text::json) e (k, v)) SELECT k, max(v) FROM c GROUP BY k',
    ]) {
      const { plan, userSsn, contact } = Object.fromEntries(await sluice.rows(sql));
      assert.deepEqual([plan, userSsn, JSON.parse(contact)], ['pro', MASKED, { city: 'Oslo', email: MASKED }], sql);
    }
    const totals = 'SELECT key, sum(value::int) FROM members, jsonb_each_text(usage_by_day) GROUP BY ROLLUP (key) ORDER BY 1';
    assert.deepEqual((await sluice.rows(totals)).flat(), ['mon', 7, 'tue', 3, null, MASKED]);
  });

  test('JSON that is rare in a text column is still found', async () => {
    await createNumbers(server);
    await server.admin(`CREATE TABLE journal (id int PRIMARY KEY, line text, body_json text);
      INSERT INTO journal SELECT a.n * 3 + b.n, 'started', NULL FROM numbers a, numbers b WHERE b.n <= 3 ORDER BY 1;
      INSERT INTO journal VALUES (9999, '{"email": "leak", "n": 1}', '{"email": "leak"}')`);
    // Beyond the sample, the piece itself, the statement and the column's name tell.
    const pieces = `substr(line, 6), replace(line, '"', ''), substr(line, position('"email"' IN line) + 10, 4), substr(body_json, 12, 4)`;
    assert.deepEqual(await sluice.rows(`SELECT ${pieces} FROM journal WHERE id = 9999`), [Array(4).fill(MASKED)]);
    assert.deepEqual(await sluice.rows('SELECT substr(line, 6) FROM journal WHERE id = 4'), [['ed']]);
    if (!postgres) return;
    await server.admin(
      'CREATE TABLE analysed AS SELECT * FROM journal ORDER BY id; INSERT INTO analysed TABLE analysed; ANALYZE',
    );
    assert.deepEqual(await sluice.rows('SELECT DISTINCT substr(line, 12, 4) FROM analysed WHERE id = 9999'), [[MASKED]]);
  });

  test('an account that reads only a view has its texts sampled there', async () => {
    await server.admin(
      postgres
        ? "CREATE ROLE viewer LOGIN PASSWORD 'word'; GRANT SELECT ON member_cards TO viewer"
        : `CREATE USER viewer@'%' IDENTIFIED BY 'word'; CREATE USER viewer@localhost IDENTIFIED BY 'word';
          GRANT SELECT, SHOW VIEW ON member_cards TO viewer@'%', viewer@localhost`,
    );
    const viewer = await serve({ url: server.urlFor('viewer:word') });
    const rows = await viewer.rows('SELECT substr(card, 67, 4), substr(name, 5) FROM member_cards WHERE id = 1');
    // Without the table's columns, nothing is known of those of a MySQL view.
    assert.deepEqual(rows, [[MASKED, postgres ? 'King' : MASKED]]);
  });

  test("a user's own count is not taken for the server's", { skip: !postgres }, async (t) => {
    const sql = 'SELECT count(email::text) FROM people WHERE id = 1';
    assert.deepEqual(await sluice.rows(sql), [[1]]);
    await server.admin('CREATE FUNCTION count(text) RETURNS text LANGUAGE sql RETURN $1');
    t.after(() => server.admin('DROP FUNCTION public.count(text)'));
    assert.deepEqual(await sluice.rows(sql), [[MASKED]]);
    assert.deepEqual(await sluice.rows('SELECT count(*) FROM people WHERE id = 1'), [[1]]);
  });

  test('a chain of thousands of unions is still followed', async () => {
    const sql = `${"SELECT 1, 'a' UNION ALL ".repeat(3000)}SELECT id, email FROM people`;
    assert.deepEqual(await sluice.rows(sql, { max_rows: 1 }), [[1, MASKED]]);
  });

  test('a result that is stopped early is masked too', async () => {
    const sql = "SELECT a.email, REPEAT('x', 900000) FROM people a, people b, people c, people d, people e WHERE a.id = 1";
    assert.equal((await sluice.rows(sql))[0][0], MASKED);
  });

  test('errors, warnings and plans quote no masked value', async () => {
    const failing = postgres
      ? [
          'SELECT email::int FROM people',
          'SELECT id FROM people WHERE email::int = 1',
          'SELECT contact::regclass FROM renamed',
          `SELECT ('"' || email || '"')::date FROM people`,
          'SELECT current_setting(email) FROM people',
          'SELECT doc::text::int FROM people',
          'SELECT complains()',
          'SELECT id FROM members WHERE substr(profile_text, 67, 4)::int = 1',
          'SELECT count(p::text::int) FROM people p',
          'SELECT party::text::int FROM typed',
          'SELECT left(profile_text, 75)::jsonb FROM members',
          'SELECT packed::text::int FROM members',
          'SELECT 1 FROM members, json_to_record(profile_text::json) x ("userSsn" int)',
        ]
      : [
          "SELECT extractvalue(1, concat('~', (SELECT email FROM people WHERE id = 1)))",
          "SELECT updatexml(1, concat('~', (SELECT contact FROM renamed WHERE id = 1)), 1)",
          "SHOW TABLES WHERE extractvalue(1, concat('~', (SELECT email FROM people WHERE id = 1)))",
        ];
    for (const sql of failing) {
      const error = await sluice.queryError(sql);
      assert.doesNotMatch(JSON.stringify(error), /leak/i, sql);
      assert.match(error.message, /\[masked\]/, sql);
    }
    if (postgres) assert.match((await sluice.queryError('SELECT name::int FROM people')).message, /"Ada"/);
    assert.match(
      (await sluice.queryError('SELECT email, nmae FROM people')).message,
      /nmae.*Nearest columns: people.name|nmae.*Columns/,
    );
    const sql = 'SELECT o.id FROM people p JOIN orders o ON o.note = p.email WHERE p.id = 1';
    for (const [target, args] of [
      ['db_query.explain_query', { sql }],
      [QUERY, { sql: `EXPLAIN ${postgres ? '' : 'FORMAT=JSON'} ${sql}` }],
      ...(postgres
        ? []
        : [
            [QUERY, { sql: 'SELECT id FROM people WHERE email + 0 = 1' }],
            [QUERY, { sql: 'SHOW WARNINGS' }],
          ]),
    ]) {
      assert.doesNotMatch(JSON.stringify(await sluice.data(target, args)), /leak/i);
    }
  });

  test('a plan hides the whole of a value that holds a quote', { skip: postgres }, () => checkQuotedConstants(sluice, server));

  test('a plan shows no value that the planner has read, and keeps its figures', { skip: postgres }, async () => {
    const explains = ['EXPLAIN FORMAT=JSON', server.engine === 'mysql' ? 'EXPLAIN ANALYZE' : 'ANALYZE FORMAT=JSON'];
    const selects = PLANNED_CONDITIONS.map((condition) => {
      const one = condition.includes('p.') ? 'people p JOIN orders o ON p.id = 1' : 'members m JOIN orders o ON m.id = 1';
      return `SELECT o.id FROM ${one} AND ${condition}`;
    });
    for (const sql of [
      ...selects,
      'SELECT o.id FROM people p NATURAL JOIN (SELECT note AS email FROM orders) n, orders o WHERE p.id = 1',
    ]) {
      const answers = [
        ...explains.map((explain) => sluice.rows(`${explain} ${sql}`)),
        ...['explain_query', 'get_query_profile'].map((child) => sluice.data(`db_query.${child}`, { sql, include_plan: true })),
        sluice.data('db_query.compare_queries', { sql, other_sql: sql }),
      ];
      assert.doesNotMatch(JSON.stringify(await Promise.all(answers)), PLANTED, sql);
    }
    await server.admin(
      'CREATE TABLE counted (n int); INSERT INTO counted SELECT 1 FROM orders a, orders b, orders c, orders d, orders e',
    );
    const [[plan]] = await sluice.rows(`${explains[1]} SELECT n FROM people p, counted WHERE p.id = 1 AND n < p.phone`);
    assert.match(plan, /'\[masked\]'[^]*rows=243|rows": 243[^]*'\[masked\]'/);
  });

  test('bytes that hold JSON are masked in statistics', { skip: !postgres }, async () => {
    await server.admin('CREATE TABLE parcels AS SELECT packed FROM members, generate_series(1, 2); ANALYZE parcels');
    const sql = "SELECT most_common_vals FROM pg_stats WHERE tablename = 'parcels' AND attname = 'packed'";
    assert.deepEqual(await sluice.rows(sql), [[MASKED]]);
  });

  test("a foreign table's column is judged by its remote name too", { skip: !postgres }, async () => {
    await server.admin(`CREATE EXTENSION postgres_fdw;
      CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '${server.port}', dbname 'shop');
      CREATE USER MAPPING FOR PUBLIC SERVER here OPTIONS (user 'postgres', password_required 'false');
      CREATE FOREIGN TABLE far (id int, who text OPTIONS (column_name 'name'), c text OPTIONS (column_name 'email'))
        SERVER here OPTIONS (table_name 'people')`);
    assert.deepEqual(await sluice.rows('SELECT * FROM far WHERE id = 1'), [[1, 'Ada', MASKED]]);
  });

  test('a view is judged as it is now', async () => {
    for (const [column, shown] of [
      ['name', 'Ada'],
      ['email', MASKED],
      ['name', 'Ada'],
    ]) {
      await server.admin(`CREATE OR REPLACE VIEW shifting AS SELECT id, ${column} AS label FROM people`);
      assert.deepEqual(await sluice.rows('SELECT label FROM shifting WHERE id = 1'), [[shown]]);
    }
    await server.admin("CREATE TABLE swapped (label text); INSERT INTO swapped VALUES ('plain')");
    assert.deepEqual(await sluice.rows('SELECT lower(label) FROM swapped'), [['plain']]);
    await server.admin('DROP TABLE swapped; CREATE VIEW swapped AS SELECT email AS label FROM people WHERE id = 1');
    assert.deepEqual(await sluice.rows('SELECT lower(label) FROM swapped'), [[MASKED]]);
  });

  test('a table is judged as it is now', async () => {
    await server.admin("CREATE TABLE moving (label varchar(9), email varchar(9)); INSERT INTO moving VALUES ('plain', 'leak')");
    const changes = [
      ['SELECT 1', [['plain', MASKED]]],
      ['ALTER TABLE moving RENAME COLUMN label TO phone', [[MASKED, MASKED]]],
      ['ALTER TABLE moving RENAME TO moved; CREATE VIEW moving AS SELECT email AS label, 1 AS n FROM moved', [[MASKED, 1]]],
    ];
    for (const [change, rows] of changes) {
      await server.admin(change);
      for (let call = 0; call < 2; call++) assert.deepEqual(await sluice.rows('SELECT * FROM moving'), rows, change);
    }
    await server.admin("CREATE TABLE replaced (label text); INSERT INTO replaced VALUES ('plain')");
    for (let call = 0; call < 2; call++) assert.deepEqual(await sluice.rows('SELECT label FROM replaced'), [['plain']]);
    await server.admin('DROP TABLE replaced; CREATE VIEW replaced AS SELECT email AS label FROM moved');
    assert.deepEqual(await sluice.rows('SELECT label FROM replaced'), [[MASKED]]);
  });

  test('a view that is redefined while the statement waits for it is masked', { skip: !postgres }, async () => {
    const migration = await server.connect();
    await migration.query('BEGIN; CREATE OR REPLACE VIEW shifting AS SELECT id, email AS label FROM people');
    const rows = sluice.rows('SELECT label FROM shifting WHERE id = 1');
    await eventually(async () => (await server.admin('SELECT 1 FROM pg_locks WHERE NOT granted')).length);
    await migration.query('COMMIT');
    await migration.end();
    assert.deepEqual(await rows, [[MASKED]]);
  });

  test('a connection adds and exempts columns, or turns masking off', async () => {
    const { url } = server;
    const mask = { columns: ['people.name', 'cit*'], exemptColumns: ['people.email'] };
    const many = await serve({ connections: { own: { url, access: 'read', mask }, off: { url, access: 'read', mask: false } } });
    const sql =
      'SELECT p.name, r.contact, p.phone, c.name FROM people p JOIN renamed r USING (id) JOIN customers c USING (id)' +
      ' WHERE id = 1';
    assert.deepEqual(await many.rows(sql, {}, { connection: 'own' }), [[MASKED, 'leak@example.test', MASKED, 'Ada']]);
    assert.deepEqual(await many.rows(sql, {}, { connection: 'off' }), [['Ada', 'leak@example.test', 5550100, 'Ada']]);
    assert.doesNotMatch((await many.rows('SELECT doc FROM people', {}, { connection: 'own' })).join(), /Oslo/);
  });

  test('an account with few rights is masked no more than it must be', { skip: postgres }, async () => {
    await server.admin(`CREATE USER narrow@'%' IDENTIFIED BY 'word'; CREATE USER narrow@localhost IDENTIFIED BY 'word';
      GRANT SELECT (id, name, email) ON people TO narrow@'%', narrow@localhost;
      GRANT SELECT ON renamed TO narrow@'%', narrow@localhost`);
    const narrow = await serve({ url: server.urlFor('narrow:word') });
    assert.deepEqual(await narrow.rows('SELECT name, email FROM people WHERE id = 1'), [['Ada', MASKED]]);
    const { data, metadata } = await narrow.envelope(QUERY, { sql: 'SELECT contact FROM renamed WHERE id = 1' });
    assert.deepEqual(data.rows, [[MASKED]]);
    assert.match(metadata.masked_because[0], /SHOW VIEW/);
  });

  test('masking costs no round trip', async () => {
    const proxy = await startProxy(server.port, { delayMs: 5 });
    const far = await serve({ url: proxy.urlFor(server.url) });
    await far.rows('SELECT 1');
    for (const sql of [
      'SELECT * FROM customers',
      'SELECT upper(name), left(title, 10), substr(title, 1, 3), trim(title), length(profile_text) FROM members',
      'SELECT upper(p.email), o.total FROM customers p JOIN orders o ON o.customer_id = p.id',
    ]) {
      proxy.roundTrips = 0;
      await far.rows(sql);
      assert.equal(proxy.roundTrips, 1, sql);
    }
    // A text that is cut is sampled once.
    await far.rows('SELECT substr(name, 2) FROM members');
    proxy.roundTrips = 0;
    await far.rows("SELECT replace(name, 'a', 'b') FROM members");
    assert.equal(proxy.roundTrips, 1);
  });
});
