import { addDetail, createNode, type Draft, type PlanNode } from '../model';
import { unreadable } from '../refusals';
import { indentOf, type Line } from '../text/frames';
import { flatten, graft } from '../tree';
import { markBroadcasts, readPlanInfo, roleOf } from './plan-info';

const NODE = /^([\s|-]*)(\d+):([A-Za-z].*)$/;
const TRAILER = /^\s*(={5,} |Tuples:|Statistics\s*$|MaterializedView|Hint log:)/;
const NARROWEST_TERMINAL = 60;

interface Fragment {
  name?: string;
  root?: PlanNode;
  header: string[];
}

/** EXPLAIN and EXPLAIN VERBOSE. A node's first input is printed below it, and its others in branches between the two. */
export function readDorisExplain(lines: Line[]): Draft {
  const end = lines.findIndex(({ text }) => TRAILER.test(text));
  const draft: Draft = { engine: 'doris', format: 'explain', roots: [], details: new Map() };
  const fragments: Fragment[] = [];
  const exchanges = new Map<number, PlanNode>();
  let lastInColumn: { column: number; node: PlanNode }[] = [];
  const body = end < 0 ? lines : lines.slice(0, end);
  const lastNode = body.findLastIndex(({ text }) => NODE.test(text));
  for (const [position, line] of body.entries()) {
    const [, number] = /^\s*PLAN FRAGMENT (\d+)/.exec(line.text) ?? [];
    if (number || fragments.length === 0) {
      fragments.push({ name: number && `Fragment ${number}`, header: [] });
      lastInColumn = [];
      if (number) continue;
    }
    const fragment = fragments.at(-1)!;
    const [, lead, id, label] = NODE.exec(line.text) ?? [];
    const text = line.text.replace(/^[\s|]+/, '').trimEnd();
    if (lead === undefined || !label) {
      // Within a fragment everything is indented. A line that is not continues a wrapped one, which would have been long.
      const stray = /^[^\s|]/.test(line.text) && (body[position - 1]?.text.length ?? 0) < NARROWEST_TERMINAL;
      if (stray && position < lastNode && indentOf(body[lastNode]!.text) > 0) throw unreadable(line, 'is no part of a fragment');
      if (text && lastInColumn.length > 0) readPlanInfo(lastInColumn.at(-1)!.node, text);
      else if (text) fragment.header.push(text);
      continue;
    }
    const operator = label
      .trim()
      .replace(/\(\d+\)$/, '')
      .replace(/^V(?=[A-Z]|plan)/, '');
    const node = createNode(operator, roleOf(operator), { row: line.row, group: fragment.name });
    addDetail(node, 'Node id', id!);
    if (node.role === 'exchange') exchanges.set(Number(id), node);
    const branch = lead.endsWith('-');
    while (lastInColumn.length > 1 && lastInColumn.at(-1)!.column >= lead.length + (branch ? 0 : 1)) lastInColumn.pop();
    const parent = (branch ? lastInColumn.at(-1) : lastInColumn.pop())?.node;
    if (parent) graft(parent, node);
    if (parent && !branch) parent.children.unshift(parent.children.pop()!);
    fragment.root ??= node;
    lastInColumn.push({ column: lead.length, node });
  }
  connect(fragments, exchanges, draft);
  if (end >= 0) readTrailer(lines.slice(end), draft);
  return draft;
}

function connect(fragments: readonly Fragment[], exchanges: Map<number, PlanNode>, draft: Draft): void {
  for (const { root, header, name } of fragments) {
    if (name !== 'Fragment 0' && draft.roots.length === 0) draft.partial = 'The text starts below the top of the plan.';
    if (!root) draft.partial ??= `${name} has no operators.`;
    if (!root) continue;
    addDetail(root, 'Fragment', header.join('\n'));
    header.forEach((text, index) => {
      const [, id] = /^EXCHANGE ID: (\d+)/.exec(text) ?? [];
      const exchange = id ? exchanges.get(Number(id)) : undefined;
      if (!exchange) return;
      exchanges.delete(Number(id));
      addDetail(exchange, 'Distribution', header[index + 1] ?? '');
      // A CTE's fragment feeds several exchanges, and is drawn under the first.
      if (!graft(exchange, root)) addDetail(exchange, 'Reads', name ?? '');
    });
    if (!root.parent) draft.roots.push(root);
  }
  for (const id of exchanges.keys()) draft.partial ??= `The fragment that feeds exchange ${id} is missing.`;
  const nodes = flatten(draft.roots);
  for (const { role, children, operator } of nodes) {
    const needed = role === 'join' || role === 'loop' ? 2 : Number(role === 'sort' || role === 'aggregate');
    if (children.length < needed) draft.partial ??= `${operator} lacks an input.`;
  }
  markBroadcasts(nodes);
}

function readTrailer(lines: readonly Line[], draft: Draft): void {
  const unused: { name: string; reason: string }[] = [];
  let section = '';
  let chosen = false;
  for (const line of lines) {
    const text = line.text.trim();
    if (/unknown column statistics/.test(text)) addDetail(draft, 'Statistics', text);
    if (TRAILER.test(text)) section = text;
    else if (text && section.startsWith('MaterializedViewRewrite')) {
      const [, why] = /^Fail(?:Summary|Info): (.*)/.exec(text) ?? [];
      const names = text.replace(/^(Names?|not chose): |^(CBO|RBO)\.| (not chose|chose|fail)\b/g, '').split(',');
      const views = names.map((name) => name.trim().replaceAll('#', '.')).filter((name) => name && name !== 'none');
      if (why && unused.length > 0) unused.at(-1)!.reason = why;
      else if (section.includes('AndChose')) chosen ||= views.length > 0;
      else
        for (const name of views)
          unused.push({ name, reason: section.includes('Fail') ? 'the rewrite failed' : 'it costs more' });
    }
  }
  if (!chosen) draft.unusedViews = unused;
}
