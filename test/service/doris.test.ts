import { exportSPKI, generateKeyPair, SignJWT } from 'jose';
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { sluice } from '../clients/command';
import { serve } from '../clients/mcp';
import { BINDINGS, MODEL, modelFolder } from '../semantic/files';
import { DORIS_PASSWORDS, startDoris } from '../servers/doris';
import { scratchFolder } from '../servers/process';
import { connect, homeWith, send, startService, STRONG_SECRET } from './service';

const sha512 = (token) => `sha512:${createHash('sha512').update(token).digest('hex')}`;
const [GLOBAL, ROUTED, NARROW] = ['global', 'routed', 'narrow'].map((name) => name + STRONG_SECRET);

describe('--compat doris, on the stand-in', () => {
  let doris, service, client, writeTokens;
  const cwd = scratchFolder();
  before(async () => {
    doris = await startDoris();
    const variables = {
      TRANSPORT: 'http',
      SERVER_PORT: 0,
      DORIS_HOST: '"127.0.0.1"',
      DORIS_PORT: 1,
      DORIS_DATABASE: 'shop # ours',
    };
    const more = {
      ENABLE_TOKEN_AUTH: 'True',
      TOKEN_ADMIN: GLOBAL,
      TOKEN_HASH_ALGORITHM: 'sha256',
      DEFAULT_RESULT_ROWS: 3,
      MAX_RESULT_ROWS: 50,
      MCP_LIST_PAGE_SIZE: 4,
    };
    writeFileSync(
      join(cwd, '.env'),
      `\uFEFF${Object.entries({ ...variables, ...more })
        .map((pair) => pair.join('='))
        .join('\r\n')}`,
    );
    const database_config = {
      host: '127.0.0.1',
      port: doris.port,
      user: 'reader',
      password: DORIS_PASSWORDS.reader,
      database: 'shop',
    };
    const tokens = [
      { token_id: 'long', token_digest: sha512(`long${STRONG_SECRET}`) },
      { token_id: 'aged', token: `aged${STRONG_SECRET}`, created_at: '2020-01-01T00:00:00Z' },
      {
        token_id: 'routed',
        token_digest: `sha256:${createHash('sha256').update(ROUTED).digest('hex')}`,
        expires_at: '2999-01-01T00:00:00',
        database_config,
      },
      { token_id: 'narrow', token: NARROW, expires_at: null, permissions: ['child:call:doris_catalog:list_tables'] },
    ];
    writeTokens = (revoked_tokens = []) =>
      writeFileSync(join(cwd, 'tokens.json'), JSON.stringify({ version: '2.0', tokens, revoked_tokens }));
    writeTokens();
    const args = ['--compat', 'doris', '--db-port', doris.port, '--workers', '2', '--log-level', 'INFO'];
    service = await startService(homeWith(), args, { cwd, flags: [], env: { DORIS_FE_HTTP_PORT: doris.httpPort } });
    client = await service.connect(GLOBAL);
  });
  after(() => doris.stop());

  test('has its tools, manifests and size ceilings', async () => {
    const { tools } = await client.listTools();
    assert.equal(tools.length, 8);
    assert.ok(JSON.stringify(tools).length < 24 * 1024);
    assert.doesNotMatch(JSON.stringify(tools), /\bdb_|get_schema_context|redis/i);
    for (const { name } of tools) {
      const manifest = await client.ask(name);
      assert.equal(manifest.domain, name);
      assert.ok(JSON.stringify(manifest).length < 16 * 1024, name);
      assert.doesNotMatch(JSON.stringify(manifest), /\bdb_(query|catalog)|CAPABILITY_AVAILABLE|SERVER_VERSION/);
    }
    const { children, manifest_version } = await client.ask('doris_catalog');
    assert.match(manifest_version, /^catalog\.[0-9a-f]{12}$/);
    assert.deepEqual(
      children.map(({ name }) => name),
      ['list_catalogs', 'list_databases', 'list_tables', 'get_table_context', 'get_table_size'],
    );
    assert.match(children[0].description, /^\[AVAILABLE \| Doris 3\.0\.8 \| catalog_metadata\] /);
    assert.deepEqual(children[0].input_schema.properties.pattern, { type: 'string', minLength: 1 });
    assert.deepEqual(children[0].availability.detected_versions, { master_fe: ['3.0.8'], be: ['3.0.8'] });
    await assert.rejects(client.ask('db_query'), { code: -32602 });
  });

  test('has its envelope, with rows as objects, and its limits', async () => {
    const { data, metadata, ...rest } = await client.ask('doris_query.execute_query', { sql: 'SELECT id, total FROM orders' });
    assert.deepEqual(Object.keys(rest).sort(), ['child_tool', 'domain', 'manifest_version', 'mode', 'warnings']);
    assert.deepEqual(Object.keys(metadata), ['request_id', 'duration_ms', 'source', 'truncated']);
    assert.deepEqual([data.status, data.metadata.truncation_reason, data.data.row_count], ['partial', 'row_limit', 3]);
    assert.deepEqual([data.data.columns, data.data.rows[0]], [[{ name: 'id' }, { name: 'total' }], { id: 1, total: '0.50' }]);
    doris.on(/AS db_query FROM orders/, {
      columns: [['a', 'BIGINT'], ['a', 'BIGINT'], ['a_2', 'DATETIME'], 'db_query'],
      rows: [[1, 2, '2025-01-02 03:04:05', 'db_query']],
    });
    const odd = await client.ask('doris_query.execute_query', {
      sql: 'SELECT id AS a, id AS a, placed AS a_2, note AS db_query FROM orders',
    });
    assert.deepEqual(odd.data.data.rows, [{ a: 1, a_3: 2, a_2: '2025-01-02T03:04:05', db_query: 'db_query' }]);
    for (const [args, reason_code] of [
      [{ sql: 'SELECT 1', max_rows: 51 }, 'QUERY_ARGUMENT_INVALID'],
      [{ sql: 'DROP TABLE orders' }, 'QUERY_READ_ONLY_VIOLATION'],
    ]) {
      const { error } = await client.ask('doris_query.execute_query', args);
      assert.deepEqual(
        [error.code, error.details],
        ['CHILD_ARGUMENTS_INVALID', { rediscover: false, reason_code, status_code: 400 }],
      );
    }
    assert.deepEqual(doris.writes, []);
  });

  test('has its resources, prompts and paths', async () => {
    const uris = (await client.listResources()).resources.map(({ uri }) => uri);
    assert.ok(['table/orders', 'view/big_orders', 'stats/database'].every((path) => uris.includes(`doris://${path}`)));
    const read = async (path) => JSON.parse((await client.readResource({ uri: `doris://${path}` })).contents[0].text);
    assert.deepEqual(
      [(await read('table/customers')).comment, (await read('table/my-db/events')).database_name],
      ['People who buy', 'my-db'],
    );
    doris.on(/view_definition FROM information_schema.views/i, { columns: ['view_definition'], rows: [['SELECT 500']] });
    doris.on(/^SHOW COLUMNS FROM information_schema.views/i, {
      columns: ['Field', 'Type'],
      rows: ['TABLE_SCHEMA', 'TABLE_NAME', 'VIEW_DEFINITION'].map((name) => [name, 'text']),
    });
    assert.equal((await read('view/big_orders')).definition, 'SELECT 500');
    const { last_updated, ...statistics } = await read('stats/database');
    assert.deepEqual(statistics, { database_name: 'shop', table_count: 3, view_count: 1, total_rows: 503 });
    await assert.rejects(read('view/orders'), ({ data }) => data.uri === 'doris://view/orders');
    assert.equal((await client.listPrompts()).prompts.length, 6);
    const { messages } = await client.getPrompt({ name: 'sales_analysis', arguments: { date_range: 'May' } });
    assert.match(messages[0].content.text, /doris_query\.execute_query/);
    assert.equal((await send(`${service.origin}/health`)).json.status, 'healthy');
    assert.deepEqual((await send(`${service.origin}/ready`)).json.checks, { service: 'ready', doris: 'ready' });
    assert.equal((await (await connect(`${service.url}/legacy`, GLOBAL, {})).ask('doris_query')).mode, 'manifest');
  });

  test('has its token file: routes, permissions and revocation', async () => {
    const { data } = await (await service.connect(NARROW)).ask('doris_catalog.list_tables', { database: 'my-db' });
    assert.equal(data.data.items[0].name, 'events');
    assert.equal((await service.post(NARROW, 'tools/list')).json.result.tools.length, 1);
    const { error } = await (await service.connect(ROUTED)).ask('doris_catalog.list_tables', { database: 'my-db' });
    assert.match(error.message, /denied for user 'reader'/);
    assert.equal(
      (await service.post(undefined, 'tools/list', {}, { headers: { authorization: `Token ${NARROW}` } })).status,
      200,
    );
    assert.deepEqual(await Promise.all(['long', 'aged'].map((name) => service.status(name + STRONG_SECRET))), [200, 401]);
    writeTokens([{ token_digest: `sha256:${createHash('sha256').update(NARROW).digest('hex')}` }]);
    assert.deepEqual([await service.status(NARROW), await service.status(undefined)], [401, 401]);
  });

  test('offers a Doris sign-in no child until that is turned on', async () => {
    const { origin } = await startService(homeWith(), ['--compat', 'doris'], { env: { ENABLE_DORIS_OAUTH_AUTH: 'true' } });
    const { scopes_supported } = (await send(`${origin}/.well-known/oauth-protected-resource`)).json;
    assert.ok(scopes_supported.includes('tool:list') && !scopes_supported.join().includes('child:'));
  });

  test('takes its JWT and Ossie settings, and offers models as resources', async () => {
    const { publicKey, privateKey } = await generateKeyPair('RS256');
    const { folder, write } = modelFolder();
    const inShop = (text) => text.replaceAll('buyers', 'customers').replaceAll('deals', 'orders');
    write(inShop(MODEL), inShop(BINDINGS));
    const env = {
      ENABLE_JWT_AUTH: 'true',
      JWT_PUBLIC_KEY: (await exportSPKI(publicKey)).replaceAll('\n', '\\n'),
      OSSIE_ENABLED: 'true',
      OSSIE_MODEL_DIRECTORY: folder,
      OSSIE_BINDING_MANIFEST: 'bindings.yaml',
    };
    const args = ['--compat', 'doris', '--db-host', '127.0.0.1', '--db-port', doris.port, '--db-database', 'shop'];
    const claims = { sub: 'ana', iss: 'doris-mcp-server', aud: 'doris-mcp-client' };
    const token = await new SignJWT(claims).setExpirationTime('1h').setProtectedHeader({ alg: 'RS256' }).sign(privateKey);
    const client = await (await startService(homeWith(), args, { env })).connect(token);
    const { uri } = (await client.listResources()).resources.at(-1);
    assert.match(uri, /^doris:\/\/semantic\/models\/retail%2Fmain\/\w+$/);
    assert.equal(JSON.parse((await client.readResource({ uri })).contents[0].text).provenance.model_ref, 'retail/main');
    await assert.rejects(client.readResource({ uri: `${uri}0` }));
  });

  test('serves flat tools over stdio', async () => {
    const args = ['--compat', 'doris', '--doris-host', '127.0.0.1', '--doris-port', `${doris.port}`, '--doris-database', 'shop'];
    const { client } = await serve({ args, env: { MCP_TOOL_EXPOSURE_MODE: 'flat', DORIS_FE_HTTP_PORT: `${doris.httpPort}` } });
    const { tools } = await client.listTools();
    assert.equal(tools.length, 55);
    assert.ok(tools.every(({ name, description }) => name.startsWith('doris_') && description.startsWith('[')));
    const { structuredContent } = await client.callTool({
      name: 'doris_query_execute_query',
      arguments: { sql: 'SELECT name FROM customers' },
    });
    assert.deepEqual(structuredContent.data.data.rows, [{ name: 'Ada' }, { name: 'Bo' }]);
  });

  test('stops on a weak token, a misspelt switch or a conflict', async () => {
    for (const [env, args, message] of [
      [{ TOKEN_CI: 'short' }, [], /TOKEN_CI is too weak/],
      [{ ENABLE_TOKEN_AUTH: 'ture' }, [], /ENABLE_TOKEN_AUTH must be true or false/],
      [{}, ['--no-auth'], /--no-auth conflicts with ENABLE_TOKEN_AUTH/],
    ])
      assert.match((await sluice(['serve', '--compat', 'doris', ...args], { cwd, env })).stderr, message);
  });
});
