import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { DOMAINS } from '../../src/tools/domains';
import { inputSchemaOf } from '../../src/tools/schemas';
import { serve } from '../clients/mcp';
import { startDoris } from '../servers/doris';
import { needs } from '../servers/programs';
import { startRedis } from '../servers/redis';
import { describeOnEngines } from '../servers/sql-servers';
import { SCHEMAS } from './masking-cases';

/** Calls every child with each set of arguments that covers what it requires. Gives those whose answer matches `secret`. */
async function sweep(sluice, argumentSets, secret) {
  const [leaks, answered] = [[], new Set()];
  for (const { name: domain, children } of DOMAINS) {
    for (const child of children) {
      const { properties = {}, required = [] } = inputSchemaOf(child);
      const fitting = argumentSets.map((set) => Object.fromEntries(Object.entries(set).filter(([name]) => name in properties)));
      for (const args of new Map(fitting.map((args) => [JSON.stringify(args), args])).values()) {
        if (!required.every((name) => name in args)) continue;
        const text = await sluice.text(`${domain}.${child.name}`, args);
        if (text.startsWith('{"mode":"result"')) answered.add(child.name);
        const at = text.search(secret);
        if (at >= 0) leaks.push(`${child.name} ${JSON.stringify(args)}: ${text.slice(Math.max(0, at - 150), at + 50)}`);
      }
    }
  }
  assert.deepEqual(leaks, []);
  return answered;
}

describeOnEngines('every child', (server) => {
  test('shows no masked value, and no table of a database off the list', async () => {
    const postgres = server.engine === 'postgres';
    await server.admin(SCHEMAS[postgres ? 'postgres' : 'mysql']);
    await server.admin(postgres ? 'ANALYZE' : 'CREATE FULLTEXT INDEX words ON people (name); ANALYZE TABLE people');
    await server.admin('CREATE DATABASE other');
    await server.admin(
      'CREATE TABLE offlimits (id int); CREATE VIEW offlimits_view AS SELECT id FROM offlimits; SELECT * FROM offlimits',
      'other',
    );
    await server.admin("CREATE TABLE far (id int, offlimits text); INSERT INTO far VALUES (1, 'leak')", 'other');
    const sluice = await serve({ url: server.url, settings: { databases: ['shop'] } });
    const sql = 'SELECT p.*, o.id FROM people p JOIN orders o ON o.note <> p.email WHERE p.id = 1';
    const common = {
      sql,
      other_sql: 'SELECT 1',
      question: 'people email',
      mode: 'text',
      query: 'Ada',
      include_plan: true,
      min_duration_ms: 0,
    };
    const answered = await sweep(
      sluice,
      [
        {},
        { ...common, table: 'people', object: 'people', column: 'doc', text_column: 'name', fields: ['name'] },
        {
          ...common,
          table: 'people',
          time_column: 'phone',
          column: 'email',
          sample_ratio: 1,
          select_columns: ['login', 'doc'],
          text_column: 'name',
        },
        { ...common, table: 'renamed', object: 'renamed', column: 'contact', text_column: 'who', fields: ['who'] },
        { table: postgres ? 'many' : 'stacked', include_partitions: true },
        { database: 'other' },
        { ...common, sql: 'SELECT * FROM other.far', table: 'other.far', object: 'other.far', column: 'id' },
      ],
      /leak|5550100|offlimits/i,
    );
    for (const child of ['analyze_columns', 'inspect_variant_column', 'search_data', 'get_query_profile'])
      assert.ok(answered.has(child), child);
  });
});

describe('every child on Redis', needs('redis'), () => {
  test('shows no masked value, and no key of a database off the list', async () => {
    const redis = await startRedis();
    for (const command of [
      'SET user:1:email leak',
      'HSET user:1 name Ada password leak',
      'SET doc {"token":"leak"}',
      'RPUSH cart:1 leak',
      'XADD log * phone leak',
    ]) {
      await redis.admin(...command.split(' '));
    }
    const sluice = await serve({ url: redis.url, settings: { databases: ['0'], mask: { keys: ['cart:*'] } } });
    const commands = [
      'MGET user:1:email doc',
      'HGETALL user:1',
      'HVALS user:1',
      'HSCAN user:1 0',
      'GETRANGE doc 8 20',
      'LRANGE cart:1 0 -1',
      'XRANGE log - +',
      'XINFO STREAM log',
    ];
    const answered = await sweep(sluice, [{}, ...commands.map((command) => ({ command }))], /leak/);
    assert.ok(answered.has('execute_redis_command') && answered.has('scan_keys'));
    assert.equal((await sluice.error('db_catalog.scan_keys', { database: 1 })).reason_code, 'DATABASE_NOT_ALLOWED');
    await redis.stop();
  });
});

test('Doris is masked, gated and confined too', async () => {
  const doris = await startDoris();
  doris.table('internal.shop.contacts', { columns: ['who', 'how'], rows: [['Ada', 'leak']] });
  const view =
    'CREATE VIEW `contacts` (`who` COMMENT "", `how`) COMMENT \'VIEW\' AS ' +
    'SELECT `c`.`name`, `c`.`email` FROM `internal`.`shop`.`customers` c;';
  doris.on(/^SHOW CREATE TABLE contacts$/, { columns: ['View', 'Create View'], rows: [['contacts', view]] });
  const sluice = await serve({ url: doris.url, settings: { maxScanRows: 200, databases: ['shop', 'hive.lake'] } });
  assert.deepEqual(await sluice.rows('SELECT * FROM customers'), [
    [1, 'Ada', '[masked]'],
    [2, 'Bo', null],
  ]);
  assert.deepEqual(await sluice.rows('SELECT * FROM contacts'), [['Ada', '[masked]']]);
  assert.equal((await sluice.rows('SELECT id FROM orders LIMIT 5')).length, 5);
  const costly = await sluice.queryError('SELECT id FROM orders', { max_rows: 500 });
  assert.deepEqual([costly.reason_code, costly.estimated_rows, costly.table], ['QUERY_TOO_COSTLY', 500, 'orders']);
  assert.match(costly.partition_key, /placed/);
  assert.deepEqual(await sluice.rows('SELECT city FROM hive.lake.trips'), [['Oslo']]);
  for (const sql of [
    'SELECT kind FROM `my-db`.events',
    'SELECT 1 FROM hive.shop.trips',
    'SELECT * FROM mv_infos("database" = "my-db")',
  ]) {
    assert.equal((await sluice.queryError(sql)).reason_code, 'DATABASE_NOT_ALLOWED', sql);
  }
});
