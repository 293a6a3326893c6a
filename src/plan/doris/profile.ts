import { addDetail, createNode, type Draft, type PlanNode } from '../model';
import { indentOf, type Line } from '../text/frames';
import { flatten, graft } from '../tree';
import { applyCounters, milliseconds } from './counters';
import { markBroadcasts, readPlanInfo, roleOf } from './plan-info';

const OPERATOR = /^([A-Z][A-Z_]+_(?:OPERATOR|NODE|SINK)|V[A-Za-z_]+(?:Node|NODE)|V?Data(?:Buffer|Stream)Sender) ?\((.*)$/;
const DETAIL_SECTION = /^\s*(DetailProfile|Execution +Profile)/;

interface Operator {
  node: PlanNode;
  fragment: string;
  id?: string;
  destinations: string[];
  instances: number;
  counters: Map<string, string[]>;
}

/** Reads the merged profile. Without one it merges the instances itself. */
export function readDorisProfile(lines: Line[]): Draft {
  const draft: Draft = { engine: 'doris', format: 'profile', roots: [], details: new Map() };
  const merged = lines.findIndex(({ text }) => text.includes('MergedProfile') && /^\s*MergedProfile/.test(text));
  const detail = lines.findIndex(({ text }, index) => index > merged && DETAIL_SECTION.test(text));
  const summarised = /Query:|Summary:/.test(lines[0]!.text);
  const start = merged >= 0 ? merged : detail >= 0 ? detail : summarised ? lines.length : 0;
  readSummary(lines.slice(0, start), draft);
  let operators = readOperators(lines.slice(start, merged >= 0 && detail >= 0 ? detail : undefined));
  if (operators.length === 0 && detail > start) operators = readOperators(lines.slice(detail));
  for (const { node, counters, instances } of operators) applyCounters(node, counters, instances);
  connect(operators, draft);
  if (!summarised) draft.partial = 'The summary is missing, so this is a part of a profile.';
  if (operators.length === 0 && draft.details.get('Is Cached') !== 'Yes') draft.partial = 'The profile holds no operators.';
  return draft;
}

/** The web UI doubles every space. */
const squeezed = (text: string) => text.trim().replace(/ {2,}/g, ' ');

function readSummary(lines: readonly Line[], draft: Draft): void {
  let inStatement = false;
  for (const { text } of lines) {
    const [, key, value = ''] = /^- ([A-Z][\w ()]*): ?(.*)$/.exec(squeezed(text)) ?? [];
    if (key) inStatement = key === 'Sql Statement';
    else if (/^\s*Execution +Summary:/.test(text)) inStatement = false;
    if (inStatement) draft.statement = key ? value : `${draft.statement}\n${text}`;
    else if (key && value && value !== 'N/A') addDetail(draft, key, value);
  }
  draft.planningMs = milliseconds(draft.details.get('Plan Time'));
  const total = milliseconds(draft.details.get('Total'));
  draft.executionMs = total === undefined ? undefined : Math.max(0, total - (draft.planningMs ?? 0));
}

function readOperators(lines: readonly Line[]): Operator[] {
  const operators = new Map<string, Operator>();
  let [fragment, pipeline, declared, planInfoIndent] = ['', '', 0, Infinity];
  let chain: { operator: Operator; indent: number }[] = [];
  let current: Operator | undefined;
  for (const line of lines) {
    const text = squeezed(line.text);
    if (!text) continue;
    const indent = indentOf(line.text);
    if (text.startsWith('- ')) {
      // In 4.x the counters that follow stand as deep as PlanInfo's lines, under a heading that ends it.
      if (indent <= planInfoIndent) planInfoIndent = text === '- PlanInfo' ? indent : Infinity;
      if (current && indent > planInfoIndent) readPlanInfo(current.node, text.slice(2));
      else if (current && text.includes(':'))
        count(current, text.slice(2, text.indexOf(':')).trim(), text.slice(text.indexOf(':') + 1));
      continue;
    }
    planInfoIndent = Infinity;
    if (/^(Appendix|LoadChannels):/.test(text)) break;
    const [, level, number = ''] = /^(Fragment|Pipeline|PipelineTask|Instance)\b[ :]*(\d*)/.exec(text) ?? [];
    if (level) {
      if (level === 'Fragment' && number) fragment = number;
      if (level === 'Pipeline') [pipeline, declared] = [number, Number(/instance_num=(\d+)/.exec(text)?.[1] ?? 0)];
      [chain, current] = [[], undefined];
    }
    const [, name, rest = ''] = OPERATOR.exec(text) ?? [];
    if (!name) continue;
    const id = /(?<!\w)id=(-?\d+)/.exec(rest)?.[1];
    const key = `${fragment} ${pipeline} ${name} ${id}`;
    const known = operators.get(key);
    current = known ?? createOperator(name, rest, fragment, id);
    operators.set(key, current);
    current.node.row ??= line.row;
    current.instances = declared || current.instances + 1;
    const [, active] = /\(Active: ([^,)]+)/.exec(rest) ?? [];
    if (active) count(current, 'Active', active);
    // A pipeline is a chain from its sink to its source. Before pipelines, the nodes were indented as a tree under their sender.
    if (!name.endsWith('_OPERATOR'))
      chain = chain.filter((above) => above.indent < indent || above.operator.node.operator.endsWith('Sender'));
    if (!known && chain.length > 0) graft(chain.at(-1)!.operator.node, current.node);
    chain.push({ operator: current, indent });
  }
  return [...operators.values()];
}

function count({ counters }: Operator, name: string, value: string): void {
  (counters.get(name) ?? counters.set(name, []).get(name)!).push(value.trim());
}

function createOperator(name: string, rest: string, fragment: string, id: string | undefined): Operator {
  const node = createNode(name.replace(/_OPERATOR$/, ''), roleOf(name), { group: fragment ? `Fragment ${fragment}` : undefined });
  const [, table] = /table[ _]name ?= ?([^()\s]+)/.exec(rest) ?? [];
  if (table) node.relation = { name: table };
  addDetail(node, 'Operator', `${name}(${rest.replace(/:(\(.*)?$/, '')}`);
  const destinations = [...rest.matchAll(/de?st_id=(-?\d+)/g)].map(([, destination]) => destination!);
  return { node, fragment, id, destinations, instances: 0, counters: new Map() };
}

/** A sink feeds the operator with its id in the same fragment, or the exchange that it names. */
function connect(operators: readonly Operator[], draft: Draft): void {
  const isSink = ({ node }: Operator) => /SINK|Sender/.test(node.operator);
  const receivers = new Map<string, Operator>();
  for (const operator of operators) {
    if (isSink(operator)) continue;
    const key = /^V?EXCHANGE/.test(operator.node.operator) ? `exchange ${operator.id}` : `${operator.fragment} ${operator.id}`;
    if (!receivers.has(key)) receivers.set(key, operator);
  }
  const fed = new Set<Operator>();
  for (const sink of operators.filter(isSink)) {
    if (/^RESULT|Buffer/.test(sink.node.operator)) continue;
    for (const id of sink.destinations.length > 0 ? sink.destinations : [sink.id]) {
      const receiver = receivers.get(`exchange ${id}`) ?? receivers.get(`${sink.fragment} ${id}`);
      if (!receiver) continue;
      fed.add(receiver);
      if (!graft(receiver.node, sink.node)) addDetail(receiver.node, 'Reads', `${sink.node.operator} of ${sink.node.group}`);
    }
  }
  for (const receiver of receivers.values()) {
    const waits = /EXCHANGE|JOIN|^SORT|^AGGREGATION$/.test(receiver.node.operator) && !/NODE|Node/.test(receiver.node.operator);
    if (waits && !fed.has(receiver)) draft.partial ??= `What feeds ${receiver.node.operator} is missing.`;
  }
  draft.roots = operators.map(({ node }) => node).filter((node) => !node.parent);
  markBroadcasts(flatten(draft.roots));
}
