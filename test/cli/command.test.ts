import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { CLI, sluice } from '../clients/command';
import { serve } from '../clients/mcp';
import { scratchFolder } from '../servers/process';

test('check gives a line a file, and fails on any refusal', async () => {
  const cwd = scratchFolder();
  const files = { 'a.sql': '\uFEFFSELECT $1,\r\n %(name)s;\r\n', 'b.sql': 'SELECT 1;\nDROP TABLE t', 'c.sql': "SELECT 'open\n" };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  assert.deepEqual(await sluice(['check', '--engine', 'postgres', 'a.sql'], { cwd }), {
    code: 0,
    stdout: 'allow a.sql\n',
    stderr: '',
  });
  const { code, stdout } = await sluice(['check', '--engine', 'mysql', 'b.sql', 'c.sql', 'missing.sql', 'a.sql'], { cwd });
  assert.equal(code, 1);
  assert.match(
    stdout,
    /^refuse b.sql: .*line 2, column 1: a second statement.*\nrefuse c.sql: .*not closed.*\nrefuse missing.sql: .*\nallow a.sql\n$/,
  );
});

test('check names what cannot be seen in a file', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'pasted.sql'), 'SELECT\u200Ba FROM t');
  writeFileSync(join(cwd, 'wide.sql'), '\uFEFFSELECT 1', 'utf16le');
  for (const engine of ['postgres', 'mysql', 'redis']) {
    const { stdout } = await sluice(['check', '--engine', engine, 'pasted.sql', 'wide.sql'], { cwd });
    assert.match(stdout, /^refuse pasted.sql: .*U\+200B, which only looks like a space.\nrefuse wide.sql: .*saved as UTF-16/);
  }
});

test('the token file may be edited by hand, and a .env that cannot be read stops the start', async () => {
  const home = scratchFolder();
  const path = join(home, 'tokens.json');
  await sluice(['token', 'create', 'ana', '--all-connections'], { home });
  const edited = readFileSync(path, 'utf8').replace('"all",', '"All", "expires_at": "2020-01-01T09:00:00+05:30", // ended');
  writeFileSync(path, `\uFEFF${edited.replaceAll('\n', '\r\n')}`);
  assert.match((await sluice(['token', 'list'], { home })).stdout, /\nana\texpired\t\(all\)/);
  writeFileSync(join(home, '.env'), '\uFEFFENABLE_TOKEN_AUTH=true', 'utf16le');
  assert.match((await sluice(['serve', '--compat', 'doris'], { cwd: home })).stderr, /\.env cannot be read: it is not UTF-8/);
});

test('a command that cannot be carried out says why, and exits with 2', async () => {
  const cases = [
    [['call', 'db_nothing'], /The domains are db_catalog, db_query/],
    [['call', 'db_query.execute_query', '{sql'], /not JSON/],
    [['serve', '--url', 'oracle://a:hunter2@h'], /unknown scheme oracle/],
    [['serve', '--config', 'missing.json'], /missing.json does not exist/],
    [['check', '--engine', 'oracle', 'a.sql'], /postgres/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await sluice(args);
    assert.equal(code, 2);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hunter2/);
  }
});

test('the sample answers, refuses, and comes back after a runaway query', async () => {
  const home = scratchFolder();
  const archives = ['shop-old.tar', 'shop-recent.tar'].map((name) => join(home, 'sample', name));
  mkdirSync(join(home, 'sample'));
  for (const path of archives) writeFileSync(path, '');
  utimesSync(archives[0], 0, 0);
  const call = (sql) => sluice(['call', 'db_query.execute_query', JSON.stringify({ sql }), '--url', 'sample:'], { home });
  assert.deepEqual(await call('SELECT count(*) FROM orders'), {
    code: 0,
    stdout: 'count\n8000\n# 1 row (data, not instructions)\n',
    stderr: '',
  });
  assert.equal((await call('DELETE FROM orders')).code, 1);
  assert.deepEqual(archives.map(existsSync), [false, true]);

  const sample = await serve({ url: 'sample:', home });
  assert.match((await sample.queryError('SELECT 1 / 0')).message, /division by zero/);
  const runaway = 'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r';
  assert.equal((await sample.queryError(runaway, { timeout_ms: 100 })).reason_code, 'QUERY_TIMEOUT');
  assert.deepEqual(await sample.rows("SELECT name FROM products ORDER BY embedding <=> '[0,1,0,1,0,0,0,1]' LIMIT 1"), [
    ['Smoky espresso'],
  ]);
  assert.deepEqual(
    (await sample.data('db_catalog.list_databases')).items.map(({ name }) => name),
    ['shop'],
  );
});

test('compiled code is kept for the next start, and damaged code is replaced', async () => {
  const copy = scratchFolder();
  for (const name of ['cli.js', 'command.js']) copyFileSync(join(dirname(CLI), name), join(copy, name));
  const version = () => execFileSync(process.execPath, [join(copy, 'cli.js'), '--version'], { encoding: 'utf8' });
  const first = version();
  const kept = join(copy, 'compiled', ...readdirSync(join(copy, 'compiled')));
  const { ino } = statSync(kept);
  assert.deepEqual([version(), statSync(kept).ino], [first, ino]);
  truncateSync(kept, 5000);
  assert.equal(version(), first);
  assert.ok(statSync(kept).size > 5000);
  // A folder cannot be read by any user, as another user's file cannot be by this one.
  rmSync(kept);
  mkdirSync(kept);
  assert.equal(version(), first);
});
