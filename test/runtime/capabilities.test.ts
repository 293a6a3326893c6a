import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Snapshot } from '../../src/runtime/capabilities/snapshot';
import { CLI } from '../clients/command';
import { serve } from '../clients/mcp';
import { eventually, freePort, scratchFolder } from '../servers/process';
import { startProxy } from '../servers/proxy';
import { describeOnEngines } from '../servers/sql-servers';

describeOnEngines(
  'capabilities',
  (server) => {
    test('a manifest has the shape of the contract, and its version is checked when sent', async () => {
      const sluice = await serve({ url: server.url });
      const manifest = await sluice.envelope('db_query');
      assert.match(manifest.manifest_version, /^query\.[0-9a-f]{12}$/);
      const [child] = manifest.children;
      assert.match(child.description, /^\[AVAILABLE \| PostgreSQL \d+\.\d+\.0 \| read_only\] /);
      assert.deepEqual(
        [child.name, child.availability.reason_code, child.input_schema.required],
        ['execute_query', 'CAPABILITY_AVAILABLE', ['sql']],
      );

      const call = (manifest_version) => sluice.raw('db_query.execute_query', { sql: 'SELECT 1' }, { manifest_version });
      const { structuredContent: result, content } = await call(manifest.manifest_version);
      assert.deepEqual([result.manifest_version, JSON.parse(content[0].text)], [manifest.manifest_version, result]);
      assert.match(result.metadata.request_id, /^req_[0-9a-f]{16}$/);
      const { isError, structuredContent: stale } = await call('query.000000000000');
      assert.deepEqual([isError, stale.error.code, stale.error.details.rediscover], [true, 'CHILD_MANIFEST_STALE', true]);
      assert.equal(stale.manifest_version, manifest.manifest_version);
    });

    test('a wrong call says what to do next', async () => {
      const sluice = await serve({ url: server.url });
      assert.match((await sluice.error('db_query.list_tables')).message, /belongs to the tool db_catalog/);
      assert.equal((await sluice.error('db_query', { sql: 'SELECT 1' })).code, 'CHILD_ARGUMENTS_INVALID');
      const { violations, input_schema } = await sluice.error('db_query.execute_query', { query: 'SELECT 1' });
      assert.deepEqual([violations[0], input_schema.required], [{ instancePath: '/sql', keyword: 'required' }, ['sql']]);
      await assert.rejects(sluice.raw('db_query', undefined, { sql: 'SELECT 1' }), { code: -32602 });
      await assert.rejects(sluice.raw('db_nothing'), {
        code: -32602,
        data: { name: 'db_nothing', toolErrorCode: 'TOOL_NOT_FOUND' },
      });
    });

    test('availability is probed as each account, and the remedy works as printed', async () => {
      await server.admin("CREATE ROLE plain LOGIN PASSWORD 'plain'; REVOKE SELECT ON pg_database FROM PUBLIC");
      const connections = {
        weak: { url: server.urlFor('plain:plain'), access: 'read' },
        strong: { url: server.url, access: 'read' },
      };
      const sluice = await serve({ connections });
      const [weak, strong] = [{ connection: 'weak' }, { connection: 'strong' }];
      const denied = await sluice.availability('db_catalog.list_databases', weak);
      assert.deepEqual([denied.callable, denied.reason_code], [false, 'PROBE_PERMISSION_DENIED']);
      assert.ok(denied.evidence_sources.includes('database_metadata_readable'));
      assert.equal((await sluice.availability('db_catalog.list_databases', strong)).callable, true);
      const refusal = await sluice.error('db_catalog.list_databases', {}, weak);
      assert.deepEqual([refusal.code, refusal.remedy], ['CHILD_CAPABILITY_UNAVAILABLE', denied.remedy]);

      const { manifest_version } = await sluice.envelope('db_catalog', undefined, weak);
      await server.admin(denied.remedy);
      assert.ok((await sluice.data('db_catalog.list_databases', {}, weak)).items.length > 0);
      assert.equal(
        (await sluice.error('db_catalog.list_databases', {}, { ...weak, manifest_version })).code,
        'CHILD_MANIFEST_STALE',
      );
    });

    test('concurrent callers share one probe run', async () => {
      const proxy = await startProxy(server.port, { delayMs: 5 });
      const sluice = await serve({ url: proxy.urlFor(server.url) });
      await Promise.all(Array.from({ length: 8 }, () => sluice.envelope('db_catalog')));
      assert.equal(proxy.sent.match(/"pg_inherits" LIMIT 0/g).length, 1);
    });

    test("a domain whose probe hangs does not hold up another domain's call", async () => {
      const [sluice, locker] = [await serve({ url: server.url }), await server.connect()];
      await sluice.rows('SELECT 1');
      await locker.query('BEGIN; LOCK pg_description');
      let probed = false;
      const probing = sluice.envelope('db_catalog').then(() => (probed = true));
      await eventually(async () => (await locker.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount);
      assert.deepEqual([await sluice.rows('SELECT 2'), probed], [[[2]], false]);
      await locker.end();
      await probing;
    });

    test('clients of both protocol generations are served', async () => {
      const newest = await serve({ url: server.url, clientOptions: { versionNegotiation: { mode: 'auto' } } });
      assert.deepEqual([newest.client.getNegotiatedProtocolVersion(), await newest.rows('SELECT 1')], ['2026-07-28', [[1]]]);
      const older = new OlderClient({ name: 'older', version: '1' });
      await older.connect(
        new StdioClientTransport({
          command: process.execPath,
          args: [CLI, 'serve', '--url', server.url],
          env: { SLUICE_HOME: scratchFolder() },
        }),
      );
      assert.match((await older.listTools()).tools.find(({ name }) => name === 'db_query').description, /execute_query\{sql,/);
      const answer = await older.callTool({
        name: 'db_query',
        arguments: { child_tool: 'execute_query', arguments: { sql: 'SELECT 1 AS n' } },
      });
      await older.close();
      assert.match(answer.content[0].text, /^n\n1\n/);
    });
  },
  ['postgres'],
);

test('children of an unreachable server stay listed, with the reason', async () => {
  const sluice = await serve({ url: `postgres://a@127.0.0.1:${await freePort()}/d` });
  const { callable, status, reason_code, limitations } = await sluice.availability('db_query.execute_query');
  assert.deepEqual([callable, status, reason_code], [false, 'unknown', 'CONNECTION_UNREACHABLE']);
  assert.match(limitations[0], /nothing listens on port/);
});

test('a snapshot expires, stands in as stale while refreshes fail, and then gives up', async (context) => {
  context.mock.timers.enable({ apis: ['Date'] });
  const snapshot = new Snapshot();
  const down = async () => ({ status: 'unknown', reason_code: 'CONNECTION_UNREACHABLE', limitation: 'down' });
  await snapshot.observe('p', 'current', async () => ({ status: 'supported' }));
  context.mock.timers.tick(299_000);
  assert.deepEqual(await snapshot.observe('p', 'current', down), { status: 'supported' });
  context.mock.timers.tick(2000);
  assert.deepEqual(await snapshot.observe('p', 'working', down), { status: 'supported' });
  assert.deepEqual(await snapshot.observe('p', 'current', down), { status: 'supported', stale: 'down' });
  context.mock.timers.tick(900_000);
  assert.equal((await snapshot.observe('p', 'current', down)).status, 'unknown');
});
