import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { connect } from 'node:net';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { startRedis, startRedisCluster } from '../servers/redis';
import { assertRemedy, callableChildren, codes, found, untilFound } from './helpers';

const NODES = 'db_cluster.list_cluster_nodes';

describe('operations on Redis', needs('redis'), () => {
  let server, sluice;
  before(async () => {
    server = await startRedis({ flags: ['--repl-diskless-sync-delay', 0] });
    sluice = await serve({ url: server.url });
  });
  after(() => server.stop());

  test('a healthy server has no findings, and what has no meaning is listed as such', async () => {
    const { data, warnings } = await sluice.envelope('db_cluster.get_cluster_overview', {});
    assert.deepEqual([data.findings, warnings, data.memory.data.nodes[0].metrics.maxmemory], [[], [], 0]);
    assert.equal((await callableChildren(sluice)).length, 12);
    assert.equal((await sluice.availability('db_governance.trace_column_lineage')).reason_code, 'ENGINE_NOT_SUPPORTED');
  });

  test('a replica shows from both ends, and a lost link is named', async (t) => {
    const replica = await startRedis({ flags: ['--replicaof', '127.0.0.1', server.port] });
    t.after(() => replica.stop());
    const below = await serve({ url: replica.url });
    await eventually(async () => (await sluice.data(NODES, { node_types: ['replica'] })).items[0].state === 'online');
    await eventually(async () => codes(await below.data(NODES)).length === 0);
    await server.stop();
    await untilFound(below, NODES, {}, 'REPLICATION_STOPPED');
    await server.start();
  });

  test('a blocked client is listed without its arguments', async (t) => {
    const client = connect(server.port, '127.0.0.1');
    t.after(() => client.destroy());
    client.write('CLIENT SETNAME worker\r\nBLPOP hidden-queue 0\r\n');
    const [task] = await eventually(async () => {
      const { items } = await sluice.data('db_cluster.list_active_tasks', { states: ['blocked'] });
      return items.length > 0 && items;
    });
    assert.deepEqual([task.application, task.command], ['worker', 'blpop']);
  });

  test("a consumer group's lag is counted", async () => {
    await server.admin.lines([
      'XGROUP CREATE clicks billing $ MKSTREAM',
      ...Array(5).fill('XADD clicks * n 1'),
      'XGROUP CREATE clicks done $',
    ]);
    await server.admin('XREADGROUP', 'GROUP', 'billing', 'one', 'COUNT', 2, 'STREAMS', 'clicks', '>');
    const { items } = await sluice.data('db_pipeline.get_ingestion_status');
    assert.deepEqual(
      items.map(({ job_id, table, lag, pending }) => [job_id, table, lag, pending]),
      [
        ['billing', 'clicks', 3, 2],
        ['done', 'clicks', 0, 0],
      ],
    );
    const diagnosis = await sluice.data('db_pipeline.diagnose_ingestion', { table: 'clicks' });
    assert.deepEqual(
      diagnosis.findings.map(({ code, job_id }) => `${code} ${job_id}`),
      ['INGESTION_LAG_RECORDED billing', 'MESSAGES_NOT_ACKNOWLEDGED billing'],
    );
  });

  test('the slow log gives commands and keys, and no value', async () => {
    await server.admin.lines([
      'CONFIG SET slowlog-log-slower-than 0',
      'SET user:7 hunter22',
      'CONFIG SET masterauth hunter22',
      'CONFIG SET slowlog-log-slower-than 10000',
    ]);
    const slow = await sluice.data('db_query.list_slow_queries', { min_duration_ms: 0, window_minutes: 5 });
    assert.ok(slow.items.some(({ sql }) => sql === 'SET user:7 ?'));
    assert.doesNotMatch(JSON.stringify(slow), /hunter22/);
    assert.deepEqual((await sluice.data('db_query.list_slow_queries', {})).items, []);
  });

  test('each remedy, run as printed, makes its child callable', async () => {
    await server.admin('ACL', 'SETUSER', 'plain', 'on', '>Pa55word', '~*', '+get');
    const plain = await serve({ url: server.urlFor('plain:Pa55word') });
    const run = (fix) => server.admin.lines([fix]);
    await run((await plain.availability('db_pipeline.get_ingestion_status')).remedy);
    const targets = [NODES, 'db_cluster.list_active_tasks', 'db_pipeline.get_ingestion_status', 'db_query.list_slow_queries'];
    for (const target of [...targets, 'db_governance.get_auth_mapping_status']) await assertRemedy(plain, target, 'unknown', run);
    const accounts = await plain.data('db_governance.get_auth_mapping_status');
    assert.deepEqual(accounts.roles, [{ name: 'default' }, { name: 'plain' }]);
  });

  test('a group whose lag Redis does not know is not called active', async () => {
    await server.admin.lines([
      'XGROUP CREATE holed late 0 MKSTREAM',
      ...[1, 2, 3].map((id) => `XADD holed ${id} n 1`),
      'XDEL holed 2',
    ]);
    const { items } = await sluice.data('db_pipeline.get_ingestion_status', { table: 'holed' });
    assert.deepEqual(
      items.map(({ state, lag }) => [state, lag]),
      [[null, null]],
    );
  });

  test('evictions, a full memory and a failed save are named', async () => {
    await server.admin('CONFIG', 'SET', 'maxmemory', '4mb', 'maxmemory-policy', 'allkeys-lru');
    await server.admin.lines(Array.from({ length: 600 }, (_, n) => `SETRANGE filler:${n} 10000 x`));
    assert.ok(found(await sluice.data('db_cluster.get_cache_status'), 'KEYS_EVICTED').evidence.evicted_keys > 0);
    found(await sluice.data('db_cluster.get_memory_stats'), 'MEMORY_NEAR_LIMIT');
    rmSync((await server.admin('CONFIG', 'GET', 'dir')).split('\n')[1], { recursive: true });
    await server.admin('BGSAVE');
    await untilFound(sluice, 'db_cluster.get_compaction_status', {}, 'PERSISTENCE_FAILING');
  });

  test('in a cluster every node is measured, and a dead one gives a partial answer', async (t) => {
    const cluster = await startRedisCluster();
    t.after(() => cluster.stop());
    for (const key of ['a', 'b', 'c']) await cluster.admin('XGROUP', 'CREATE', key, 'readers', '$', 'MKSTREAM');
    const all = await serve({ url: cluster.url });
    assert.deepEqual((await all.data(NODES)).items.map(({ slots }) => slots).sort(), ['0-5461', '10924-16383', '5462-10923']);
    assert.deepEqual(
      (await all.data('db_pipeline.get_ingestion_status')).items.map(({ table }) => table),
      ['a', 'b', 'c'],
    );
    await cluster.nodes[2].stop();
    await untilFound(all, NODES, {}, 'NODE_DOWN', `127.0.0.1:${cluster.nodes[2].port}`);
    const { data, warnings } = await all.envelope('db_cluster.get_memory_stats', {});
    assert.deepEqual([data.nodes.length, warnings.length], [2, 1]);
  });
});
