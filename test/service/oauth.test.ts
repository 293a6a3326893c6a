import { auth } from '@modelcontextprotocol/client';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { chromium } from 'playwright-core';
import { QUIET_BROWSER } from '../clients/editor';
import { startDoris, DORIS_PASSWORDS } from '../servers/doris';
import { freePort } from '../servers/process';
import { findProgram, needs } from '../servers/programs';
import { describeOnEngines } from '../servers/sql-servers';
import { homeWith, send, startService, STRONG_SECRET } from './service';

const PASSWORD = 'p@ss:/%41 ${env:HOME}';
const QUERYING = 'tool:list child:call:db_query:execute_query';

describe('OAuth in a real browser', needs('chromium'), () => {
  let browser, redirectUrl;
  before(async () => {
    browser = await chromium.launch({ executablePath: findProgram('chromium'), args: QUIET_BROWSER });
    const application = createServer((_, response) => response.end('Signed in'));
    await once(application.listen(0, '127.0.0.1').unref(), 'listening');
    redirectUrl = `http://127.0.0.1:${application.address().port}/callback`;
  });
  after(() => browser.close());

  /** The SDK's own client flow: discovery, registration and PKCE. `act` is what the person does on the page. */
  async function signIn(service, act, { scope, client } = {}) {
    const kept = { client };
    const page = await browser.newPage();
    await page.route(
      (url) => url.hostname !== '127.0.0.1',
      (route) => route.abort(),
    );
    const provider = {
      redirectUrl,
      clientMetadata: { client_name: 'Report <b>Agent</b>', redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
      clientInformation: () => kept.client,
      saveClientInformation: (client) => (kept.client = client),
      tokens: () => kept.tokens,
      saveTokens: (tokens) => (kept.tokens = tokens),
      codeVerifier: () => kept.verifier,
      saveCodeVerifier: (verifier) => (kept.verifier = verifier),
      discoveryState: () => kept.discovery,
      saveDiscoveryState: (state) => (kept.discovery = state),
      redirectToAuthorization: (url) => page.goto((kept.url = url).href),
    };
    await auth(provider, { serverUrl: service.url, scope });
    await act(page);
    await page.waitForURL(`${redirectUrl}*`);
    const { code, iss } = Object.fromEntries(new URL(page.url()).searchParams);
    await page.close();
    const finish = async () => (await auth(provider, { serverUrl: service.url, authorizationCode: code, iss }), kept.tokens);
    return { ...kept, code, finish };
  }

  async function fillIn(page, user, password) {
    await page.getByLabel('User').fill(user);
    await page.getByLabel('Password').fill(password);
    await Promise.all([page.waitForEvent('load'), page.getByRole('button').click()]);
  }
  const form = (url, fields, headers) =>
    send(String(url), {
      body: String(new URLSearchParams(fields)),
      headers: { 'content-type': 'application/x-www-form-urlencoded', ...headers },
    });

  describeOnEngines('signing in with a database account', (server) => {
    let service;
    const asAna = (options) => signIn(service, (page) => fillIn(page, 'ana', PASSWORD), options);
    const token = (fields) => form(`${service.origin}/oauth/token`, fields);
    before(async () => {
      await server.admin(
        server.engine === 'postgres'
          ? `CREATE ROLE ana LOGIN PASSWORD '${PASSWORD}'; GRANT SELECT ON orders TO ana`
          : `CREATE USER ana IDENTIFIED BY '${PASSWORD}'; GRANT SELECT ON shop.orders TO ana`,
      );
      service = await startService(
        homeWith({ shop: server.url }, { databaseLogin: { connections: ['shop'], redirectUris: ['http://127.0.0.1/callback'] } }),
        ['--output', 'json'],
      );
    });

    test('SQL runs as that account, until the sign-in is revoked', async () => {
      const flow = await signIn(service, async (page) => {
        await fillIn(page, 'ana', 'wrong');
        assert.match(await page.getByRole('alert').innerText(), /refused/);
        assert.match(await page.innerText('body'), /Report <b>Agent<\/b> at http:\/\/127/);
        if (process.env.SLUICE_SCREENSHOTS) await page.screenshot({ path: join(process.env.SLUICE_SCREENSHOTS, 'sign-in.png') });
        await fillIn(page, 'ana', PASSWORD);
      });
      const { access_token, refresh_token } = await flow.finish();
      const client = await service.connect(access_token);
      assert.match((await client.rows('SELECT current_user'))[0][0], /^ana/);
      assert.match((await client.ask('db_query.execute_query', { sql: 'SELECT id FROM customers' })).error.message, /denied/);
      const audit = readFileSync(join(service.home, 'audit.jsonl'), 'utf8');
      assert.ok(
        audit.includes('"database:ana"') && ![access_token, PASSWORD].some((secret) => (audit + service.log()).includes(secret)),
      );
      await form(`${service.origin}/oauth/revoke`, { token: refresh_token });
      assert.equal(await service.status(access_token), 401);
      // The service's own account needs no password, and nobody may become it by giving none, or any.
      const own = new URL(server.url).username;
      for (const password of ['', 'anything']) assert.equal((await form(flow.url, { user: own, password })).status, 401);
    });

    if (server.engine !== 'postgres') return;

    test('a code needs its verifier and works once, and a refresh token works once', async () => {
      const exchange = ({ code, client, verifier }, code_verifier = verifier) =>
        token({ grant_type: 'authorization_code', code, client_id: client.client_id, redirect_uri: redirectUrl, code_verifier });
      assert.equal((await exchange(await asAna(), 'x'.repeat(43))).json.error, 'invalid_grant');
      const used = await asAna();
      const { access_token } = (await exchange(used)).json;
      assert.deepEqual(
        [await service.status(access_token), (await exchange(used)).status, await service.status(access_token)],
        [200, 400, 401],
      );

      const flow = await asAna({ scope: QUERYING });
      const refresh = ({ refresh_token }, more) =>
        token({ grant_type: 'refresh_token', refresh_token, client_id: flow.client.client_id, ...more });
      const first = await flow.finish();
      assert.equal((await refresh(first, { scope: 'resource:list' })).json.error, 'invalid_scope');
      const second = (await refresh(first)).json;
      assert.deepEqual(
        [await service.status(second.access_token), await service.status(second.access_token, 'resources/list')],
        [200, 403],
      );
      assert.deepEqual([(await refresh(first)).status, await service.status(second.access_token)], [400, 401]);
    });

    test('refuses a bad request before asking for a password, and slows guessing', async () => {
      const { url } = await asAna();
      const redirect_uris = ['https://unlisted.example/'];
      const { client_id } = (await send(`${service.origin}/oauth/register`, { body: JSON.stringify({ redirect_uris }) })).json;
      for (const change of [
        { client_id, redirect_uri: redirect_uris[0] },
        { redirect_uri: 'https://other.example/' },
        { code_challenge_method: 'plain' },
        { resource: 'https://other.example/mcp' },
      ]) {
        const query = new URLSearchParams({ ...Object.fromEntries(url.searchParams), ...change });
        assert.equal((await send(`${service.origin}/oauth/authorize?${query}`)).status, 400);
      }
      assert.equal((await send(`${service.origin}/oauth/register`, { body: '{"redirect_uris":["javascript:1"]}' })).status, 400);
      assert.equal((await form(url, { user: 'ana', password: PASSWORD }, { origin: 'https://other.example' })).status, 403);
      const guesses = await Promise.all(Array.from({ length: 7 }, () => form(url, { user: 'nobody', password: 'guess' })));
      assert.deepEqual(new Set(guesses.map(({ status }) => status)), new Set([401, 429]));
    });

    test('a changed password ends the sign-in at its next refresh', async () => {
      const flow = await asAna();
      const { refresh_token } = await flow.finish();
      await server.admin("ALTER ROLE ana PASSWORD 'another'");
      assert.equal(
        (await token({ grant_type: 'refresh_token', refresh_token, client_id: flow.client.client_id })).json.error,
        'invalid_grant',
      );
    });
  });

  test('signing in to the Doris stand-in, as its MCP server is configured', async (t) => {
    const doris = await startDoris();
    t.after(doris.stop);
    const env = {
      DORIS_HOST: '127.0.0.1',
      DORIS_PORT: doris.port,
      DORIS_DATABASE: 'shop',
      ENABLE_DORIS_OAUTH_AUTH: 'true',
      DORIS_OAUTH_CHILD_TOOLS_ENABLED: 'true',
      DORIS_OAUTH_CHILD_TOOL_ALLOWLIST: 'doris_query.execute_query',
    };
    const service = await startService(homeWith(), ['--compat', 'doris'], { env });
    const tokens = await (await signIn(service, (page) => fillIn(page, 'reader', DORIS_PASSWORDS.reader))).finish();
    assert.deepEqual(tokens.scope.match(/child:\S+/g), ['child:call:doris_query:execute_query']);
    const { data } = await (
      await service.connect(tokens.access_token)
    ).ask('doris_query.execute_query', { sql: 'SELECT id FROM customers' });
    assert.deepEqual(data.data.rows, [{ id: 1 }, { id: 2 }]);
    assert.deepEqual([...new Set([...doris.sessions].map(({ user }) => user))], ['reader']);
  });

  describeOnEngines(
    'an outside OIDC provider',
    (server) => {
      for (const accessTokenFormat of ['opaque', 'jwt']) {
        test(`with ${accessTokenFormat} tokens`, async (t) => {
          const { default: Provider } = await import('oidc-provider');
          const port = await freePort();
          const issuer = `http://127.0.0.1:${port}`;
          const machine = {
            client_secret: STRONG_SECRET,
            grant_types: ['client_credentials'],
            redirect_uris: [],
            response_types: [],
          };
          const provider = new Provider(issuer, {
            clients: [
              { client_id: 'agent', token_endpoint_auth_method: 'none', redirect_uris: [redirectUrl] },
              { client_id: 'sluice', ...machine },
            ],
            extraTokenClaims: () => ({ groups: ['analysts'] }),
            features: {
              clientCredentials: { enabled: true },
              introspection: { enabled: true },
              revocation: { enabled: true },
              resourceIndicators: { getResourceServerInfo: (_, audience) => ({ scope: QUERYING, audience, accessTokenFormat }) },
            },
          });
          const listener = provider.listen(port, '127.0.0.1');
          t.after(() => listener.close().closeAllConnections());
          const introspection = accessTokenFormat === 'opaque' && {
            clientId: 'sluice',
            clientSecret: STRONG_SECRET,
            cacheSeconds: 0,
          };
          const settings = {
            oauth: { issuer, requiredScopes: ['tool:list'], ...introspection },
            identities: [{ match: { groups: 'analysts' }, connections: ['shop'] }],
          };
          const service = await startService(homeWith({ shop: server.url, other: server.url }, settings), ['--output', 'json']);
          assert.match(
            (await service.post(undefined, 'tools/list')).headers['www-authenticate'],
            /resource_metadata=".*oauth-protected-resource/,
          );

          async function act(page) {
            await page.fill('[name=login]', 'ana');
            await page.fill('[name=password]', 'any');
            await page.getByRole('button', { name: 'Sign-in' }).click();
            await page.getByRole('button', { name: 'Continue' }).click();
          }
          const { access_token } = await (await signIn(service, act, { client: { client_id: 'agent', issuer } })).finish();
          const client = await service.connect(access_token);
          assert.deepEqual(await client.rows('SELECT 1'), [[1]]);
          assert.deepEqual(
            (await client.listTools()).tools.map(({ name }) => name),
            ['db_query'],
          );
          assert.match(readFileSync(join(service.home, 'audit.jsonl'), 'utf8'), /"oauth:ana"/);

          const issued = async (resource, scope) =>
            (
              await form(
                `${issuer}/token`,
                { grant_type: 'client_credentials', resource, scope },
                { authorization: `Basic ${btoa(`sluice:${STRONG_SECRET}`)}` },
              )
            ).json.access_token;
          assert.deepEqual((await service.post(await issued(service.url, 'tool:list'), 'tools/list')).json.result.tools, []);
          assert.equal(await service.status(await issued('https://other.example/mcp', QUERYING)), 401);
          assert.equal(await service.status(await issued(service.url, QUERYING.split(' ')[1]), 'server/discover'), 403);
          assert.equal(await service.status('made-up'), 401);
          if (!introspection) return;
          await form(`${issuer}/token/revocation`, { token: access_token, client_id: 'agent' });
          assert.equal(await service.status(access_token), 401);
        });
      }
    },
    ['postgres'],
  );
});
