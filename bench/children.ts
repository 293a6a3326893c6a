import { DOMAINS } from '../src/tools/domains';
import { inputSchemaOf } from '../src/tools/schemas';
import { argumentsFor } from '../test/clients/any-child';
import { startRedis } from '../test/servers/redis';
import { startSqlServer } from '../test/servers/sql-servers';
import { createManyTables, ROOMY, WORD } from './data';
import { longestBlock, openInterfaces } from './interfaces';
import { each, figure, median, printRow, timed } from './measure';

const SLOWEST_SHOWN = 5;
const range = (count, text) => Array.from({ length: count }, (_, n) => text(n));

/** 20,000 tables, one with 1,000 columns and one with 5,000 partitions; or a million keys. */
export async function enlarge(server) {
  if (server.engine === 'redis') return server.admin('DEBUG', 'POPULATE', 1_000_000, 'user');
  await createManyTables(server, 20_000);
  await server.admin(`CREATE TABLE wide (note varchar(20), ${range(999, (n) => `c${n} int`)})`);
  if (server.engine !== 'postgres') {
    const partitions = range(5000, (n) => `PARTITION p${n} VALUES LESS THAN (${n + 1})`);
    return server.admin(`CREATE TABLE parted (id int, note text) PARTITION BY RANGE (id) (${partitions})`);
  }
  await server.admin('CREATE TABLE parted (id int, note text) PARTITION BY RANGE (id)');
  const partitions = range(5000, (n) => `CREATE TABLE p${n} PARTITION OF parted FOR VALUES FROM (${n}) TO (${n + 1})`);
  while (partitions.length > 0) await server.admin(partitions.splice(0, 500).join(';'));
  await server.admin('VACUUM ANALYZE');
}

const subjectOn = (table, sql = `SELECT * FROM ${table}`) => ({ table, sql, column: 'note', key: 'user:1', word: WORD });
const MEBIBYTE_STATEMENT = `SELECT id FROM orders WHERE id IN (${range(140_000, (n) => n + 100_000)})`;

/** Times every child that answers, through every interface, and prints the median child and the slowest ones. */
async function timeChildren(title, url, subjects) {
  const { calls, editor, close } = await openInterfaces(url);
  const jobs = new Map();
  for (const [label, subject] of Object.entries(subjects)) {
    for (const { name, children } of DOMAINS) {
      for (const child of children) {
        const args = argumentsFor({ name: child.name, input_schema: inputSchemaOf(child) }, subject);
        const key = JSON.stringify([child.name, args]);
        if (!jobs.has(key))
          jobs.set(key, { title: `\`${child.name}\`${args.table || args.sql ? label : ''}`, call: [name, child.name, args] });
      }
    }
  }
  const rows = [];
  for (const { title, call } of jobs.values()) {
    await longestBlock(editor);
    let answer;
    const first = await timed(async () => (answer = await calls.editor(...call)));
    const held = await longestBlock(editor);
    if (/^# Error/.test(answer) && first < 1000) continue;
    // A command line cannot hold a 1 MiB argument.
    const fitting = JSON.stringify(call).length < 100_000 ? calls : { ...calls, command: undefined };
    async function warm(way, name) {
      if (name === 'stdio' || name === 'http') await way(...call);
      return way && timed(() => way(...call));
    }
    rows.push({ title: title + (/^# Error/.test(answer) ? ' (failed)' : ''), first, ...(await each(fitting, warm)), held });
  }
  await close();

  const fields = ['first', 'editor', 'stdio', 'http', 'command', 'held'];
  printRow([`${title}, ms`, 'Editor, first call', 'Editor', 'stdio', 'HTTP', 'Command', 'Thread held'], true);
  printRow([
    `The median of ${rows.length} calls`,
    ...fields.map((field) => figure(median(rows.flatMap((row) => row[field] ?? [])))),
  ]);
  const worst = (field) => rows.toSorted((a, b) => b[field] - a[field]);
  const shown = process.env.SLUICE_BENCH_ALL
    ? worst('stdio')
    : new Set([...worst('stdio').slice(0, SLOWEST_SHOWN), ...worst('held').slice(0, 2)]);
  for (const row of shown) printRow([row.title, ...fields.map((field) => figure(row[field]))]);
  console.log();
}

export async function everyChild(engine) {
  const server = await (engine === 'redis'
    ? startRedis({ flags: ['--enable-debug-command', 'yes'] })
    : startSqlServer(engine, ROOMY));
  await timeChildren(`${engine}, small`, server.url, { '': subjectOn('orders') });
  await enlarge(server);
  await timeChildren(`${engine}, large`, server.url, {
    ', 1,000 columns': subjectOn('wide'),
    ', 5,000 partitions': subjectOn('parted'),
    ', 1 MiB of SQL': subjectOn('wide', MEBIBYTE_STATEMENT),
  });
  await server.stop();
}
