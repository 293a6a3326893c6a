import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import * as fc from 'fast-check';
import { quoteArgument, splitCommand } from '../../src/sql/redis/quoting';
import { casesFor } from '../cases/load';
import { serve } from '../clients/mcp';
import { needs } from '../servers/programs';
import { startProxy } from '../servers/proxy';
import { startRedis, startRedisCluster } from '../servers/redis';

const COMMAND = 'db_query.execute_redis_command';
const range = (length) => Array.from({ length }, (_, index) => index);

const FIXTURE = [
  'SET user:1:name Ada',
  `SET user:1:doc '{"plan":"pro","email":"ada@example.com"}'`,
  'HSET user:1 name Ada email ada@example.com',
  'SET session:a 1 EX 3600',
  'RPUSH queue b a c',
  'SADD tags:a x y',
  'XADD events 1-1 kind click password hunter2',
  'SET "bin\\xff" "\\x00\\xfe\\x80"',
  ...range(300).map((n) => `SET item:${n} ${n}`),
];

/** In database 2, so that the other tests' counts of keys hold. */
const ODD = [
  'SELECT 2',
  `SET padded '${' '.repeat(300)}{"password":"hunter2"}'`,
  `SET listed '[${'1,'.repeat(50_000)}{"password":"hunter2"}]'`,
  `SET harmless '{"plan":"pro"}'`,
  'SET stray "{\\"password\\":\\"hunter2\\",\\"b\\":\\"\\xff\\"}"',
  'ZADD ranks 1 a 2 b 3 c',
  `ARSET slots 0 ${range(250).join(' ')}`,
  'ARSET slots 18446744073709551000 far',
  'ARSET token:slots 0 hunter2',
  ...range(250).map((n) => `VADD near VALUES 2 1 ${n} m${n} SETATTR '{"email":"ada@example.com"}'`),
  ...range(2).map((n) => `VADD token:near VALUES 2 1 ${n} hunter2-${n}`),
];

const FILL = `for n = 1, ARGV[1] do redis.call('HSET', 'big:hash', 'f' .. n, n) end
  for n = 1, 1000 do
    redis.call('RPUSH', 'big:list', n); redis.call('SADD', 'big:set', 'm' .. n); redis.call('ZADD', 'big:zset', n, 'm' .. n)
    redis.call('XADD', 'big:stream', n .. '-1', 'a', n, 'b', n, 'c', n); redis.call('HSET', 'mid:hash', 'f' .. n, n)
  end
  for n = 1, 100001 do redis.call('SADD', 'big:numbers', n) end
  redis.call('SETRANGE', 'big:string', 30000000, 'end'); redis.call('HSET', 'big:field', 'f', string.rep('x', 30000000))`;

test('any bytes survive quoting', async () => {
  const holds = (bytes) => {
    const value = Buffer.from(bytes).toString('latin1');
    assert.deepEqual(
      splitCommand(`GET ${quoteArgument(value)}`).map((arg) => arg.value),
      ['GET', value],
    );
  };
  await fc.assert(fc.property(fc.oneof(fc.uint8Array(), fc.string({ unit: 'grapheme' })), holds), { seed: 1, numRuns: 2000 });
});

