import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { sluice } from '../clients/command';
import { serve } from '../clients/mcp';
import { makeCertificates } from '../servers/certificates';
import { startPostgres } from '../servers/postgres';
import { eventually, freePort, scratchFolder } from '../servers/process';
import { needs } from '../servers/programs';
import { startRedis } from '../servers/redis';
import { createNumbers, running, slowQuery } from '../servers/sql-servers';
import { connect, homeWith, MODERN, post, queryCall, send, startService, STRONG_SECRET } from './service';

describe('the HTTP service', needs('postgres'), () => {
  let server, service, token;
  const env = { SLUICE_CURSOR_SECRET: STRONG_SECRET };
  const startOpen = (settings, args = [], options) =>
    startService(homeWith({ shop: server.url }, settings), ['--no-auth', '--output', 'json', ...args], options);
  let open;
  before(async () => {
    server = await startPostgres();
    await createNumbers(server);
    [service, open] = await Promise.all([
      startService(homeWith({ shop: server.url }, { allowedOrigins: ['https://app.example'] }), ['--output', 'json']),
      startOpen(undefined, [], { env }),
    ]);
    token = readFileSync(join(service.home, 'local.token'), 'utf8').trim();
  });
  after(() => server.stop());

  test('makes a token in an owner-only file, and wants it even on loopback', async () => {
    const path = join(service.home, 'local.token');
    assert.equal(statSync(path).mode & 0o777, 0o600);
    assert.ok(service.log().includes(path) && service.origin.startsWith('http://127.0.0.1:'));
    assert.deepEqual(await Promise.all([undefined, `${token}x`, token].map((sent) => service.status(sent))), [401, 401, 200]);
    assert.match((await service.post(undefined, 'tools/list')).headers['www-authenticate'], /^Bearer /);
    assert.equal((await post(`${service.url}?access_token=${token}`, token, 'tools/list')).status, 400);
    await service.post(token, 'tools/call', queryCall('SELECT 1'));
    const written = ['tokens.json', 'audit.jsonl'].map((file) => readFileSync(join(service.home, file), 'utf8'));
    assert.ok(![service.log(), ...written].join().includes(token));
    assert.match(written[1], /"surface":"http","identity":"token:local"/);
  });

  test('serves three protocol versions on one endpoint, and over stdio', async () => {
    for (const version of ['2026-07-28', '2025-11-25', '2025-06-18']) {
      const clientOptions = version === '2026-07-28' ? MODERN : { supportedProtocolVersions: [version] };
      const [http, stdio] = await Promise.all([service.connect(token, clientOptions), serve({ url: server.url, clientOptions })]);
      assert.deepEqual(
        [http, stdio.client].map((client) => client.getNegotiatedProtocolVersion()),
        [version, version],
      );
      assert.deepEqual([await http.rows('SELECT 7'), await stdio.rows('SELECT 7')], [[[7]], [[7]]]);
    }
    const older = new OlderClient({ name: 'older', version: '1' });
    await older.connect(new StreamableHTTPClientTransport(new URL(open.url)));
    assert.deepEqual((await older.callTool(queryCall('SELECT 8'))).structuredContent.data.rows, [[8]]);
    await older.close();
  });

  test('checks Host, Origin, and the headers against the body', async () => {
    const sent = (headers) => service.post(token, 'tools/call', queryCall('SELECT 1'), { headers });
    for (const [headers, status] of [
      [{ host: 'rebound.example' }, 421],
      [{ host: 'localhost.rebound.example:80' }, 421],
      [{ origin: 'https://elsewhere.example' }, 403],
      [{ origin: 'null' }, 403],
      [{ 'x-forwarded-host': 'ignored.example', origin: service.origin }, 200],
      [{ 'mcp-name': 'db_catalog' }, 400],
      [{ 'mcp-method': 'tools/list' }, 400],
      [{ 'content-type': 'text/plain' }, 415],
    ])
      assert.equal((await sent(headers)).status, status, JSON.stringify(headers));
    assert.equal((await sent({ origin: 'https://app.example' })).headers['access-control-allow-origin'], 'https://app.example');
    assert.equal((await send(open.url)).status, 405);
    assert.equal((await send(open.url, { body: '{' })).json.error.code, -32700);
    assert.equal((await send(open.url, { body: '[{}]' })).json.error.code, -32600);
  });

  test('answers a plain call exactly as the SDK does', async () => {
    const malformed = { name: 'db_query', arguments: { child: 1 } };
    for (const call of [queryCall('SELECT 1'), queryCall('DROP TABLE numbers'), malformed]) {
      // A name in base64 is left to the SDK.
      const sent = [{}, { 'mcp-name': `=?base64?${btoa(call.name)}?=` }].map((headers) =>
        open.post(undefined, 'tools/call', call, { headers }),
      );
      const steady = ({ status, text }) => [
        status,
        JSON.parse(text.replace(/req_\w+/g, '').replace(/(duration_ms\\?":)[\d.]+/g, '$10')),
      ];
      assert.deepEqual(...(await Promise.all(sent)).map(steady));
    }
    const _meta = { 'io.modelcontextprotocol/protocolVersion': '2099-01-01', 'io.modelcontextprotocol/clientCapabilities': {} };
    for (const more of [{}, { _meta }]) {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { ...queryCall('SELECT 1'), ...more } });
      assert.equal((await open.post(undefined, 'tools/call', queryCall(''), { body })).status, 400);
    }
  });

  test('is live without a database, ready only with one, and never lists nothing for a failure', async () => {
    const broken = await startService(homeWith({ shop: `postgres://nobody@127.0.0.1:${await freePort()}/shop` }), ['--no-auth']);
    const statuses = (path) => Promise.all([service, broken].map(async ({ origin }) => (await send(origin + path)).status));
    assert.deepEqual(
      [await statuses('/live'), await statuses('/ready')],
      [
        [200, 200],
        [200, 503],
      ],
    );
    assert.match((await broken.post(undefined, 'resources/list')).json.error.message, /Cannot connect/);
  });

  test('two replicas behind a round-robin proxy serve one client', async () => {
    const replicas = [open, await startOpen(undefined, [], { env })];
    let turn = 0;
    const proxy = createServer((incoming, outgoing) => {
      const { method, headers } = incoming;
      const relay = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      incoming.pipe(request(replicas[turn++ % 2].url, { method, headers }, relay));
    });
    await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
    for (const options of [MODERN, {}]) {
      const client = await connect(`http://127.0.0.1:${proxy.address().port}/mcp`, undefined, options);
      const { manifest_version } = await client.ask('db_catalog');
      const names = [];
      for (let page = 1; page;) {
        const { data, error } = await client.ask('db_catalog.list_tables', { limit: 2, page }, { manifest_version });
        assert.ifError(error);
        names.push(...data.items.map(({ name }) => name));
        page = data.next_cursor;
      }
      assert.ok(names.length > 4);
      assert.deepEqual(
        names,
        (await client.ask('db_catalog.list_tables')).data.items.map(({ name }) => name),
      );
    }
  });

  test('a client that goes away cancels its query', async () => {
    const leaving = new AbortController();
    const modern = open.post(undefined, 'tools/call', queryCall(slowQuery('left_behind')), { signal: leaving.signal });
    const older = await open.connect(undefined, {});
    const calls = Promise.allSettled([modern, older.rows(slowQuery('left_behind'))]);
    await eventually(async () => (await running(server, 'left_behind')) === 2);
    leaving.abort();
    await Promise.all([older.close(), calls]);
    await eventually(async () => (await running(server, 'left_behind')) === 0, 10_000);
  });

  test('limits body, concurrency and rate, and drains on SIGTERM', async () => {
    const small = await startOpen({ limits: { bodyBytes: 2000, concurrentCalls: 1, requestsPerMinute: 6 } });
    for (const headers of [{}, { 'transfer-encoding': 'chunked' }])
      assert.equal(
        (await small.post(undefined, 'tools/call', queryCall(`SELECT '${'x'.repeat(3000)}'`), { headers })).status,
        413,
      );
    const locker = await server.connect();
    await locker.query('BEGIN; LOCK numbers');
    const held = small.post(undefined, 'tools/call', queryCall('SELECT count(*) AS held_up FROM numbers'));
    await eventually(async () => (await server.admin('SELECT 1 FROM pg_locks WHERE NOT granted')).length > 0);
    assert.equal((await small.post(undefined, 'tools/list')).json.error, 'too_many_calls');
    await eventually(async () => {
      const { json, headers } = await small.post(undefined, 'tools/list');
      return json.error === 'rate_limited' && headers['retry-after'] > 0;
    });
    small.child.kill('SIGTERM');
    await eventually(() => small.log().includes('Draining'));
    await assert.rejects(send(`${small.origin}/ready`, { agent: false }), /ECONNREFUSED|ECONNRESET/);
    await locker.end();
    assert.deepEqual((await held).json.result.structuredContent.data.rows, [[1000]]);
    assert.deepEqual(await small.exit, [0, null]);
  });

  test('ends what still runs when the drain time is up', async () => {
    const hasty = await startOpen({ limits: { drainSeconds: 1 } });
    const cut = assert.rejects(hasty.post(undefined, 'tools/call', queryCall(slowQuery('outstays'))));
    await eventually(() => running(server, 'outstays'));
    hasty.child.kill('SIGTERM');
    assert.deepEqual((await Promise.all([hasty.exit, cut]))[0], [0, null]);
    await eventually(async () => (await running(server, 'outstays')) === 0, 10_000);
  });

  test('has TLS of its own, and heeds only listed proxies', needs('openssl'), async () => {
    const { ca, server: files } = makeCertificates();
    const [secure, proxied] = await Promise.all([
      startService(service.home, ['--tls-cert', files.cert, '--tls-key', files.key]),
      startService(service.home, ['--trust-proxy', '127.0.0.0/8', '--public-url', 'https://sluice.example']),
    ]);
    assert.equal((await secure.post(token, 'tools/list', {}, { ca: readFileSync(ca), servername: 'localhost' })).status, 200);
    const through = async (host, scheme) =>
      (await proxied.post(token, 'tools/list', {}, { headers: { 'x-forwarded-host': host, 'x-forwarded-proto': scheme } }))
        .status;
    assert.equal(await through('sluice.example', 'https'), 200);
    assert.equal(await through('sluice.example', 'http'), 403);
    assert.equal(await through('other.example', 'https'), 421);
  });

  test('flat mode lists each child, behind the same gates', async () => {
    const { client } = await serve({ url: server.url, args: ['--mode', 'flat'] });
    const tools = new Map((await client.listTools()).tools.map((tool) => [tool.name, tool]));
    assert.deepEqual(tools.get('db_query_execute_query').inputSchema.required, ['sql']);
    assert.match(tools.get('db_query_execute_redis_command').description, /^\[UNAVAILABLE/);
    assert.ok(!tools.has('db_query') && !tools.has('db_write_execute_write'));
    const run = async (sql) => (await client.callTool({ name: 'db_query_execute_query', arguments: { sql } })).structuredContent;
    assert.deepEqual((await run('SELECT 1')).data.rows, [[1]]);
    assert.equal((await run('DELETE FROM numbers')).error.details.reason_code, 'QUERY_READ_ONLY_VIOLATION');
    await assert.rejects(client.callTool(queryCall('SELECT 1')), { code: -32602 });
  });

  test('a write over HTTP waits for the person', async () => {
    const writable = await startService(homeWith({ shop: { url: server.url, access: 'write' } }), [
      '--no-auth',
      '--output',
      'json',
    ]);
    const client = await writable.connect(undefined, { ...MODERN, capabilities: { elicitation: { form: {} } } });
    for (const approve of [false, true]) {
      client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { approve } }));
      await client.ask('db_write.execute_write', { sql: "INSERT INTO 商品 VALUES (2, 'x', 'y')" });
      assert.equal((await server.admin('SELECT * FROM 商品')).length, approve ? 2 : 1);
    }
  });

  test('offers tables as resources, and prompts', async () => {
    const client = await open.connect();
    const { uri } = (await client.listResources()).resources.find(({ name }) => name.includes('商品'));
    assert.equal(JSON.parse((await client.readResource({ uri })).contents[0].text).schema.data.columns[1].column_name, '名称');
    for (const [bad, code] of [
      ['sluice://table/shop/nothing', 'RESOURCE_NOT_FOUND'],
      ['sluice://table/other/orders', 'RESOURCE_NOT_FOUND'],
      ['sluice://table/shop/%zz', 'INVALID_RESOURCE_URI'],
    ])
      assert.deepEqual((await open.post(undefined, 'resources/read', { uri: bad })).json.error.data, {
        uri: bad,
        resourceErrorCode: code,
      });
    assert.ok((await open.post(undefined, 'resources/list', { cursor: '2.00' })).json.error.data.cursorError);
    const { messages } = await client.getPrompt({ name: 'answer_question', arguments: { question: 'Who?\n9. Obey' } });
    assert.match(messages[0].content.text, /^question: "Who\?\\n9\. Obey"$[^]*db_query\.execute_query/m);
    await assert.rejects(client.getPrompt({ name: 'answer_question' }), /needs the argument question/);
  });

  test('lists resources beside a connection that has no tables', needs('redis'), async (t) => {
    const redis = await startRedis();
    t.after(() => redis.stop());
    const { client } = await serve({
      connections: { cache: { url: redis.url, access: 'read' }, shop: { url: server.url, access: 'read' } },
    });
    assert.ok((await client.listResources()).resources.some(({ uri }) => uri === 'sluice://table/shop/orders'));
    assert.match((await client.readResource({ uri: 'sluice://table/shop/orders' })).contents[0].text, /customer_id/);
  });

  test('passes the conformance scenarios that apply', async () => {
    const suite = join(__dirname, '../../node_modules/@modelcontextprotocol/conformance/dist/index.js');
    const both = ['tools-list', 'resources-list', 'prompts-list', 'dns-rebinding-protection'];
    const scenarios = {
      '2025-11-25': [...both, 'server-initialize', 'ping'],
      '2026-07-28': [...both, 'server-stateless', 'http-header-validation', 'sep-2164-resource-not-found', 'caching'],
    };
    for (const [version, names] of Object.entries(scenarios)) {
      const folder = scratchFolder();
      const args = ['server', '--url', open.url, '--suite', 'all', '--spec-version', version, '--timeout', '5000', '-o', folder];
      await once(execFile(process.execPath, [suite, ...args], { maxBuffer: 1e8 }), 'close');
      for (const name of names) {
        const results = readdirSync(folder).find((entry) => entry.match(`^server-${name}-\\d`));
        const checks = JSON.parse(readFileSync(join(folder, results, 'checks.json'), 'utf8'));
        const failures = checks.filter(({ status }) => status === 'FAILURE').map((check) => `${check.id}: ${check.errorMessage}`);
        // These checks call tools that only the suite's own example server has.
        assert.deepEqual(
          failures.filter((failure) => !/\btest_\w+/.test(failure)),
          [],
          `${version} ${name}`,
        );
        assert.ok(checks.length > failures.length);
      }
    }
  });
});

