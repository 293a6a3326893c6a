import * as fc from 'fast-check';
import { encode } from 'gpt-tokenizer';
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { PLAN_TOO_LARGE } from '../../src/errors/reasons/plans';
import { comparePlans } from '../../src/plan/compare';
import { findProblems } from '../../src/plan/findings/find';
import { readPlan } from '../../src/plan/read';
import { digest } from '../../src/tools/query/plans/digest';
import { readPlanFile } from '../../src/tools/query/plans/plan-file';
import { summarise } from '../../src/tools/query/plans/summary';
import { needsShared, SHARED } from '../cases/load';
import { sluice } from '../clients/command';
import { scratchFolder } from '../servers/process';

const FIXTURES = join(__dirname, 'fixtures');
const fixture = (name) => readFileSync(join(FIXTURES, name), 'utf8').trimEnd();
const shapeOf = ({ children, id }) => (children.length > 0 ? `${id}(${children.map(shapeOf).join(' ')})` : id);
const codesOf = async (text) =>
  findProblems(await readPlan(text))
    .map(({ code }) => code)
    .sort();
const nodesOf = async (text) => summarise(await readPlan(text), []).nodes;

const EXPECTED = {
  'postgres.txt': ['postgres', '1(2 3 4(5) 6(7) 8)', 'HIGH_SCAN_TO_RETURN_RATIO'],
  'postgres.json': ['postgres', '1(2)', 'PROFILE_SPILL_OBSERVED'],
  'cloudberry.txt': ['cloudberry', '1(2(3 4(5(6))))', 'DATA_SKEW LARGE_BROADCAST PROFILE_SPILL_OBSERVED'],
  'cloudberry.yaml': ['cloudberry', '1(2)', ''],
  'mysql-tree.txt': ['mysql', '1(2(3(4(5(6(7 8(9(10))) 11(12))))))', 'HIGH_SCAN_TO_RETURN_RATIO'],
  'mysql-v2.json': ['mysql', '1(2(3(4(5(6(7 8(9)) 10(11))))))', 'HIGH_SCAN_TO_RETURN_RATIO'],
  'mysql-v1.json': [
    'mysql',
    '1(2(3(4(5 6(7(8(9)))) 10(11)) 12(13(14 15))))',
    'CROSS_JOIN_OBSERVED CROSS_JOIN_OBSERVED NO_PARTITION_PRUNING',
  ],
  'mariadb-analyze.json': [
    'mariadb',
    '1(2(3(4(5 6(7(8(9(10))))) 11(12)) 13(14(15 16))))',
    'CROSS_JOIN_OBSERVED NO_PARTITION_PRUNING',
  ],
  'doris-explain.txt': ['doris', '1(2(3 4(5)))', 'LARGE_BROADCAST MATERIALIZED_VIEW_NOT_USED NO_PARTITION_PRUNING'],
  'doris-shape.txt': ['doris', '1(2(3(4(5) 6(7))))', 'CROSS_JOIN_OBSERVED'],
  'doris-profile-3.txt': ['doris', '1(2(3(4)))', ''],
  'doris-profile-4.txt': [
    'doris',
    '1(2(3(4(5 6(7(8(9)))))))',
    'DATA_SKEW HIGH_PEAK_MEMORY HIGH_SCAN_TO_RETURN_RATIO PROFILE_SPILL_OBSERVED USELESS_RUNTIME_FILTER',
  ],
};

test('each format gives its tree and its findings', async () => {
  assert.deepEqual(Object.keys(EXPECTED).sort(), readdirSync(FIXTURES).sort());
  for (const [name, expected] of Object.entries(EXPECTED)) {
    const plan = await readPlan(fixture(name));
    assert.deepEqual(
      [plan.engine, plan.roots.map(shapeOf).join(), (await codesOf(fixture(name))).join(' '), plan.partial],
      [...expected, undefined],
      name,
    );
  }
});

test('own time follows the documented rule', async () => {
  const ownTimes = async (name) => (await nodesOf(fixture(name))).map((node) => node.own_ms);
  // The CTE's 20 and the init plan's 4 come out of the CTE scan's 27; three processes share the scan; the subplan loops.
  assert.deepEqual(await ownTimes('postgres.txt'), [15, 20, 4, 10, 120, 3, 3, 25]);
  assert.deepEqual(await ownTimes('cloudberry.txt'), [100, 120, 400, 80, 150, 50]);
  assert.deepEqual(await ownTimes('doris-profile-3.txt'), [1, 2, 3, 24]);
  assert.deepEqual((await nodesOf(fixture('cloudberry.txt'))).map(({ group }) => group.slice(5)).join(''), '011112');
});

