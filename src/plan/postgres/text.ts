import { addDetail, createNode, type Draft, type PlanNode } from '../model';
import { NAME, partsOf, unquote } from '../names';
import { unreadable } from '../refusals';
import { numberOf } from '../text/fields';
import { indentOf, type Line } from '../text/frames';
import { Nesting, unwrap } from '../text/wrapping';
import { Outline } from '../tree';
import { interpret, type Timing } from './operators';

const BARE_OPERATOR =
  '((Parallel|Finalize|Partial|Dynamic) )?(' +
  '(Seq|Index|Index Only|Bitmap \\w+|CTE|Function|Subquery|Values|Foreign|Tid|Sample) Scan ' +
  '(Backward )?(on|using) |(Insert|Update|Delete|Merge) on |\\w+ Motion \\d|' +
  '((Hash|Merge)( \\w+){0,2} Join|Nested Loop( \\w+ Join)?|' +
  '(Hash|Group|Mixed|Window)?Agg(regate)?|(Incremental )?Sort|Limit|(Merge )?Append|Result|' +
  'Unique|Gather( Merge)?|Group|ProjectSet|' +
  'LockRows|Materialize|Sequence|(Hash)?SetOp \\w+( All)?)\\s*$)';
export const POSTGRES_START = new RegExp(
  `^\\s*(->  )?(${BARE_OPERATOR}|[A-Z].*\\((cost=\\d|actual (time|rows)=|never executed))`,
);

const LONGEST_MEASURES = 400;
const MEASURES = /\((?:cost=|actual|never\s*executed|slice\d)/;
const COST = /\(cost=[\d.]+?\.\.([\d.]+)\s*rows=(\d+)\s*width=(\d+)\)/;
const ACTUAL = /\(actual\s*(?:time=([\d.]+?)\.\.([\d.]+)\s*)?rows=([\d.]+)\s*loops=(\d+)\)/;
const TARGET = new RegExp(`^(.+?)(?: using (${NAME}|"?<\\d+>\\S+))?(?: on (${NAME}(?:\\.${NAME})?)(?: (${NAME}))?)?$`, 'u');
const LINK = /^(CTE \S.*|(?:InitPlan|SubPlan)(?: [^:]*)?)$/;
const DETAIL = /^([^:]{1,200}):(?:\s+|$)(.*)$/s;
const SLICE_TOTALS = /^[*_]? *\((slice\d+)\)\s+(.*)/;

export function readPostgresText(source: Line[]): Draft {
  const outline = new Outline();
  const draft: Draft = { engine: 'postgres', format: 'text', roots: outline.roots, details: new Map() };
  const timings = new Map<PlanNode, Timing>();
  const lines = unwrap(source);
  const margin = indentOf(lines[0]!.text);
  const lastOperator = lines.findLastIndex(({ text }) => /^\s*->/.test(text));
  let link: { name: string; indent: number; planIndent?: number } | undefined;
  let section: string | undefined;
  for (const [position, line] of lines.entries()) {
    const indent = indentOf(line.text);
    const text = line.text.trim();
    if (position === 0 || text.startsWith('->')) {
      if (link && indent <= link.indent) link = undefined;
      const node = readOperator(line, timings);
      // What hangs from a CTE or SubPlan heading stands in the heading's place.
      const linked = link && (link.planIndent ??= indent) === indent ? link : undefined;
      node.link = linked?.name;
      outline.add(node, linked?.indent ?? indent);
      if (position === 0 && text.startsWith('->')) draft.partial = 'The text starts below the top of the plan.';
      if (isCut(text)) {
        if (position < lines.length - 1) throw unreadable(line, 'has damaged costs or timings');
        draft.partial = `The text breaks off at line ${line.number}.`;
      }
      continue;
    }
    const [, key, value = ''] = SLICE_TOTALS.exec(text) ?? DETAIL.exec(text) ?? [];
    const closing = indent <= margin + 1 || SLICE_TOTALS.test(text) || (section !== undefined && position > lastOperator);
    if (!closing && LINK.test(text)) link = { name: text, indent };
    else if (!closing) addDetail(outline.ownerAt(indent) ?? draft, key ?? 'Note', key ? value : text);
    else if (position < lastOperator) throw unreadable(line, 'is neither an operator nor one of its details');
    else if (key && section && indent > margin + 1 && !SLICE_TOTALS.test(text)) addDetail(draft, section, text);
    else if (key) addDetail(draft, (section = key), value);
  }
  readTotals(draft);
  return interpret(draft, timings);
}

function isCut(text: string): boolean {
  const end = text.slice(-LONGEST_MEASURES);
  return (
    (end.includes('(cost=') && !COST.test(end)) || (end.includes('(actual') && !ACTUAL.test(end)) || new Nesting().read(text).open
  );
}

function readOperator(line: Line, timings: Map<PlanNode, Timing>): PlanNode {
  const text = line.text.trim().replace(/^->\s*/, '');
  const start = text.search(MEASURES);
  const [label, measures] = start < 0 ? [text, ''] : [text.slice(0, start).trim(), text.slice(start, start + LONGEST_MEASURES)];
  const [, operator = label, index, target, alias] = TARGET.exec(label.slice(0, 1000)) ?? [];
  const node = createNode(operator, 'other', { row: line.row, index: index && unquote(index) });
  const [name, schema] = partsOf(target ?? '').reverse();
  if (operator.includes('Bitmap Index Scan')) node.index = name;
  else if (name) node.relation = { name, schema, alias: alias && unquote(alias) };
  const [, cost, estimate, width] = COST.exec(measures) ?? [];
  const [, firstMs, lastMs, rows, loops = /never\s*executed/.test(measures) ? '0' : undefined] = ACTUAL.exec(measures) ?? [];
  Object.assign(node, { cost: numberOf(cost), estimatedRows: numberOf(estimate), loops: numberOf(loops) });
  timings.set(node, { firstMs: numberOf(firstMs), lastMs: numberOf(lastMs), rows: numberOf(rows) });
  if (width) addDetail(node, 'Plan Width', width);
  const [, slice, segments] = /\(slice(\d+)(?:; segments: (\d+))?/.exec(measures) ?? [];
  if (slice) addDetail(node, 'Slice', slice);
  if (segments) addDetail(node, 'Segments', segments);
  return node;
}

function readTotals(draft: Draft): void {
  for (const [key, value] of draft.details) {
    if (/^Planning time$/i.test(key)) draft.planningMs = numberOf(value);
    else if (/^(Execution time|Total runtime)$/i.test(key)) draft.executionMs = numberOf(value);
    else if (key === 'JIT') draft.jitMs = numberOf(/Total ([\d.]+) ms/.exec(value)?.[1]);
    const [, ms, calls] = /^time=([\d.]+) calls=(\d+)/.exec(value) ?? [];
    if (ms && key.startsWith('Trigger ')) (draft.triggers ??= []).push({ name: key.slice(8), ms: +ms, calls: Number(calls) });
  }
}
