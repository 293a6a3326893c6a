import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startMysql } from '../servers/mysql';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { createNumbers } from '../servers/sql-servers';
import { apply, codes, edgesOf, found, untilFound } from './helpers';

const NODES = 'db_cluster.list_cluster_nodes';

for (const engine of ['mysql', 'mariadb']) {
  describe(`operations that are particular to ${engine}`, needs(engine), () => {
    let source, server, sluice;
    before(async () => {
      const start = (...flags) => startMysql(engine, { fixture: false, flags });
      [source, server] = await Promise.all([start('--log-bin=changes', '--server-id=1'), start('--server-id=2')]);
      // Both were copied from one data folder, and MySQL refuses a source with the replica's own id.
      if (engine === 'mysql') await renewIdentity(server);
      await createNumbers(server);
      sluice = await serve({ url: server.url });
    });
    after(() => Promise.all([source.stop(), server.stop()]));
    test('a replica that lags, and one that has stopped, are named', async () => {
      const mysql = engine === 'mysql';
      const [word, verb] = mysql ? ['SOURCE', 'REPLICA'] : ['MASTER', 'SLAVE'];
      const [{ File, Position }] = await source.admin(mysql ? 'SHOW BINARY LOG STATUS' : 'SHOW MASTER STATUS');
      const link = `HOST = '127.0.0.1', PORT = ${source.port}, USER = 'root', LOG_FILE = '${File}', LOG_POS = ${Position}`;
      const options = `${link.replace(/\b(?=[A-Z_]+ =)/g, `${word}_`)}${mysql ? ', SOURCE_SSL = 0, GTID_ONLY = 0' : ''}`;
      await server.admin(`CHANGE ${mysql ? 'REPLICATION SOURCE' : 'MASTER'} TO ${options}; START ${verb}`);
      await source.admin('CREATE TABLE people (email varchar(40) PRIMARY KEY)');
      await eventually(() => server.admin('SELECT 1 FROM people'));
      const above = await serve({ url: source.url });
      const types = async (side) => (await side.data(NODES)).items.map((node) => node.node_type);
      assert.deepEqual(
        [await types(above), await types(sluice)],
        [
          ['source', 'replica'],
          ['replica', 'source'],
        ],
      );
      assert.deepEqual(codes(await sluice.data(NODES)), []);

      const lock = await server.connect();
      await lock.query('LOCK TABLES people WRITE');
      // Only MySQL lets a change be dated back, which spares the test the wait for a finding.
      const longAgo = mysql
        ? 'SET original_commit_timestamp = (UNIX_TIMESTAMP() - 600) * 1000000, timestamp = UNIX_TIMESTAMP() - 600;'
        : '';
      await source.admin(`${longAgo} INSERT INTO people VALUES ('bo@example.test')`);
      await eventually(async () => (await sluice.data(NODES)).items[0].lag_seconds > 0);
      if (mysql) assert.ok((await untilFound(sluice, NODES, {}, 'REPLICA_LAGGING')).evidence.lag_seconds >= 600);
      await lock.query("INSERT INTO people VALUES ('ada@example.test')");
      await lock.end();

      await source.admin("INSERT INTO people VALUES ('ada@example.test')");
      const diagnosis = await eventually(async () => {
        const data = await sluice.data('db_pipeline.diagnose_ingestion', { table: 'people' });
        return data.jobs[0].state === 'error' && data;
      });
      assert.doesNotMatch(JSON.stringify(diagnosis), /ada@example/);
      const status = (await sluice.rows(`SHOW ${verb} STATUS`)).join();
      assert.doesNotMatch(status, /ada@example/);
      assert.match(status, mysql ? /Worker \d failed/ : /Duplicate entry \[masked\]|Error \[masked\]/);
      await server.admin("DELETE FROM people WHERE email LIKE 'ada%'");
      await apply(server, found(diagnosis, 'INGESTION_JOB_NOT_HEALTHY').fix.split('then ')[1]);
      await eventually(async () => codes(await sluice.data(NODES)).length === 0);
    });

    test('purge lag names the transaction behind it, and free space its table', async (t) => {
      const target = 'db_cluster.get_compaction_status';
      await server.admin(`CREATE TABLE bloated (id int PRIMARY KEY, pad char(250)) CHARSET latin1;
        SET GLOBAL innodb_flush_log_at_trx_commit = 0;
      INSERT INTO bloated SELECT a.n * 100 + b.n, 'x' FROM numbers a, numbers b WHERE b.n <= 70 ORDER BY 1;
        ANALYZE TABLE bloated`);
      assert.deepEqual(codes(await sluice.data(target)), []);
      await server.admin('DELETE FROM bloated WHERE id > 200');
      if (server.engine === 'mariadb') await server.admin('SET GLOBAL innodb_max_purge_lag_wait = 0');
      const wasted = await eventually(async () => {
        await server.admin('ANALYZE TABLE bloated');
        return found(
          await sluice.data(target, { state: 'fragmented', table: 'BLOAT', limit: 1 }),
          'FREE_SPACE_RECLAIMABLE',
          'bloated',
        );
      });
      await apply(server, wasted.fix);

      const old = await server.connect();
      t.after(() => old.end());
      await old.query('START TRANSACTION WITH CONSISTENT SNAPSHOT; SELECT * FROM numbers LIMIT 1');
      await server.admin('UPDATE bloated SET pad = uuid() LIMIT 1;'.repeat(10_500));
      assert.equal((await untilFound(sluice, target, {}, 'PURGE_LAGGING')).evidence.oldest_transaction_thread, old.threadId);
    });

    test("lineage reads the server's own spelling of a view", async () => {
      await server.admin(`CREATE TABLE \`odd.name\` (day date, year int, doc json, \`from\` varchar(9), gone int);
        CREATE VIEW exotic AS SELECT date_add(t.day, INTERVAL 1 YEAR) AS later, t.day + INTERVAL t.year DAY AS shifted,
          group_concat(DISTINCT t.\`from\` ORDER BY t.year SEPARATOR ', ') AS listed,
            convert(t.\`from\` USING latin1) COLLATE latin1_bin AS coded,
          j.item, EXISTS (SELECT 1 FROM numbers) OR t.year NOT BETWEEN 1 AND 2 AS flag, t.year IN (1, 2) IS NOT TRUE AS absent
        FROM \`odd.name\` t USE INDEX (), JSON_TABLE(t.doc, '$[*]' COLUMNS (item int PATH '$')) j GROUP BY t.day, t.year,
          t.\`from\`, j.item
        EXCEPT SELECT gone, 1, 1, 1, 1, 1, 1 FROM \`odd.name\``);
      const edges = edgesOf(await sluice.data('db_governance.trace_column_lineage', { object: 'exotic' }));
      assert.deepEqual(
        edges.map((edge) => edge.replace(/"odd.name"\.|exotic\./g, '')),
        [
          ...['day ~> later', 'day ~> shifted', 'doc ~> item', 'from ~> coded', 'from ~> listed'],
          ...['year ~> absent', 'year ~> flag', 'year ~> listed', 'year ~> shifted', 'numbers -> exotic'],
        ],
      );
    });

    test('an event that cannot run is diagnosed, and the fix starts it', async () => {
      await server.admin(
        'SET GLOBAL event_scheduler = OFF; CREATE EVENT refill ON SCHEDULE EVERY 1 DAY DISABLE DO INSERT INTO bloated VALUES ()',
      );
      for (const state of ['paused', 'stopped']) {
        const finding = found(
          await sluice.data('db_pipeline.diagnose_ingestion', { table: 'bloated' }),
          'INGESTION_JOB_NOT_HEALTHY',
        );
        assert.deepEqual([finding.job_id, finding.evidence.state], ['refill', state]);
        await apply(server, finding.fix);
      }
      const { items } = await sluice.data('db_pipeline.get_ingestion_status', { job_types: ['event'], states: ['enabled'] });
      assert.deepEqual(
        items.map((job) => job.recurring_strategy),
        ['EVERY 1 DAY'],
      );
    });
  });
}

async function renewIdentity(server) {
  await server.stop();
  rmSync(join(server.data, 'auto.cnf'));
  await server.start();
}