test('the healthy twins of the distributed plans have no findings', async () => {
  const edited = (name, ...edits) => edits.reduce((text, [from, to]) => text.replaceAll(from, to), fixture(name));
  const twins = [
    edited('cloudberry.txt', [/_\d+0000(?=\/)/g, '_100000'], ['4 spilling', '0 spilling'], ['Broadcast', 'Redistribute']),
    edited(
      'doris-explain.txt',
      ['36/36', '12/36'],
      ['BROADCAST', 'PARTITIONED'],
      ['AndChose:', 'AndChose:\n  internal.shop.totals chose,'],
    ),
    edited('doris-shape.txt', ['NestedLoopJoin[CROSS_JOIN]', 'hashJoin[INNER_JOIN] hashCondition=((a = b)) otherCondition=()']),
    edited(
      'doris-profile-4.txt',
      ['3sec500ms', '700ms'],
      ['660.0K (660000)', '110.0K (110000)'],
      ['sum 12,', 'sum 400000,'],
      ['90.0M (90000000)', '1200000'],
      ['1.50 GB', '1.50 MB'],
      ['sum 64.00 MB', 'sum 0.00 '],
    ),
  ];
  for (const twin of twins) assert.deepEqual(await codesOf(twin), []);
  const lookup = (tablets) =>
    `PLAN FRAGMENT 0\n  0:VOlapScanNode\n     TABLE: shop.sales(sales)\n     PREDICATES: (ticket[#1] = 7)\n` +
    `     partitions=1/1, tablets=${tablets}/32\n     cardinality=9000000`;
  assert.deepEqual([await codesOf(lookup(32)), await codesOf(lookup(1))], [['NO_TABLET_PRUNING'], []]);
});

test('fixes are in the syntax of their engine', async () => {
  const fixOf = async (text) => findProblems(await readPlan(text)).find(({ code }) => /SCAN|INDEX/.test(code)).fix;
  const scan = (table, filter) => `Seq Scan on ${table}  (cost=0.00..9000.00 rows=5 width=4)\n  Filter: ${filter}`;
  const cases = [
    [fixture('postgres.txt'), 'CREATE INDEX ON sales (state, sold_on);'],
    [fixture('mysql-v2.json'), 'CREATE INDEX idx_sales_ticket ON shop.sales (ticket);'],
    [
      `mysql> EXPLAIN ANALYZE SELECT s.id, b.id FROM buyers b\n    -> JOIN sales AS s;\n${fixture('mysql-tree.txt')}`,
      'CREATE INDEX idx_sales_ticket ON sales (ticket);',
    ],
    [
      fixture('doris-profile-4.txt'),
      'CREATE INDEX idx_sales_state ON shop.sales (state) USING INVERTED; BUILD INDEX idx_sales_state ON shop.sales;',
    ],
    [
      scan('"My Schema"."Order Lines" o', `(o."Unit Price" = ANY ('{1,2}'::integer[]))`),
      'CREATE INDEX ON "My Schema"."Order Lines" ("Unit Price");',
    ],
    [scan('"user"', `((name)::text ~~ 'a AND b%'::text)`), 'CREATE INDEX ON "user" (name text_pattern_ops);'],
    [scan('t', `((doc ->> 'kind'::text) = 'a'::text)`), `CREATE INDEX ON t ((doc ->> 'kind'::text)); -- or compare doc itself`],
    [
      scan('t', `((at)::date = '2026-01-01'::date)`),
      'Compare at itself with a range: at >= start AND at < end. If it has no index: CREATE INDEX ON t (at);',
    ],
  ];
  for (const [text, fix] of cases) assert.equal(await fixOf(text), fix);
  assert.match(await fixOf(scan('t', '((a = 1) OR (b = 2))')), /^No one index/);
});

