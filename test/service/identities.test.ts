import { exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, describe, test } from 'node:test';
import { DOMAINS } from '../../src/tools/domains';
import { sluice } from '../clients/command';
import { startPostgres } from '../servers/postgres';
import { freePort } from '../servers/process';
import { needs } from '../servers/programs';
import { createToken, homeWith, startService, STRONG_SECRET } from './service';

const TENANTS = ['ana', 'bob'];
const scoped = (...scopes) => ['--connection', 'ana', '--scope', scopes.join()];

describe('identities and scopes', needs('postgres'), () => {
  let server, service, home, keys;
  const claims = { issuer: 'https://id.example', audience: 'sluice' };
  const identities = [
    { match: { 'realm.roles': 'north' }, connections: ['ana'] },
    { match: { team: 'south' }, connections: ['bob'], scopes: ['child:call:db_query:execute_query'] },
  ];
  const signed = (payload, key = keys.privateKey, alg = 'RS256') =>
    new SignJWT({ iss: claims.issuer, aud: 'sluice', sub: 'someone', exp: Date.now() / 1000 + 600, ...payload })
      .setProtectedHeader({ alg })
      .sign(key);
  const account = (name) => server.urlFor(`${name}:${name}-Pa55`);

  before(async () => {
    [server, keys] = await Promise.all([startPostgres({ fixture: false }), generateKeyPair('RS256')]);
    await server.admin(`CREATE TABLE notes (owner text, body text); ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON notes USING (owner = current_user); GRANT SELECT ON notes TO PUBLIC`);
    for (const name of TENANTS)
      await server.admin(`CREATE ROLE ${name} LOGIN PASSWORD '${name}-Pa55'; INSERT INTO notes VALUES ('${name}', 'of ${name}');
        CREATE TABLE ledger_${name} (id int); GRANT SELECT ON ledger_${name} TO ${name}`);
    const connections = { admin: server.url, ana: account('ana'), bob: account('bob'), stale: server.urlFor('ana:wrong') };
    home = homeWith(connections, { jwt: { ...claims, publicKey: await exportSPKI(keys.publicKey) }, identities });
    service = await startService(home, ['--output', 'json']);
  });
  after(() => server.stop());

  test('two tokens, 1,000 interleaved calls, and neither sees anything of the other', async () => {
    const shared = [
      'db_query:execute_query',
      'db_catalog:list_tables',
      'db_catalog:get_schema_context',
      'db_catalog:list_connections',
    ];
    const own = { ana: 'explain_query', bob: 'list_slow_queries' };
    await Promise.all(
      TENANTS.map(async (name, index) => {
        const scopes = [...shared, `db_query:${own[name]}`].map((child) => `child:call:${child}`);
        const client = await service.connect(await createToken(home, name, '--connection', name, '--scope', scopes.join()));
        const other = TENANTS[1 - index];
        const calls = [
          [['db_query.execute_query', { sql: 'SELECT body FROM notes' }], `[["of ${name}"]]`],
          [['db_catalog.list_tables'], `ledger_${name}`],
          [['db_catalog.get_schema_context', { question: 'ledger' }], `ledger_${name}`],
          [['db_query.execute_query', { sql: 'SELECT * FROM ledger_x' }], `ledger_${name}`],
          [['db_catalog.list_connections'], `"${name}"`],
          [['db_query'], own[name]],
          [['db_query.nothing'], own[name]],
          [['db_query.execute_query', { sql: 'SELECT 1' }, { connection: 'admin' }], 'CONNECTION_NOT_FOUND'],
        ];
        let made = 0;
        async function work() {
          while (made < 500) {
            const [call, expected] = calls[made++ % calls.length];
            const answer = JSON.stringify(await client.ask(...call));
            assert.ok(answer.includes(expected), answer);
            assert.doesNotMatch(answer, new RegExp(`(\\b|_)${other}\\b|${own[other]}`));
          }
        }
        await Promise.all(Array.from({ length: 8 }, work));
      }),
    );
  });

  test('an identity never falls back to another account', async () => {
    for (const [connection, reason] of [
      ['stale', 'CONNECTION_UNREACHABLE'],
      ['gone', 'CONNECTION_REQUIRED'],
    ]) {
      const client = await service.connect(await createToken(home, connection, '--connection', connection));
      assert.equal((await client.ask('db_query.execute_query', { sql: 'SELECT 1' })).error.details.reason_code, reason);
    }
  });

  test('tokens are listed without their secrets, expire, and are revoked at once', async () => {
    const [token, expired] = await Promise.all([
      createToken(home, 'brief', '--all-connections'),
      createToken(home, 'old', '--all-connections', '--days', '0.00000001'),
    ]);
    assert.deepEqual([await service.status(token), await service.status(expired)], [200, 401]);
    assert.equal((await sluice(['token', 'revoke', 'brief'], { home })).code, 0);
    assert.equal(await service.status(token), 401);
    const { stdout } = await sluice(['token', 'list'], { home });
    assert.ok(/^brief\trevoked/m.test(stdout) && /^old\texpired/m.test(stdout) && !stdout.includes(token));
    assert.match((await sluice(['token', 'create', 'x'], { home })).stderr, /--connection NAME/);
    assert.match((await sluice(['token', 'create', 'x', ...scoped('child:call:db_query:*')], { home })).stderr, /no scope/);
  });

  test('discovery grants no call, and what is hidden looks like what does not exist', async () => {
    const token = await createToken(
      home,
      'narrow',
      ...scoped('child:call:db_query:execute_query', 'child:discover:db_query:compare_queries'),
    );
    const client = await service.connect(token);
    const { children } = await client.ask('db_query');
    assert.deepEqual(
      children.map(({ name, availability }) => [name, availability.reason_code]),
      [
        ['execute_query', 'CAPABILITY_AVAILABLE'],
        ['compare_queries', 'CHILD_CALL_PERMISSION_DENIED'],
      ],
    );
    const refusal = async (child) => JSON.stringify(await client.ask(`db_query.${child}`, {})).replace(`child ${child}`, '');
    for (const child of ['compare_queries', 'explain_query', 'list_tables'])
      assert.equal(await refusal(child), await refusal('nothing'));
    const tool = async (name) => (await service.post(token, 'tools/call', { name, arguments: {} })).text.replaceAll(name, '');
    assert.equal(await tool('db_catalog'), await tool('db_nothing'));

    const slow = { sql: 'SELECT count(*) FROM generate_series(1, 90000000)', timeout_ms: 50 };
    const hints = await Promise.all(
      [slow, { sql: 'SELECT * FROM zzzzzzzzzzzz' }].map((args) => client.ask('db_query.execute_query', args)),
    );
    assert.equal(hints[0].error.code, 'CHILD_EXECUTION_TIMEOUT');
    assert.doesNotMatch(JSON.stringify(hints), /explain_query|db_catalog/);
    const { status, headers } = await service.post(token, 'resources/list');
    assert.deepEqual([status, /insufficient_scope.*scope="resource:list"/.test(headers['www-authenticate'])], [403, true]);
  });

  test('no description, manifest or prompt names a hidden child, in any domain or mode', async () => {
    const flat = await startService(home, ['--mode', 'flat']);
    const all = DOMAINS.filter(({ writes }) => !writes).flatMap((domain) =>
      domain.children.map((child) => [domain.name, child.name]),
    );
    const text = await startService(home);
    for (const [domain, child] of all) {
      const token = await signed({ realm: { roles: ['north'] }, scope: `tool:list prompt:get child:call:${domain}:${child}` });
      const answers = await Promise.all([
        service.post(token, 'tools/list'),
        flat.post(token, 'tools/list'),
        ...[service, text].map(({ post }) => post(token, 'tools/call', { name: domain, arguments: {} })),
        service.post(token, 'prompts/get', { name: 'explore_database' }),
      ]);
      const said = answers.map((answer) => answer.text);
      assert.ok(
        said.slice(0, 4).every((answer) => answer.includes(child)),
        said.join('\n'),
      );
      const hidden = all.flat().filter((name) => name !== domain && name !== child);
      assert.doesNotMatch(said.join(), new RegExp(`\\b(${hidden.join('|')})\\b`));
    }
  });

  test('a result names no hidden child in its advice, and keeps the data as it is', async () => {
    await server.admin(
      `CREATE TABLE events (at timestamptz); INSERT INTO events VALUES ('2020-01-01'); GRANT SELECT ON events TO ana`,
    );
    const scopes = ['db_pipeline:monitor_data_freshness', 'db_query:execute_query'].map((child) => `child:call:${child}`);
    const advice = async (name, ...more) => {
      const client = await service.connect(await createToken(home, name, ...scoped(...scopes, ...more)));
      assert.deepEqual(await client.rows("SELECT 'See list_tables.' AS fix"), [['See list_tables.']]);
      const { data } = await client.ask('db_pipeline.monitor_data_freshness', { table: 'events', time_column: 'at' });
      return data.findings[0].fix;
    };
    assert.match(await advice('wider', 'child:discover:db_pipeline:get_ingestion_status'), /get_ingestion_status/);
    assert.doesNotMatch(await advice('tighter'), /get_ingestion_status/);
  });

  test('one token learns nothing of the domains that another of the same subject has used', async () => {
    const north = { realm: { roles: ['north'] } };
    await (await service.connect(await signed(north))).ask('db_governance');
    const narrow = await service.connect(await signed({ ...north, scope: 'child:call:db_cluster:get_runtime_capabilities' }));
    assert.deepEqual((await narrow.ask('db_cluster.get_runtime_capabilities')).data.probed_domains, ['db_cluster']);
  });

  test('a JWT gets the connections of the rule that its claims match', async () => {
    const north = { realm: { roles: ['x', 'north'] } };
    assert.deepEqual(await (await service.connect(await signed(north))).rows('SELECT current_user'), [['ana']]);
    const south = await service.connect(await signed({ team: 'south' }));
    assert.deepEqual(await south.rows('SELECT current_user'), [['bob']]);
    assert.deepEqual(
      (await south.listTools()).tools.map(({ name }) => name),
      ['db_query'],
    );
    assert.equal(await service.status(await signed({ team: 'east' })), 403);
    assert.equal(await service.status(await signed({ ...north, scope: 'resource:read' })), 403);
    const reader = await signed({ ...north, scope: 'resource:read' });
    assert.match(
      (await service.post(reader, 'resources/read', { uri: 'sluice://table/ana/notes' })).json.result.contents[0].text,
      /body/,
    );
    for (const bad of [
      signed({ ...north, aud: 'another' }),
      signed({ ...north, iss: 'https://other.example' }),
      signed({ ...north, exp: 1000 }),
      signed({ ...north, exp: undefined }),
      signed(north, (await generateKeyPair('RS256')).privateKey),
      signed(north, Buffer.from(await exportSPKI(keys.publicKey)), 'HS256'),
      new UnsecuredJWT({ ...north, iss: claims.issuer, aud: 'sluice', sub: 'x' }).setExpirationTime('1h').encode(),
    ])
      assert.equal(await service.status(await bad), 401);
  });

  test('JWT keys may be a secret or a key set, and a key set that is down is no verdict', async () => {
    const port = await freePort();
    const start = (key) =>
      startService(homeWith({ ana: 'sample:', bob: 'sample:' }, { jwt: { ...claims, ...key }, identities }), [], {
        env: { KEY: STRONG_SECRET },
      });
    const [shared, published] = await Promise.all([
      start({ secret: '${env:KEY}' }),
      start({ jwksUrl: `http://127.0.0.1:${port}/keys` }),
    ]);
    assert.equal(await shared.status(await signed({ team: 'south' }, Buffer.from(STRONG_SECRET), 'HS256')), 200);
    const token = await signed({ team: 'south' });
    assert.deepEqual([await shared.status(token), await published.status(token)], [401, 503]);
    const set = JSON.stringify({ keys: [await exportJWK(keys.publicKey)] });
    await once(
      createServer((_, response) => response.end(set))
        .listen(port, '127.0.0.1')
        .unref(),
      'listening',
    );
    assert.equal(await published.status(token), 200);
  });
});
