import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { recordsOf, startDoris } from '../servers/doris';
import { startPostgres } from '../servers/postgres';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { startRedis } from '../servers/redis';
import { describeOnEngines } from '../servers/sql-servers';
import { apply, codes, found, untilFound } from './helpers';

const METRICS = 'db_cluster.get_monitoring_metrics';
const RECLAIMING = 'db_cluster.get_compaction_status';

describe('findings of PostgreSQL under strain', needs('postgres'), () => {
  let server, sluice;
  before(async () => {
    const settings = {
      autovacuum_freeze_max_age: 100_000,
      max_slot_wal_keep_size: '1MB',
      deadlock_timeout: '10ms',
      work_mem: '64kB',
    };
    server = await startPostgres({ settings });
    sluice = await serve({ url: server.url });
    assert.deepEqual(codes(await sluice.data(METRICS)), []);
  });
  after(() => server.stop());

  test('a failed build leaves an invalid index, and the fix rebuilds it', async () => {
    const storage = () => sluice.data('db_governance.analyze_table_storage', { table: 'twice' });
    await server.admin('CREATE TABLE twice AS SELECT 1 AS n FROM generate_series(1, 2)');
    await assert.rejects(server.admin('CREATE UNIQUE INDEX CONCURRENTLY once ON twice (n)'));
    const { fix } = found(await storage(), 'INVALID_INDEX', 'once');
    await apply(server, `DELETE FROM twice; ${fix}`);
    assert.deepEqual(codes(await storage()), []);
  });

  test('a deadlock and a sort on disk are counted', async () => {
    const sessions = await Promise.all([server.connect(), server.connect()]);
    const lock = (shift) => sessions.map((session, n) => session.query(`SELECT pg_advisory_lock(${(n + shift) % 2})`));
    await Promise.all(lock(0));
    await Promise.all(lock(1).map((locking, n) => locking.catch(() => {}).then(() => sessions[n].end())));
    assert.deepEqual((await untilFound(sluice, METRICS, {}, 'DEADLOCKS_RECORDED')).evidence, { deadlocks: 1 });
    await server.admin('SELECT count(*) FROM (SELECT n FROM generate_series(1, 100000) n ORDER BY -n) sorted');
    await untilFound(sluice, 'db_cluster.get_memory_stats', {}, 'TEMPORARY_FILES_WRITTEN');
  });

  test('a slot whose WAL is gone is named, and the fix drops it', async () => {
    await server.admin("SELECT pg_create_physical_replication_slot('forgotten', true)");
    const lost = await eventually(async () => {
      await apply(server, "SELECT pg_logical_emit_message(true, 'a', 'b'); SELECT pg_switch_wal(); CHECKPOINT");
      return found(await sluice.data('db_pipeline.diagnose_ingestion', { job_id: 'forgotten' }), 'REPLICATION_SLOT_LOST');
    });
    await apply(server, lost.fix.split(': ')[1]);
    assert.deepEqual(await server.admin('SELECT 1 FROM pg_replication_slots'), []);
  });

  test('transaction ids past the age of freezing are named', async (t) => {
    const holder = await server.connect();
    t.after(() => holder.end());
    await holder.query('BEGIN; SELECT pg_current_xact_id()');
    await server.admin(`DO $$ BEGIN FOR n IN 1..100001 LOOP PERFORM pg_current_xact_id(); ROLLBACK; END LOOP; END $$`);
    const finding = found(await sluice.data(RECLAIMING, { table: 'orders' }), 'WRAPAROUND_APPROACHING', 'orders');
    assert.ok(finding.evidence.xid_age > 100_000);
  });
});

// A MySQL session can set its own clock back, which spares the test a wait of five minutes.
describeOnEngines(
  'findings of age',
  (server) => {
    test('a long statement and a transaction left open are named, and their fixes end them', async () => {
      const sluice = await serve({ url: server.url });
      const [idle, busy] = await Promise.all([server.connect(), server.connect()]);
      for (const session of [idle, busy]) await session.query('SET timestamp = unix_timestamp() - 600');
      await idle.query("BEGIN; UPDATE orders SET note = 'open'");
      const sleeping = busy.query('SELECT sleep(60)').catch(() => {});
      for (const [code, session] of Object.entries({ IDLE_TRANSACTION: idle, LONG_RUNNING_QUERY: busy })) {
        const { fix } = await untilFound(sluice, 'db_cluster.list_active_tasks', {}, code, String(session.threadId));
        await apply(server, fix.split(': ')[1]);
      }
      await sleeping;
      await eventually(async () => codes(await sluice.data('db_cluster.list_active_tasks')).length === 0);
    });
  },
  ['mysql'],
);

describe('findings of Redis under strain', needs('redis'), () => {
  let server, sluice;
  const repeat = (times, command) => server.admin('EVAL', `for n = 1, ${times} do ${command} end`, 0);
  before(async () => {
    server = await startRedis();
    sluice = await serve({ url: server.url });
  });
  after(() => server.stop());

  test('reads that miss, and memory with holes, are named', async () => {
    await repeat(10_000, "redis.call('GET', n)");
    assert.deepEqual(found(await sluice.data('db_cluster.get_cache_status'), 'CACHE_HIT_RATIO_LOW').evidence, {
      hit_ratio: 0,
      misses: 10_000,
    });
    await repeat(150_000, "redis.call('SETRANGE', n, 999, 'x')");
    await repeat(150_000, "if n % 4 > 0 then redis.call('DEL', n) end");
    await untilFound(sluice, RECLAIMING, {}, 'MEMORY_FRAGMENTED');
  });

  test('few free connections are named', async () => {
    assert.deepEqual(codes(await sluice.data(METRICS)), []);
    await server.admin('CONFIG', 'SET', 'maxclients', 1);
    assert.equal(found(await sluice.data(METRICS), 'CONNECTIONS_NEAR_LIMIT').evidence.limit, 1);
  });
});

test('on a stand-in for Doris, a full disk and large tablets are named', async (t) => {
  const doris = await startDoris();
  t.after(() => doris.stop());
  const sluice = await serve({ url: doris.url });
  const backend = (BackendId, MaxDiskUsedPct) => ({ BackendId, Host: 'be', Alive: 'true', MaxDiskUsedPct });
  doris.on(/^SHOW BACKENDS$/, recordsOf([backend(1, '84.90 %'), backend(2, '91.50 %')]));
  const nodes = await sluice.data('db_cluster.list_cluster_nodes', { node_types: ['be'] });
  assert.deepEqual([codes(nodes), nodes.findings[0].evidence], [['DISK_NEARLY_FULL'], { used_percent: 91.5 }]);
  const partition = (PartitionName, Buckets) => ({ PartitionName, Buckets, DataSize: '100.000 GB' });
  doris.on(/^SHOW PARTITIONS FROM/, recordsOf([partition('coarse', 4), partition('fine', 16)]));
  const storage = await sluice.data('db_governance.analyze_table_storage', { table: 'orders', include_partitions: true });
  assert.deepEqual([codes(storage), storage.findings[0].object], [['TABLETS_TOO_LARGE'], 'coarse']);
});
