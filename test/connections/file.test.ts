import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ConnectionStore } from '../../src/runtime/connections/store';
import { parseUrl } from '../../src/runtime/connections/url';
import { withoutPassword } from '../../src/runtime/connections/url-parts';
import { sluice as command } from '../clients/command';
import { serve, writeConnections } from '../clients/mcp';
import { scratchFolder } from '../servers/process';
import { describeOnEngines } from '../servers/sql-servers';

test('a URL is read as people write it', () => {
  const parts = ({ user, password, host, port, database }) => [user, password, host, port, database];
  assert.deepEqual(parts(parseUrl(' PostgreSQL://a:p@ss#/%:@db.example.com/my%20db ')), [
    'a',
    'p@ss#/%:',
    'db.example.com',
    5432,
    'my db',
  ]);
  assert.deepEqual(parts(parseUrl('mysql://me@corp:100%@[::1]:7/d')), ['me@corp', '100%', '::1', 7, 'd']);
  assert.deepEqual(parts(parseUrl('postgres://h:1/d?user=a@b&password=c')), ['a@b', 'c', 'h', 1, 'd']);
  assert.deepEqual(withoutPassword('mysql://a:p%40ss@h/d?x=1'), { url: 'mysql://a@h/d?x=1', password: 'p@ss' });
  assert.equal(withoutPassword('mysql://a:${env:P}@h/d').url, 'mysql://a:${env:P}@h/d');
  for (const url of ['oracle://a:hunter2@h', 'a:hunter2@h', 'mysql://a:hunter2', 'mysql://a:hunter2@h?sslmode=maybe']) {
    assert.throws(
      () => parseUrl(url),
      (error) => error.reason.name === 'CONFIG_INVALID' && !error.message.includes('hunter2'),
    );
  }
});

test('off loopback, TLS is verified unless the URL says otherwise', () => {
  const modes = [
    'mysql://a@db.example.com',
    'postgres://a@127.0.0.1.example.com',
    'rediss://localhost',
    'postgres://a@localhost',
  ];
  assert.deepEqual(
    modes.map((url) => parseUrl(url).tls.mode),
    ['verify-full', 'verify-full', 'verify-full', 'allow'],
  );
});

