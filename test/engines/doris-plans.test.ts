import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { needsShared, SHARED } from '../cases/load';
import { serve } from '../clients/mcp';
import { dorisFailure, feAnswer, recordsOf, startDoris } from '../servers/doris';
import { startTlsFront } from '../servers/doris/tls-front';
import { freePort } from '../servers/process';

const [PROFILE, DIAGNOSE] = ['db_query.get_query_profile', 'db_query.diagnose_query_performance'];
const AUDITED = {
  query_id: 'aa-01',
  time: '2025-02-01 08:00:00',
  user: 'etl',
  catalog: 'internal',
  db: 'shop',
  state: 'EOF',
  query_time: 12_000,
  scan_rows: 5_000_000,
  return_rows: 2,
  stmt: 'SELECT id FROM customers WHERE email = "ada@example.com" OR phone = 13800138000',
};

let doris, redirecting, sluice;
before(async () => {
  [doris, redirecting] = await Promise.all([startDoris({ version: '4.0.1' }), startDoris()]);
  doris.table('internal.__internal_schema.audit_log', recordsOf([AUDITED]));
  doris.table('internal.shop.reviews', { columns: ['id', 'body'], rows: [[1, 'fine']], cardinality: 40_000 });
  doris.table('internal.shop.unmeasured', { columns: ['body'], rows: [], cardinality: -1 });
  doris.on(/^SELECT .*\b(AI_\w+|EMBED)\(/, { columns: ['answer'], rows: [['positive']] });
  redirecting.route(
    /./,
    (_, { response }) => void response.writeHead(307, { location: `http://127.0.0.1:${doris.beHttpPort}/` }),
  );
  const closedPort = await freePort();
  const front = await startTlsFront(doris.httpPort);
  const https = `${doris.url.replace(/http_port=\d+/, `http_port=${front.port}`)}&http_tls=true&sslmode=disable`;
  const connections = {
    trusted: { url: `${https}&sslrootcert=${front.cert}` },
    untrusted: { url: https },
    root: { url: doris.url },
    reader: { url: doris.urlFor('reader') },
    ai: { url: doris.url, aiFunctions: true },
    generous: { url: doris.url, aiFunctions: { maxCalls: 50_000 } },
    redirected: { url: redirecting.url },
    noHttp: { url: doris.url.replace(/http_port=\d+/, `http_port=${closedPort}`) },
    secondHttp: { url: `${doris.url}&http_hosts=127.0.0.1:${closedPort},127.0.0.1` },
  };
  for (const settings of Object.values(connections)) settings.access = 'read';
  sluice = await serve({ connections });
});
const data = (target, args, connection = 'root') => sluice.data(target, args, { connection });
const error = (target, args, connection = 'root') => sluice.error(target, args, { connection });

test('explain_query plans without running', async () => {
  const { plan_text, effective_level } = await data('db_query.explain_query', { sql: 'SELECT id FROM orders', level: 'costs' });
  assert.deepEqual([effective_level, plan_text.includes('cardinality=500')], ['verbose', true]);
  assert.ok(doris.statements.includes('EXPLAIN VERBOSE SELECT id FROM orders'));
  assert.ok(!doris.statements.includes('SELECT id FROM orders'));
});

test('a profile by SQL waits for the BEs, runs without a row limit, and can be fetched again by its id', async () => {
  const { query_id, profile } = await data(PROFILE, { sql: 'SELECT note FROM orders' });
  assert.match(profile, /Sql Statement: SELECT note FROM orders\n[^]*OLAP_SCAN_OPERATOR/);
  assert.equal(doris.profiles.get(query_id).rowLimit, undefined);
  assert.equal((await data(PROFILE, { query_id }, 'secondHttp')).profile, profile);
  assert.equal((await error(PROFILE, { query_id: 'ff-00' })).reason_code, 'QUERY_PROFILE_NOT_FOUND');
  const profiled = doris.profiles.size;
  await data('db_query.execute_query', { sql: 'SELECT 2' });
  assert.equal(doris.profiles.size, profiled);
});

test("another account's profile hides its values", async () => {
  doris.profiles.set('bb-02', { statement: AUDITED.stmt, asked: 1 });
  assert.match((await data(PROFILE, { query_id: 'bb-02' })).profile, /WHERE email = '\?' OR phone = '\[masked\]'\n/);
});

test('the profile API says why it cannot be used, and no redirect is followed', async () => {
  const reasons = { reader: 'PERMISSION_DENIED', noHttp: 'ENDPOINT_MISCONFIGURED', redirected: 'INVALID_RESPONSE' };
  for (const [connection, reason] of Object.entries(reasons)) {
    const { reason_code, remedy } = await sluice.availability(PROFILE, { connection });
    assert.equal(reason_code, `PROFILE_API_${reason}`);
    assert.match(remedy, connection === 'reader' ? /^GRANT ADMIN_PRIV .* TO 'reader'@'%';$/ : /http_port/);
  }
  assert.deepEqual(
    doris.requests.filter(({ node }) => node === 'be'),
    [],
  );
});

test('HTTPS checks the certificate', async () => {
  assert.equal((await sluice.availability(PROFILE, { connection: 'trusted' })).status, 'available');
  assert.match((await sluice.availability(PROFILE, { connection: 'untrusted' })).limitations[0], /self.signed/);
});

test('a diagnosis falls back on the plan and the audit log', async () => {
  const measured = await data(DIAGNOSE, { sql: 'SELECT note FROM orders', include_cluster_context: true });
  assert.deepEqual([measured.steps.profile.status, measured.tables[0].name], ['success', 'orders']);
  assert.equal((await data(DIAGNOSE, { sql: 'SELECT note FROM orders' }, 'reader')).steps.profile.status, 'unavailable');
  const earlier = await data(DIAGNOSE, { query_id: 'aa-01' });
  assert.deepEqual(
    earlier.findings.map(({ code }) => code),
    ['HIGH_SCAN_TO_RETURN_RATIO', 'LONG_RECORDED_DURATION'],
  );
  assert.deepEqual([earlier.steps.slow_query.status, earlier.audit_record.duration_ms], ['success', 12_000]);
  assert.doesNotMatch(JSON.stringify(earlier), /ada@|13800138000/);
  assert.equal((await error(DIAGNOSE, { query_id: 'ff-00' })).reason_code, 'QUERY_SQL_EVIDENCE_NOT_FOUND');
});

test('the trace id finds a query where last_query_id() is missing', async () => {
  doris.on(/^SELECT last_query_id\(\)$/, () => Promise.reject(dorisFailure("Can not found function 'last_query_id'")));
  assert.match((await data(PROFILE, { sql: 'SELECT total FROM orders' })).profile, /SELECT total FROM orders/);
});

test('slow queries come from the audit log, within the window that was asked for', async () => {
  doris.on(
    /audit_log WHERE is_query = 1 .* INTERVAL 5 MINUTE\) AND query_time >= 1000 AND user = 'etl' .* DESC LIMIT 21$/,
    recordsOf([AUDITED]),
  );
  const { items } = await data('db_query.list_slow_queries', { window_minutes: 5, user: 'etl' });
  assert.deepEqual(
    items.map((item) => [item.query_id, item.database, item.duration_ms, item.scan_rows, item.sql]),
    [['aa-01', 'shop', 12_000, 5_000_000, 'SELECT id FROM customers WHERE email = ? OR phone = ?']],
  );
  assert.match((await sluice.availability('db_query.list_slow_queries', { connection: 'reader' })).remedy, /^GRANT SELECT_PRIV/);
});

