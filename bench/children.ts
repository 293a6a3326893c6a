import { DOMAINS } from '../src/tools/domains';
import { inputSchemaOf } from '../src/tools/schemas';
import { argumentsFor } from '../test/clients/any-child';
import { startRedis } from '../test/servers/redis';
import { startSqlServer } from '../test/servers/sql-servers';
import { ROOMY, WORD } from './data';
import { longestBlock, openInterfaces } from './interfaces';
import { createSearchable, enlarge, MEBIBYTE_STATEMENT, SQL_FILES } from './large-inputs';
import { each, figure, median, printRow, timed } from './measure';
import { holdsInViews } from './views';

const NAMES = { postgres: 'PostgreSQL', mysql: 'MySQL', redis: 'Redis' };
const SLOWEST_SHOWN = 3;
const WAYS = ['editor', 'stdio', 'http', 'command'];

const subjectOn = (table, sql = `SELECT * FROM ${table}`) => ({ table, sql, column: 'note', key: 'user:1', word: WORD });
const SMALL = { '': subjectOn('orders') };
const LARGE = {
  ', 1,000 columns': subjectOn('wide'),
  ', 5,000 partitions': subjectOn('parted'),
  ', 1 MiB of SQL': subjectOn('wide', MEBIBYTE_STATEMENT),
};

const [byWords, byVector] = [{ text_column: 'body', query: 'tea' }, { query_vector: [1, 2, 3] }].map((args) => ({
  table: 'articles',
  ...args,
}));
/** For the children that no ordinary table suits. */
const OWN_ARGUMENTS = {
  search_data: { table: 'articles', mode: 'text', query: 'tea', fields: ['body'] },
  fulltext_search: byWords,
  vector_search: byVector,
  hybrid_search: { ...byWords, ...byVector },
  measure_recall: { table: 'articles' },
  check_embeddings: { table: 'articles' },
  inspect_variant_column: { table: 'articles', column: 'doc' },
};
const OWN_ON_REDIS = { diagnose_ingestion: { table: 'events' }, scan_keys: { pattern: 'user:99999*' } };

function jobsOn(subjects, engine) {
  const jobs = new Map();
  for (const [label, subject] of Object.entries(subjects)) {
    for (const { name, children } of DOMAINS) {
      for (const child of children) {
        const own = (engine === 'redis' ? OWN_ON_REDIS : OWN_ARGUMENTS)[child.name];
        const args = own ?? argumentsFor({ name: child.name, input_schema: inputSchemaOf(child) }, subject);
        const sized = !own && engine !== 'redis' && (args.table ?? args.object ?? args.sql);
        const key = JSON.stringify([child.name, sized ? args : {}]);
        if (!jobs.has(key)) jobs.set(key, { title: `\`${child.name}\`${sized ? label : ''}`, call: [name, child.name, args] });
      }
    }
  }
  return jobs.values();
}

/** Times every child that the engine has, through every interface. */
async function timeChildren({ calls, editor }, jobs) {
  const rows = [];
  for (const { title, call } of jobs) {
    await longestBlock(editor);
    let answer;
    const first = await timed(async () => (answer = await calls.editor(...call)));
    if (/^# Error.*(CHILD_CAPABILITY_UNAVAILABLE|_NOT_FOUND)/.test(answer)) continue;
    const second = await timed(() => calls.editor(...call));
    const held = await longestBlock(editor);
    // A slow call that the editor's second try did not speed up has nothing to warm.
    const warms = second < 200 || second < first / 2;
    const times = await each({ stdio: calls.stdio, http: calls.http }, async (way) => {
      if (warms) await way(...call);
      return timed(() => way(...call));
    });
    // A command line cannot hold a 1 MiB argument.
    const command = JSON.stringify(call).length < 100_000 ? await timed(() => calls.command(...call)) : undefined;
    rows.push({ title: title + (/^# Error/.test(answer) ? ' (failed)' : ''), editor: second, ...times, command, held });
  }
  return rows;
}

const printTimes = (title, row) => printRow([title, ...[...WAYS, 'held'].map((field) => figure(row[field]))]);

function printSummary(title, rows, slowestShown) {
  const medians = Object.fromEntries(WAYS.map((way) => [way, median(rows.flatMap((row) => row[way] ?? []))]));
  printTimes(`**${title}**, median of ${rows.length}`, { ...medians, held: Math.max(...rows.map(({ held }) => held)) });
  const slowest = rows.toSorted((a, b) => b.stdio - a.stdio);
  const shown = (row, place) => process.env.SLUICE_BENCH_ALL || place < slowestShown || row.title.endsWith('(failed)');
  for (const row of slowest.filter(shown)) printTimes(row.title, row);
}

/** The editor's times include about 8 ms that its `invokeTool` takes for any tool. SLUICE_BENCH_ALL=1 lists every call. */
export async function everyChild(engines) {
  const holds = new Map();
  printRow(['Every child, ms', 'Editor', 'stdio', 'HTTP', 'Command', 'Longest hold'], true);
  for (const engine of engines) {
    const server = await (engine === 'redis'
      ? startRedis({ flags: ['--enable-debug-command', 'yes'] })
      : startSqlServer(engine, ROOMY));
    await createSearchable(server);
    const interfaces = await openInterfaces(server.url, SQL_FILES);
    printSummary(`${NAMES[engine]}, small`, await timeChildren(interfaces, jobsOn(SMALL, engine)), 0);
    await enlarge(server);
    printSummary(`${NAMES[engine]}, large`, await timeChildren(interfaces, jobsOn(LARGE, engine)), SLOWEST_SHOWN);
    for (const [title, held] of Object.entries(await holdsInViews(interfaces.editor, engine)))
      holds.set(title, Math.max(held, holds.get(title) ?? 0));
    await interfaces.close();
    await server.stop();
  }
  console.log();
  printRow(['In the views', 'Longest hold, ms'], true);
  for (const [title, held] of holds) printRow([title, figure(held)]);
}