test('a file as people save it reads like a clean one, and a broken one names the place', async () => {
  const path = join(scratchFolder(), 'connections.json');
  async function list(text) {
    writeFileSync(path, text);
    const { stdout, stderr } = await command(['call', 'db_catalog.list_connections', '--config', path]);
    return stdout + stderr;
  }
  const clean = await list(
    '{"version":1,"connections":{"a":{"url":"mysql://u:hunter2@h/d","access":"read"},"b":{"url":"sample:"}}}',
  );
  assert.match(clean, /\na\tmysql\td\tread\ttrue\n# 1 item/);
  assert.equal(
    await list('\uFEFF// mine\r\n{"connections":{"a":{"url":" MySQL://u:hunter2@h/d ","access":"Read ",},},}\r\n'),
    clean,
  );
  assert.match(await list('{"connections":{\n"a":{"url":"mysql://u:hunter2@'), /at line 2, column/);
  assert.match(await list('{"connections":{"a":{"url":"sample:","acess":"read"}}}'), /connections\.a: .*acess/);
  assert.match(await list('{"version":2,"future":true}'), /version 2 is from a newer Sluice/);
  assert.match(await list(Buffer.from('\uFEFF{}', 'utf16le')), /not UTF-8/);
  const faults = [
    ['"url":"sample:"},\n"a":{"url":"sample:"', /"a" is given a second time at line 2, column 1/],
    ['"url":“sample:”', /invalid symbol at line 1, column 28. Names and texts take straight double quotes/],
    ['"url":"sample:" "access":"read"', /comma expected at line 1, column 38/],
    ['"url":"sample:","passwordCommand":"C:\\Users\\me.cmd"', /at line 1, column 56. Write each backslash/],
    ['"url":"sample:","mask":{"columns":"note"}', /connections.a.mask.columns: .*expected array/],
    ['"url":"sample:","mask":"off"', /connections.a.mask: expected false or object/],
    ['"url":"sample:","ssh":{"Host":"bastion"}', /connections.a.ssh: Unrecognized key: "Host"/],
  ];
  for (const [entry, message] of faults) assert.match(await list(`{"connections":{"a":{${entry}}}}`), message);
  assert.match(await list(Buffer.from('{"connections":{"a":{"url":"mysql://u:café@h"}}}', 'latin1')), /not UTF-8/);
});

test('saves keep comments and each other, and leave a newer file alone', async () => {
  const path = join(scratchFolder(), 'connections.json');
  writeFileSync(path, '{\n  // keep me\n  "version": 1\n}');
  const names = [...'abcdefgh'];
  await Promise.all(names.map((name) => new ConnectionStore(path).add(name, { url: 'sample:' })));
  assert.deepEqual([...new ConnectionStore(path).current().keys()].sort(), names);
  assert.match(readFileSync(path, 'utf8'), /keep me/);
  assert.equal(statSync(path).mode & 0o077, 0);
  writeFileSync(path, '{"version":2}');
  await assert.rejects(new ConnectionStore(path).add('a', { url: 'sample:' }), /newer/);
  assert.equal(readFileSync(path, 'utf8'), '{"version":2}');
});

test('granting access confirms nothing else, and an old confirmation cannot be replayed', async () => {
  const home = scratchFolder();
  const store = new ConnectionStore(join(home, 'connections.json'));
  store.current();
  await store.add('a', { url: 'sample:', access: 'read' });
  const inForce = () => [store.current().get('a').url, store.current().get('a').access];
  assert.deepEqual(inForce(), ['sample:', 'read']);
  for (const access of ['none', 'read']) {
    writeConnections(home, { a: { url: 'sample:', access } });
    assert.deepEqual(inForce(), ['sample:', 'none']);
  }
  writeConnections(home, { a: { url: 'mysql://elsewhere' } });
  await store.setAccess('a', 'read');
  assert.deepEqual([inForce(), store.loosenings().length], [['sample:', 'read'], 1]);
});

describeOnEngines(
  'a running server',
  (server) => {
    test('applies a tightening at once, and a loosening only at its restart', async () => {
      const { url } = server;
      const sluice = await serve({ connections: { a: { url, access: 'read' }, b: { url } } });
      const listed = async (client) => (await client.data('db_catalog.list_connections')).items.map(({ name }) => name);
      const hidden = await sluice.queryError('SELECT 1', {}, { connection: 'b' });
      assert.equal(hidden.message.replace('"b"', '"z"'), (await sluice.queryError('SELECT 1', {}, { connection: 'z' })).message);

      const moved = {
        url: url.replace('/shop', '/postgres'),
        access: 'read',
        allowFunctions: ['pg_sleep'],
        limits: { defaultRows: 2 },
      };
      writeConnections(sluice.home, { a: moved, b: { url, access: 'read' }, c: { url, access: 'read' } });
      assert.deepEqual(await listed(sluice), ['a']);
      assert.deepEqual(await sluice.rows('SELECT current_database() FROM orders'), [['shop'], ['shop']]);
      assert.equal((await sluice.queryError('SELECT pg_sleep(0)')).reason_code, 'QUERY_READ_ONLY_VIOLATION');

      const restarted = await serve({ home: sluice.home });
      assert.deepEqual(await listed(restarted), ['a', 'b', 'c']);
      assert.match((await restarted.queryError('SELECT 1')).message, /one of: a, b, c/);

      writeFileSync(join(sluice.home, 'connections.json'), '{"connections": {"a": {"acc');
      assert.equal((await sluice.queryError('SELECT 1')).reason_code, 'CONFIG_INVALID');
      writeConnections(sluice.home, { a: { url } });
      assert.equal((await sluice.queryError('SELECT 1')).reason_code, 'CONNECTION_REQUIRED');
    });
  },
  ['postgres'],
);