test('AI functions need the setting, and then an estimate under the cap', async () => {
  const QUERY = 'db_query.execute_query';
  const all = { sql: 'SELECT AI_SENTIMENT(body) FROM reviews' };
  assert.match((await error(QUERY, all)).message, /paid outside model.*aiFunctions/);
  const estimates = {
    [all.sql]: 40_000,
    'SELECT AI_SENTIMENT(body), EMBED(body) FROM reviews LIMIT 600': 1200,
    'SELECT id FROM reviews WHERE AI_FILTER(body) LIMIT 5': 40_000,
    'SELECT EMBED(body) FROM unmeasured': null,
  };
  for (const [sql, calls] of Object.entries(estimates)) {
    for (const target of [QUERY, PROFILE]) {
      const { reason_code, estimated_calls, message } = await error(
        target,
        { sql, max_rows: target === QUERY ? 1000 : undefined },
        'ai',
      );
      assert.deepEqual([reason_code, estimated_calls], ['QUERY_AI_CALL_LIMIT', calls], sql);
      assert.match(message, /Filter or sample first/);
    }
  }
  assert.deepEqual(
    doris.statements.filter((text) => /^SELECT.*(AI_|EMBED)/.test(text)),
    [],
  );
  for (const sql of [`${all.sql} LIMIT 20`, "SELECT AI_GENERATE('a')"])
    assert.equal((await data(QUERY, { sql }, 'ai')).row_count, 1);
  assert.equal((await data(QUERY, all, 'generous')).row_count, 1);
});

test('list_ai_resources never shows a key', async () => {
  const properties = {
    'ai.provider_type': 'OPENAI',
    'ai.model_name': 'small',
    'ai.endpoint': 'https://me:sk-1@models.example.com/v1?key=sk-2',
    'ai.api_key': 'sk-3',
    'ai.new_header': 'sk-4',
    'ai.max_token': '64',
  };
  const rows = Object.entries(properties).map((entry) => ['chat', 'ai', ...entry]);
  doris.on(/^SHOW RESOURCES$/, {
    columns: ['Name', 'ResourceType', 'Item', 'Value'],
    rows: [...rows, ['lake', 's3', 's3.region', 'x']],
  });
  const { items, max_calls } = await data('db_governance.list_ai_resources', {}, 'ai');
  const endpoint = 'https://models.example.com/v1';
  assert.deepEqual(items, [
    { name: 'chat', provider: 'OPENAI', model: 'small', endpoint, has_key: true, settings: { max_token: '64' } },
  ]);
  assert.equal(max_calls, 1000);
});

test('real plans and profiles are served whole', needsShared, async () => {
  const sample = (path) => readFileSync(join(SHARED, 'samples/doris', path), 'utf8');
  doris.on(/^EXPLAIN .*recorded/, {
    columns: ['Explain String'],
    rows: sample('explain/2.1-topn-filter.txt')
      .split('\n')
      .map((line) => [line]),
  });
  const { facets } = await data('db_query.explain_query', { sql: 'SELECT recorded' });
  assert.deepEqual([facets.has_sort, facets.has_join], [true, false]);
  assert.equal((await error('db_query.execute_query', { sql: 'SELECT EMBED(recorded)' }, 'ai')).estimated_calls, 150_000);
  for (const file of ['3.1.1-count-merged', '4.x-tpcds-q99-joins-merged', '4.x-scan-limit-full']) {
    const text = sample(`profile/${file}.txt`);
    doris.route(/profile\/text\/cc-03$/, feAnswer({ profile: text }));
    const { nodes, profile } = await data(PROFILE, { query_id: 'cc-03' });
    assert.ok(nodes.length > 1, file);
    assert.equal(profile.match(/_OPERATOR.*/g).join(), text.match(/_OPERATOR.*/g).join(), file);
  }
});