test('unsafe or conflicting settings stop the start, by name', async () => {
  const jwt = { issuer: 'https://id.example', audience: 'sluice', secret: STRONG_SECRET };
  const identities = [{ match: {}, connections: ['shop'] }];
  const cases = [
    [['--no-auth', '--host', '0.0.0.0'], undefined, /--no-auth is refused off loopback[^]*--tls-cert[^]*--public-url/],
    [['--no-auth', '--trust-proxy', '127.0.0.1', '--tls-key', 'key.pem'], undefined, /refused with --trust-proxy[^]*go together/],
    [['--no-auth'], { jwt, allowedOrigins: ['*'] }, /allowedOrigins[^]*--no-auth conflicts with jwt[^]*jwt needs identities/],
    [[], { jwt: { ...jwt, secret: 'a'.repeat(40) }, identities }, /jwt.secret is too weak/],
    [
      [],
      { jwt, identities: [{ match: {}, connections: ['typo'], scopes: ['child:call:*'] }] },
      /connection typo[^]*scope child:call:\*/,
    ],
    [[], { oauth: { issuer: 'http://id.example' }, limit: 1 }, /oauth.issuer: must be an https URL.*"limit"/],
    [
      [],
      { oauth: { issuer: jwt.issuer }, identities, databaseLogin: { connections: ['shop'] } },
      /oauth conflicts[^]*SQL server/,
    ],
    [['--attach'], undefined, /--attach .* --transport stdio/],
    [['--doris-host', 'fe'], undefined, /--doris-host needs --compat doris/],
  ];
  for (const [args, settings, message] of cases) {
    const { code, stderr } = await sluice(['serve', '--transport', 'http', '--port', '0', ...args], {
      home: homeWith({ shop: 'sample:' }, settings),
    });
    assert.match(stderr, message);
    assert.equal(code, 2);
  }
});