describe('Redis', needs('redis', 'openssl'), () => {
  let plain, cluster, proxy, sluice, texts;
  let received = 0;
  before(async () => {
    [plain, cluster] = await Promise.all([startRedis(), startRedisCluster({ tls: true })]);
    for (const { admin } of [plain, cluster]) await admin.lines(FIXTURE);
    await plain.admin.lines(ODD);
    await plain.admin('-n', 1, 'EVAL', FILL, 0, 1_000_000);
    for (const { admin } of [plain, ...cluster.nodes])
      await admin('ACL', 'SETUSER', 'reader', 'on', '>s3cret-pw', '~user:*', '+@read');
    proxy = await startProxy(plain.port, { rewrite: (chunk) => ((received += chunk.length), chunk) });
    const urls = {
      plain: proxy.urlFor(plain.url),
      big: `${proxy.urlFor(plain.url)}/1`,
      odd: `${plain.url}/2`,
      reader: plain.urlFor('reader:s3cret-pw'),
      wrongPassword: plain.urlFor('reader:nope'),
      wrongDatabase: `${plain.url}/99`,
      cluster: cluster.url,
      clusterReader: cluster.urlFor('reader:s3cret-pw'),
      untrusted: cluster.url.split('?')[0],
      withoutTls: `redis://127.0.0.1:${cluster.port}`,
    };
    const connections = Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, { url, access: 'read' }]));
    [sluice, texts] = await Promise.all([serve({ connections }), serve({ connections, output: 'text' })]);
  });
  const run = (command, connection = 'plain', args = {}) => sluice.data(COMMAND, { command, ...args }, { connection });
  const rows = async (...call) => (await run(...call)).rows;
  const failure = (command, connection = 'plain') => sluice.error(COMMAND, { command }, { connection });

  /** Follows next_command to the end. */
  async function allRows(command, connection, args) {
    const all = [];
    for (let next = command; next;) {
      const part = await run(next, connection, args);
      assert.ok(part.rows.length <= (args?.max_rows ?? 100));
      assert.equal(part.truncated, part.next_command !== undefined, next);
      all.push(...part.rows);
      next = part.next_command;
    }
    return all;
  }

  test('the server, its mode and the account are reported', async () => {
    const capabilities = (connection) => sluice.data('db_cluster.get_runtime_capabilities', {}, { connection });
    const found = await capabilities('plain');
    assert.deepEqual([found.engine, found.deployment_mode, found.account.overprivileged], ['redis', 'primary', true]);
    assert.ok((await plain.admin('INFO', 'server')).includes(`_version:${found.versions.server}`));
    const { deployment_mode, account } = await capabilities('clusterReader');
    assert.deepEqual([deployment_mode, account.overprivileged], ['cluster', false]);
    const { items } = await sluice.data('db_catalog.list_databases', {}, { connection: 'plain' });
    assert.deepEqual(
      items.map(({ name }) => name),
      ['0', '1', '2'],
    );
    assert.equal((await sluice.queryError('SELECT 1', {}, { connection: 'plain' })).reason_code, 'ENGINE_NOT_SUPPORTED');
  });

  test('a failure to connect names its cause', async () => {
    const causes = { wrongPassword: 'password', wrongDatabase: 'database', untrusted: 'tls', withoutTls: 'tls' };
    for (const [connection, cause] of Object.entries(causes))
      assert.equal((await failure('PING', connection)).cause, cause, connection);
  });

  test('every allowed case runs, and no refused one is sent', async () => {
    for (const { id, input, expect } of casesFor('guard.jsonl', 'redis')) {
      if (expect === 'allow') await run(input);
      else {
        proxy.sent = '';
        assert.deepEqual([(await failure(input)).reason_code, proxy.sent], ['QUERY_READ_ONLY_VIOLATION', ''], id);
      }
    }
    for (const command of ['CONFIG GET requirepass', 'SLOWLOG GET', 'ACL GETUSER default', '"object|encoding" a', 'DUMP queue']) {
      assert.equal((await failure(command)).reason_code, 'QUERY_READ_ONLY_VIOLATION', command);
    }
  });

  for (const connection of ['plain', 'cluster']) {
    test(`answers are rows (${connection})`, async () => {
      const answers = {
        '\uFEFF get user:1:name\r\n': [['Ada']],
        'GET missing': [[null]],
        'MGET item:1 queue item:2 item:3': [
          ['item:1', '1'],
          ['queue', null],
          ['item:2', '2'],
          ['item:3', '3'],
        ],
        'EXISTS item:1 item:2 missing': [[2]],
        'LRANGE queue -2 -1': [['a'], ['c']],
        'LRANGE queue 0 -9': [],
        'SORT_RO queue ALPHA': [['a'], ['b'], ['c']],
        'GET "bin\\xff"': [['0x00fe80']],
        'GETRANGE user:1:name 1 -1': [['da']],
        DBSIZE: [[FIXTURE.length]],
      };
      for (const [command, expected] of Object.entries(answers))
        assert.deepEqual(await rows(command, connection), expected, command);
      assert.equal((await allRows('SCAN 0 MATCH item:* COUNT 50', connection)).length, 300);
      assert.match((await failure('GET queue', connection)).message, /^WRONGTYPE.*TYPE gives/);
    });

    test(`scan_keys walks every shard by pattern and type (${connection})`, async () => {
      const scan = (args) => sluice.data('db_catalog.scan_keys', args, { connection });
      const keys = [];
      for (let page = 1; page;) {
        const { items, next_cursor } = await scan({ pattern: 'item:*', limit: 70, page });
        assert.ok(items.length <= 70);
        keys.push(...items.map(({ key }) => key));
        page = next_cursor;
      }
      assert.deepEqual(
        keys.sort(),
        range(300)
          .map((n) => `item:${n}`)
          .sort(),
      );
      assert.deepEqual((await scan({ type: 'hash' })).items, [{ key: 'user:1', type: 'hash', ttl_ms: null }]);
      assert.ok((await scan({ pattern: 'session:*' })).items[0].ttl_ms > 0);
      assert.equal((await scan({ pattern: 'bin*' })).items[0].quoted, '"bin\\xff"');
    });

    test(`analyze_keyspace states its sample (${connection})`, async () => {
      const analyze = (args) => sluice.data('db_governance.analyze_keyspace', args, { connection });
      const { items, sample, total } = await analyze({});
      assert.deepEqual([sample.complete, total.keys, total.keys_without_ttl], [true, FIXTURE.length, FIXTURE.length - 1]);
      assert.deepEqual([items[0].prefix, items[0].keys, items[0].types], ['item:', 300, ['string']]);
      assert.ok(items[0].memory_bytes > 300 * 10);
      const rough = await analyze({ sample_size: 60 });
      assert.deepEqual([rough.sample.complete, rough.sample.keys <= 60, rough.total.keys], [false, true, FIXTURE.length]);
      assert.match(rough.sample.note, /scaled from \d+ of 308 keys/);
    });
  }

  test('an ACL user reads what it may, and is told what it lacks', async () => {
    for (const connection of ['reader', 'clusterReader']) {
      assert.equal((await sluice.availability(COMMAND, { connection })).status, 'available');
      assert.deepEqual(await rows('GET user:1:name', connection), [['Ada']]);
      assert.equal((await failure('GET item:1', connection)).reason_code, 'QUERY_PERMISSION_DENIED');
    }
    const { items } = await sluice.data('db_catalog.scan_keys', {}, { connection: 'reader' });
    assert.ok(items.every(({ key }) => key.startsWith('user:')));
    const { hint } = await sluice.error('db_catalog.scan_keys', {}, { connection: 'clusterReader' });
    assert.match(hint, /ACL SETUSER reader \+cluster\|slots/);
  });

  test('a key is followed while its slot moves', async () => {
    const slot = await cluster.admin('CLUSTER', 'KEYSLOT', 'moving');
    const [from, to] = [0, 1].map((step) => cluster.nodes[(Math.floor(slot / 5462) + step) % 3]);
    await to.admin('CLUSTER', 'SETSLOT', slot, 'IMPORTING', await from.admin('CLUSTER', 'MYID'));
    await from.admin('CLUSTER', 'SETSLOT', slot, 'MIGRATING', await to.admin('CLUSTER', 'MYID'));
    await from.admin('SET', 'moving', 'here');
    assert.deepEqual(await rows('GET moving', 'cluster'), [['here']]);
  });

  test('a huge key is never fetched whole', async () => {
    const commands = ['HGETALL big:hash', 'HKEYS big:hash', 'HSCAN big:hash 0 COUNT 9999999', 'HRANDFIELD big:hash -99999999'];
    for (const command of [
      ...commands,
      'SMEMBERS big:numbers',
      'GET big:string',
      'MGET big:string',
      'GETRANGE big:string 0 -1',
    ]) {
      received = 0;
      const text = await texts.text(COMMAND, { command }, { connection: 'big' });
      assert.match(text, /cut by/, command);
      assert.ok(received < 50_000, `${command} read ${received} bytes`);
    }
    assert.match(
      await texts.text(COMMAND, { command: commands[0] }, { connection: 'big' }),
      /# To go on: HSCAN big:hash \d+ COUNT 100$/,
    );
    assert.match((await run('GET big:string', 'big')).next_command, /^GETRANGE big:string \d+ -1$/);
    assert.match(await texts.text(COMMAND, { command: 'HGET big:field f' }, { connection: 'big' }), /cut, 30000000 bytes/);
    assert.equal((await failure('SUNION big:numbers big:set', 'big')).reason_code, 'QUERY_KEY_TOO_LARGE');
    assert.deepEqual(await rows('SINTER big:numbers big:set', 'big'), []);
  });

  test('going on gives every item once', async () => {
    const sizes = {
      'HGETALL mid:hash': 1000,
      'SMEMBERS big:set': 1000,
      'LRANGE big:list 0 -1': 1000,
      'LRANGE big:list -250 989': 240,
      'ZREVRANGE big:zset 0 -1 WITHSCORES': 1000,
      'ZRANGE big:zset (500 +inf BYSCORE': 500,
      'ZRANGEBYSCORE big:zset -inf +inf LIMIT 5 250': 250,
      'XRANGE big:stream - + COUNT 150': 450,
      'XREVRANGE big:stream + 901': 300,
    };
    for (const [command, size] of Object.entries(sizes)) {
      const all = await allRows(command, 'big');
      assert.deepEqual([all.length, new Set(all.map(String)).size], [size, size], command);
    }
  });

  const serverCommands = async () =>
    JSON.parse(await plain.admin('-2', '--json', 'COMMAND'))
      .flatMap((command) => (command[9].length > 0 ? command[9] : [command]))
      .map(([name, , flags]) => ({ name: name.toLowerCase().replace('|', ' '), flags }));

  test("each of the server's reads is allowed or refused with a reason, and none of its writes", async () => {
    const wrong = [];
    for (const { name, flags } of await serverCommands()) {
      if (name === 'lolwut' || !flags.some((flag) => /^(write|readonly)$/.test(flag))) continue;
      const { error } = await sluice.envelope(COMMAND, { command: name }, { connection: 'plain' });
      const refused = error?.details.reason_code === 'QUERY_READ_ONLY_VIOLATION';
      if (flags.includes('write') ? !refused : refused && !error.details.hint) wrong.push(name);
    }
    assert.deepEqual(wrong, []);
  });

  test('arrays and vector sets are read in parts, as a plain client reads them', async (context) => {
    if (!(await serverCommands()).some(({ name }) => name === 'arget')) return context.skip('needs Redis 8.8');
    for (const command of [
      'ARGETRANGE slots 0 259',
      'ARGETRANGE slots 249 3',
      'ARSCAN slots 0 999',
      'ARSCAN slots 999 0 LIMIT 150',
      'ARGREP slots 0 999 GLOB 1* WITHVALUES',
      'ARGREP slots 999 - MATCH limit MATCH 9 LIMIT 20',
      'ARLASTITEMS slots 3',
      'ARGET slots 18446744073709551000',
      'ARMGET slots 1 300',
      'AROP slots 0 9 SUM',
      'VRANGE near - +',
      'VRANGE near (m1 + 120',
      'VSIM near ELE m0 WITHSCORES COUNT 3 TRUTH',
      'VEMB near m0',
      'VCARD near',
      'DIGEST harmless',
    ]) {
      const expected = JSON.parse(await plain.admin('-n', 2, '-2', '--json', ...command.split(' ')));
      assert.deepEqual((await allRows(command, 'odd')).flat(), [expected].flat(2), command);
    }
    for (const command of [
      'ARGET token:slots 0',
      'ARSCAN token:slots 0 9',
      'ARLASTITEMS token:slots 1',
      'VGETATTR near m1',
      'VSIM near VALUES 2 1 1 WITHATTRIBS',
      'VRANGE token:near - +',
      'VLINKS token:near hunter2-0',
      'VRANDMEMBER token:near',
      'DIGEST padded',
    ]) {
      // A member gets a random number of layers, and the first rows of VLINKS may be empty ones.
      const text = JSON.stringify(await run(command, 'odd', { max_rows: command.startsWith('VLINKS') ? 100 : 1 }));
      assert.deepEqual([/ada@|hunter2/.test(text), text.includes('[masked]')], [false, true], command);
    }
  });

  test("Valkey's ZSCAN NOSCORES gives one member a row", async (context) => {
    if (!(await plain.admin('INFO', 'server')).includes('valkey_version')) return context.skip('needs Valkey');
    assert.deepEqual(await rows('ZSCAN ranks 0 NOSCORES', 'odd'), [['a'], ['b'], ['c']]);
  });

  test('a range of bytes is masked wherever its key stands, and only if there is one', async () => {
    for (const command of ['GETRANGE padded 313 319', 'GETRANGE listed -10 -4', 'GET stray'])
      assert.deepEqual(await rows(command, 'odd'), [['[masked]']], command);
    assert.deepEqual(await rows('GETRANGE harmless 9 11', 'odd'), [['pro']]);
  });

  test('a databases list decides where agents start, and what is listed', async () => {
    const confined = await serve({ url: plain.url, settings: { databases: ['2'] } });
    const read = async (command) => (await confined.data(COMMAND, { command })).rows;
    assert.deepEqual(await read('ZCARD ranks'), [[3]]);
    assert.deepEqual((await confined.data('db_catalog.list_databases')).items, [{ name: '2', catalog: 'internal' }]);
    for (const command of ['INFO keyspace', 'MEMORY STATS'])
      assert.deepEqual(new Set((await read(command)).flatMap(([name]) => /^db\.?(\d+)/.exec(name)?.[1] ?? [])), new Set('2'));
    assert.equal((await confined.error(COMMAND, { command: 'DBSIZE', database: 0 })).reason_code, 'DATABASE_NOT_ALLOWED');
  });

  test('sensitive values are masked, however they are asked for', async () => {
    const commands = [
      'HGETALL user:1',
      'HVALS user:1',
      'HGET user:1 email',
      'HMGET user:1 email',
      'HRANDFIELD user:1 2 WITHVALUES',
    ];
    commands.push(
      'GET user:1:doc',
      'GETRANGE user:1:doc 23 -1',
      'XRANGE events - +',
      'XREAD STREAMS events 0',
      'XINFO STREAM events FULL',
    );
    for (const command of [...commands, 'XINFO STREAM events', 'SORT_RO queue BY nosort GET user:1:doc*']) {
      const text = JSON.stringify(await rows(command));
      assert.doesNotMatch(text, /ada@|hunter2/, command);
      if (commands.includes(command)) assert.match(text, /\[masked\]/, command);
    }
    assert.deepEqual(await rows('HGET user:1 name'), [['Ada']]);
  });
});
