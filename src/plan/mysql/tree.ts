import { addDetail, createNode, inputsOf, type Draft, type PlanNode, type Role } from '../model';
import { unreadable } from '../refusals';
import { numberOf, objectsIn, printed, textOf, type Fields } from '../text/fields';
import { indentOf, type Line } from '../text/frames';
import { rowOf } from '../text/json';
import { unwrap } from '../text/wrapping';
import { flatten, Outline } from '../tree';

const NUMBER = String.raw`\d+(?:\.\d+)?(?:e[-+]?\d+)?`;
const ESTIMATE = new RegExp(String.raw`\((?:cost=(?:${NUMBER}\.\.)?(${NUMBER})\s*)?rows=(${NUMBER})\)`);
const ACTUAL = new RegExp(String.raw`\(actual\s*time=${NUMBER}\.\.(${NUMBER})\s*rows=(${NUMBER})\s*loops=(${NUMBER})\)`);
const MEASURES = / \((?:cost=\d|rows=\d|actual\s*time=|never\s*executed)/;
const METHOD = String.raw`(?:scan|lookup|search)(?: for \w+| \([\w -]+\))?(?= on )|row from|rows in`;
const ACCESS = new RegExp(String.raw`^(.{0,60}?(?:${METHOD})) (?:on )?(<[^>]+>|\S+)(?: using (\S+))?(.*)$`, 's');
const ROLES: readonly [RegExp, Role][] = [
  [/^Filter/, 'filter'],
  [/^Nested loop/, 'loop'],
  [/^(\w+ )?hash \w*join|^Hash \w+join/i, 'join'],
  [/^Hash$/, 'hash'],
  [/^Sort/, 'sort'],
  [/^(Group|Aggregate|Window|Remove duplicate)/, 'aggregate'],
  [/^Limit/, 'limit'],
];

/** `EXPLAIN FORMAT=TREE` and `EXPLAIN ANALYZE`. */
export function readMysqlTree(source: Line[]): Draft {
  const outline = new Outline();
  const lines = unwrap(source);
  const last = lines.findLastIndex(({ text }) => /^\s*-> /.test(text));
  let partial: string | undefined;
  for (const [position, line] of lines.slice(0, last + 1).entries()) {
    const text = line.text.trim();
    if (!text.startsWith('->')) throw unreadable(line, 'is not an operator');
    const start = text.search(MEASURES);
    const measures = start < 0 ? '' : text.slice(start);
    const [, cost, estimate] = ESTIMATE.exec(measures) ?? [];
    const [, ms, rows, loops = /never\s*executed/.test(measures) ? '0' : undefined] = ACTUAL.exec(measures) ?? [];
    if (
      measures
        .replace(ESTIMATE, '')
        .replace(ACTUAL, '')
        .replace(/\(never\s*executed\)/, '')
        .trim()
    ) {
      if (position < last) throw unreadable(line, 'has damaged costs or timings');
      partial = `The text breaks off at line ${line.number}.`;
    }
    const node = operatorFor(text.slice(2, start < 0 ? undefined : start).trim(), { cost, estimate, ms, rows, loops });
    outline.add(node, indentOf(line.text)).row = line.row;
  }
  return drafted('tree', outline.roots, { partial });
}

/** Version 2 of MySQL's JSON, which is the tree with its fields spelt out. */
export function readMysqlIterators(top: Fields): Draft {
  return drafted('json v2', objectsIn(top.query_plan ?? top).map(readIterator), { statement: textOf(top.query) });
}

function readIterator(fields: Fields): PlanNode {
  const node = operatorFor(textOf(fields.operation) ?? 'Unknown', {
    cost: fields.estimated_total_cost,
    estimate: fields.estimated_rows,
    ms: fields.actual_last_row_ms,
    rows: fields.actual_rows,
    loops: fields.actual_loops,
  });
  node.row = rowOf(fields);
  const name = textOf(fields.table_name);
  if (node.relation && name) node.relation = { name, schema: textOf(fields.schema_name), alias: textOf(fields.alias) };
  if (fields.subquery) node.link = textOf(fields.heading);
  if (fields.spilled_to_disk) node.spill = {};
  for (const [key, value] of Object.entries(fields)) {
    if (key.startsWith('inputs')) node.children = node.children.concat(objectsIn(value).map(readIterator));
    else if (!/^(operation$|actual_|estimated_)/.test(key)) addDetail(node, key, printed(value));
  }
  return node;
}

function operatorFor(label: string, figures: Record<'cost' | 'estimate' | 'ms' | 'rows' | 'loops', unknown>): PlanNode {
  const role = ROLES.find(([pattern]) => pattern.test(label))?.[1] ?? 'other';
  const loops = numberOf(figures.loops);
  const node = createNode(label, role, { cost: numberOf(figures.cost), estimatedRows: numberOf(figures.estimate), loops });
  if (loops !== undefined) {
    node.rows = Math.round((numberOf(figures.rows) ?? 0) * loops);
    node.totalMs = (numberOf(figures.ms) ?? 0) * loops;
  }
  const [, access, table, index, rest = ''] = (role === 'other' && ACCESS.exec(label)) || [];
  const [, head, tail] = /^([^:(]+?)(?:: | (?=\())(.*)$/s.exec(label) ?? [];
  if (access && table) {
    const [lookup = '', pushed] = rest.replace(/^ over /, '').split(', with index condition: ');
    Object.assign(node, { operator: access, role: 'scan', index, relation: { name: table, mayBeAlias: true } });
    node.condition = lookup.trim().startsWith('(') ? lookup.replace(/ \(reverse\)$/, '').trim() : undefined;
    if (pushed) addDetail(node, 'Index condition', pushed);
  } else if (label.startsWith('Select #')) Object.assign(node, { operator: head ?? label, link: label });
  else if (head && tail) {
    node.operator = head;
    if (role === 'filter') node.filter = tail;
    else if (role === 'join' && tail !== '(no condition)') node.condition = tail;
    else addDetail(node, head, tail);
  }
  return node;
}

function drafted(format: string, roots: PlanNode[], known: Partial<Draft>): Draft {
  const draft: Draft = { engine: 'mysql', format, roots, executionMs: roots[0]?.totalMs, details: new Map(), ...known };
  for (const node of flatten(roots)) {
    // A scan with an input reads a temporary table, which can be neither indexed nor analysed.
    if (node.role === 'scan' && (inputsOf(node).length > 0 || node.relation!.name.startsWith('<'))) node.role = 'other';
    if (node.role === 'scan') Object.assign(node, { rowsRead: node.rows, estimatedRowsRead: node.estimatedRows });
    const needed = node.role === 'join' || node.role === 'loop' ? 2 : Number(node.role !== 'scan' && node.role !== 'other');
    if (node.children.length < needed) draft.partial ??= `${node.operator} lacks an input.`;
  }
  return draft;
}