const widthOf = (lines) => Math.max(...lines.map((line) => line.length));
const boxed = (lines, title, [corner, rule, side] = '+-|') => {
  const border = corner + rule.repeat(widthOf(lines) + 2) + corner;
  const row = (line) => `${side} ${line.padEnd(widthOf(lines))} ${side}`;
  return [border, row(title), border, ...lines.map(row), border];
};
const psql = (lines, mark = '') => [
  ...['shop=# select 1;', ' n', '------', ' 1', '(1 row)'],
  'shop=# explain select 1;',
  '      QUERY PLAN',
  '-'.repeat(50),
  ...lines.map((line, index) => ` ${mark && index < lines.length - 1 ? line.padEnd(widthOf(lines)) + mark : line}`),
  `(${lines.length} rows)`,
  'shop=# ',
];
const cut = (line, width) => line.match(new RegExp(`.{1,${width}}`, 'g')) ?? [''];
const mysqlCell = (lines) => [
  'mysql> EXPLAIN',
  '    -> SELECT 1;',
  '+------+',
  '| EXPLAIN |',
  '+------+',
  `| ${lines.join('\n')}\n |`,
  '+------+',
  '1 row in set (0.01 sec)',
];
const FRAMES = [
  [/./, (lines) => [`\uFEFF${lines.join('\r\n')}\r\n`]],
  [/./, (lines) => ['Here it is:', '```', ...lines, '```']],
  [/./, (lines) => lines.map((line) => `    ${line}  `)],
  [/./, (lines) => lines.map((line) => `\u001b[32m${line}\u001b[0m`)],
  [/json$/, (lines) => [lines.join('\n').replace(/(?<=["\d\]}])(?=\n\s*[\]}])/g, ',')]],
  [/./, (lines) => lines.flatMap((line) => [line, ''])],
  [/json$/, (lines) => lines.map((line) => line.replace(/^( {2})+/, (spaces) => '\t'.repeat(spaces.length / 2)))],
  [/^(postgres|cloudberry).txt/, psql],
  [/^(postgres|cloudberry).(json|yaml)/, (lines) => psql(lines, '+')],
  [/^(postgres|cloudberry)/, (lines) => boxed(lines, 'QUERY PLAN', '┌─│')],
  [/^(postgres|cloudberry).txt/, (lines) => ['"QUERY PLAN"', ...lines.map((line) => `"${line.replaceAll('"', '""')}"`)]],
  [/^postgres.json/, (lines) => [`"${lines.join('\n').replaceAll('"', '""')}"`]],
  [
    /^(postgres|cloudberry).txt/,
    (lines) => ['QUERY PLAN |', '--------+', ...lines.map((line) => `${line.padEnd(widthOf(lines))}|`)],
  ],
  ...[60, 80, 97].map((width) => [/^(postgres.txt|mysql-tree)/, (lines) => lines.flatMap((line) => cut(line, width))]),
  [/^postgres.txt/, (lines) => ['QUERY PLAN', '--------', ...lines.map((line) => ` ${cut(line, 70).join('.\n.')}`)]],
  [/^postgres.txt/, (lines) => lines.map((line) => line.replace(/^(.{60,75}) (?=.{12})/, '$1\n'))],
  [/^(mysql|mariadb)/, mysqlCell],
  [
    /^(mysql|mariadb)/,
    (lines) => ['*************************** 1. row ***************************', `EXPLAIN: ${lines.join('\n')}`, '1 row in set'],
  ],
  [/^mysql/, (lines) => ['EXPLAIN', lines.join('\\n')]],
  [/^mysql/, (lines) => ['EXPLAIN|', '-------+', `${lines.join('¶')}|`]],
  [
    /^doris-(explain|shape)/,
    (lines) => ['mysql> explain select 1;', ...boxed(lines, 'Explain String(Nereids Planner)'), '9 rows in set (0.02 sec)'],
  ],
  [/^doris-profile/, (lines) => lines.map((line) => line.replaceAll(' ', '\u00A0\u00A0'))],
  [/^doris-profile/, (lines) => [JSON.stringify({ code: 0, data: { profile: lines.join('\n') } })]],
];

test('a pasted plan reads as the clean one does', async () => {
  const gist = async (text) =>
    (await nodesOf(text)).map(({ table: _table, ...node }) => JSON.stringify(node).replaceAll(' ', ''));
  for (const [index, [names, frame]] of FRAMES.entries()) {
    for (const name of Object.keys(EXPECTED).filter((name) => names.test(name))) {
      const framed = await gist(frame(fixture(name).split('\n')).join('\n')).catch((error) => error.message);
      assert.deepEqual(framed, await gist(fixture(name)), `frame ${index} around ${name}`);
    }
  }
});

test('the order of keys in a JSON plan, which jsonb changes, makes no difference', async () => {
  const reversed = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value);
  for (const name of ['postgres.json', 'mysql-v2.json']) {
    const findings = async (text) => findProblems(await readPlan(text));
    assert.deepEqual(await findings(JSON.stringify(JSON.parse(fixture(name), reversed))), await findings(fixture(name)));
  }
});

test('an excerpt gives what it holds, and says that it is partial', async () => {
  const part = (name, from, to) => fixture(name).split('\n').slice(from, to).join('\n');
  const excerpts = [
    [part('postgres.txt', 6, 12), 2],
    [part('postgres.txt', 0, 13), 6],
    [fixture('postgres.txt').slice(0, 40), 1],
    [part('postgres.json', 0, 19), 2],
    [part('mysql-tree.txt', 0, 7), 7],
    [part('doris-explain.txt', 0, 32), 4],
    [part('doris-explain.txt', 10, 46), 4],
    [part('doris-shape.txt', 0, 5), 5],
    [part('doris-profile-4.txt', 0, 50), 5],
  ];
  for (const [text, count] of excerpts) {
    const plan = await readPlan(text);
    assert.deepEqual([plan.nodes.length, /\n# Partial: /.test(digest(plan, []))], [count, true], text);
  }
});

test('anything else gets a message that names the line', async () => {
  const damaged = (name, line, text) =>
    fixture(name)
      .split('\n')
      .toSpliced(line - 1, 0, text)
      .join('\n');
  const cases = [
    ['', 1],
    ['\n\nSELECT * FROM sales;', 3],
    ['{"name": "not a plan"}', 1],
    [damaged('postgres.txt', 3, 'lunch at noon'), 3],
    [damaged('postgres.json', 5, '  oops,'), 5],
    [damaged('mysql-tree.txt', 2, 'lunch at noon'), 2],
    [damaged('doris-shape.txt', 3, 'lunch at noon'), 3],
    [damaged('doris-explain.txt', 21, 'lunch at noon'), 21],
    [fixture('postgres.txt').replace('rows=900 width', 'rows=many width'), 7],
  ];
  for (const [text, line] of cases) await assert.rejects(readPlan(text), { message: new RegExp(`^Line ${line} `) }, text);
});

test('1,000 levels are read, and more are refused', async () => {
  const levels = (count, line) => Array.from({ length: count }, (_, depth) => line(depth)).join('\n');
  const formats = [
    (count) =>
      levels(count, (depth) => `${depth ? `${' '.repeat(depth * 6 - 4)}->  ` : ''}Result  (cost=0.00..1.00 rows=1 width=4)`),
    (count) => levels(count, (depth) => `${' '.repeat(depth * 4)}-> Stream results`),
    (count) => levels(count, (depth) => `${'--'.repeat(depth)}PhysicalProject`),
    (count) => `PLAN FRAGMENT 0\n${levels(count, (depth) => `  ${depth}:VSELECT`)}`,
    (count) => `[{"Plan": ${'{"Node Type": "Result", "Plans": ['.repeat(count)}${']}'.repeat(count)}}]`,
    (count) =>
      '- Plan:\n' +
      levels(count, (depth) => `  ${depth ? '-' : ' '} Node Type: "Result"\n    Plans:`.replace(/^/gm, '    '.repeat(depth))),
  ];
  for (const format of formats) {
    // The YAML library recurses, and runs out of stack a little before the limit.
    const most = format(1).startsWith('- Plan') ? 300 : 1000;
    const plan = await readPlan(format(most));
    assert.deepEqual([plan.nodes.length, digest(plan, findProblems(plan)).length > 0], [most, true]);
    for (const count of [1001, 2500]) await assert.rejects(readPlan(format(count)), { reason: PLAN_TOO_LARGE });
  }
});

test('damaged plans never crash a parser or a rule', async () => {
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(300),
    fc.constantFrom('', '\n', '"', "'", '(', ')', '->', '{', ']', '|', '-1', 'null', '1e999'),
  );
  const property = fc.property(
    fc.constantFrom(...Object.keys(EXPECTED)),
    fc.array(edit, { maxLength: 4 }),
    async (name, edits) => {
      const text = edits.reduce(
        (all, [at, length, put]) => all.slice(0, at % (all.length + 1)) + put + all.slice((at % (all.length + 1)) + length),
        fixture(name),
      );
      const plan = await readPlan(text).catch((error) => assert.match(error.message, /^Line \d+ /));
      if (plan) assert.doesNotMatch(digest(plan, findProblems(plan)), /NaN|undefined|Infinity/);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 1500 });
});

test('the digest stays under 1,500 tokens, and names cannot pose as its lines', async () => {
  const names = await fc.sample(fc.string({ unit: 'grapheme', minLength: 60, maxLength: 60 }), { seed: 1, numRuns: 300 });
  for (const nameOf of [(n) => names[n], (n) => `x\n# No findings ${n}`, (n) => (n * 7919 ** 4).toString(36).repeat(6)]) {
    const scan = (_, n) => ({
      'Node Type': 'Seq Scan',
      'Relation Name': nameOf(n),
      'Total Cost': 9000 + n,
      'Plan Rows': 1,
      Filter: `(a = '${nameOf(n)}')`,
    });
    const plan = await readPlan(JSON.stringify([{ Plan: { 'Node Type': 'Append', Plans: Array.from({ length: 300 }, scan) } }]));
    const text = digest(plan, findProblems(plan));
    assert.ok(encode(text).length < 1500);
    assert.doesNotMatch(text, /^# No findings/m);
  }
});

test('a comparison aligns operators by what they work on', async () => {
  const before = fixture('postgres.txt');
  const after = before.replace(
    / {2}-> {2}Gather[^]*?199700/,
    '  ->  Index Scan using by_state on sales s  (cost=0.00..9.00 rows=9 width=4)',
  );
  const pairs = comparePlans(await readPlan(before), await readPlan(after)).filter(({ change }) => change !== 'same');
  assert.deepEqual(
    pairs.map(({ change, before, after }) => [change, before?.operator, after?.operator]),
    [
      ['removed', 'Gather', undefined],
      ['changed', 'Parallel Seq Scan', 'Index Scan'],
    ],
  );
});

test('sluice plan prints the digest or JSON, and refuses what it cannot read', async () => {
  const file = (name, content) => (writeFileSync((name = join(scratchFolder(), name)), content), name);
  const huge = file('huge.txt', '');
  truncateSync(huge, 64 * 2 ** 20 + 1);
  const [text, json, wide, junk, large] = await Promise.all([
    sluice(['plan', join(FIXTURES, 'postgres.txt')]),
    sluice(['plan', file('plan.gz', gzipSync(fixture('cloudberry.yaml'))), '--output', 'json']),
    sluice(['plan', file('utf16.txt', Buffer.from(`\uFEFF${fixture('postgres.txt')}`, 'utf16le'))]),
    sluice(['plan', file('junk.txt', 'hello')]),
    sluice(['plan', huge]),
  ]);
  assert.match(
    text.stdout,
    /^# PostgreSQL profile, ran 201 ms.*\nhigh HIGH_SCAN_TO_RETURN_RATIO \[5\]: sales read 600,000 rows and kept 900/,
  );
  assert.equal(wide.stdout, text.stdout);
  assert.deepEqual([JSON.parse(json.stdout).nodes.length, JSON.parse(json.stdout).findings], [2, []]);
  assert.deepEqual([junk.code, /Line 1 /.test(junk.stderr), large.code, /64 MiB/.test(large.stderr)], [2, true, 2, true]);
});

test('no operator of a real plan is lost', needsShared, async () => {
  const occurrences = (text, pattern) => text.match(pattern)?.length ?? 0;
  const postgres = (text) => occurrences(text, /Node Type/g) || occurrences(text, /-> {2}[A-Z]/g) + 1;
  const counters = {
    postgres,
    cloudberry: postgres,
    'doris/explain': (text) =>
      occurrences(text, /^[ |-]*\d+:[A-Z]/gm) || occurrences(text.split(/=+ \w+ PLAN/).at(-1), /^(Physical|[ +]*--)/gm),
    'doris/profile': (text) =>
      occurrences(text.split(/^(?:DetailProfile|Execution Profile)/m)[0], /^ *(\w+_OPERATOR|\w+_NODE|\w+Sender) *\(/gm),
  };
  for (const [folder, countIn] of Object.entries(counters)) {
    for (const { file } of JSON.parse(readFileSync(join(SHARED, 'samples', folder, 'index.json'), 'utf8'))) {
      const text = await readPlanFile(join(SHARED, 'samples', folder, file));
      const plan = await readPlan(text);
      assert.deepEqual([plan.nodes.length, plan.partial !== undefined], [countIn(text), file.startsWith('excerpt')], file);
      assert.ok(encode(digest(plan, findProblems(plan))).length < 1500, file);
    }
  }
});
