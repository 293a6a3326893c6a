import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { AuditLog } from '../../src/runtime/audit';
import { serve } from '../clients/mcp';
import { scratchFolder } from '../servers/process';
import { describeOnEngines } from '../servers/sql-servers';

describeOnEngines(
  'the audit log',
  (server) => {
    test('has a start and an end for every call, and no values', async () => {
      const sluice = await serve({ url: server.url });
      const sql = 'SELECT name FROM customers WHERE name <> $1';
      const { metadata } = await sluice.envelope('db_query.execute_query', { sql, parameters: ['bound-value'] });
      await sluice.queryError("CREATE ROLE x PASSWORD 'hunter2'");
      await sluice.queryError('SELECT name::int FROM customers');
      await sluice.error('db_query.no_such_child');
      await sluice.envelope('db_catalog');

      const lines = sluice.audit();
      assert.deepEqual(
        lines.map((line) => line.child ?? line.outcome),
        [
          ...['db_query.execute_query', 'ok', 'db_query.execute_query', 'refused', 'db_query.execute_query', 'error'],
          ...['db_query.no_such_child', 'refused', 'db_catalog', 'ok'],
        ],
      );
      const [start, end] = lines;
      assert.deepEqual(
        [start.request_id, start.surface, start.connection, start.statement],
        [metadata.request_id, 'stdio', 'default', sql],
      );
      assert.ok(start.identity && Date.parse(start.time) && end.duration_ms > 0);
      assert.deepEqual(
        [end.request_id, end.row_count, lines[3].reason_code],
        [metadata.request_id, 3, 'QUERY_READ_ONLY_VIOLATION'],
      );
      assert.doesNotMatch(JSON.stringify(lines), /Ada|hunter2|bound-value/);
      assert.equal(statSync(join(sluice.home, 'audit.jsonl')).mode & 0o077, 0);
    });
  },
  ['postgres'],
);

test('processes that write and rotate at once lose no line', async () => {
  const home = scratchFolder();
  const writer = `const log = new (require('./src/runtime/audit').AuditLog)(process.argv[1], { bytes: 20000, keep: 1000 });
    for (let n = 0; n < 1000; n++) log.start({ request_id: process.pid + ' ' + n, statement: 'x'.repeat(n) });`;
  const write = () =>
    promisify(execFile)(process.execPath, ['--import', 'tsx', '-e', writer, home], { cwd: join(__dirname, '../..') });
  await Promise.all([write(), write(), write()]);
  const lines = readdirSync(home).flatMap((file) => readFileSync(join(home, file), 'utf8').split('\n').filter(Boolean));
  assert.ok(readdirSync(home).length > 20);
  assert.equal(new Set(lines.map((line) => JSON.parse(line).request_id)).size, 3000);
});

test('only the newest rotated files are kept', () => {
  const home = scratchFolder();
  const log = new AuditLog(home, { bytes: 10, keep: 2 });
  for (let n = 0; n < 6; n++) log.start({ request_id: n });
  assert.equal(readdirSync(home).length, 3);
  assert.equal(JSON.parse(readFileSync(log.path, 'utf8')).request_id, 5);
});
