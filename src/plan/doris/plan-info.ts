import { addDetail, type PlanNode, type Role } from '../model';
import { numberOf } from '../text/fields';

const ROLES: readonly [RegExp, Role][] = [
  [/SCAN/i, 'scan'],
  [/JOIN_SINK/, 'hash'],
  [/NESTED.?LOOP|CROSS.JOIN/i, 'loop'],
  [/JOIN/i, 'join'],
  [/SORT|TOP-?N/i, 'sort'],
  [/AGG|ANALYTIC|WINDOW/i, 'aggregate'],
  [/EXCHANGE|DATA_STREAM|DISTRIBUTE|DataStreamSender/i, 'exchange'],
  [/LIMIT/i, 'limit'],
  [/filter$/i, 'filter'],
];

export const roleOf = (operator: string): Role => ROLES.find(([pattern]) => pattern.test(operator))?.[1] ?? 'other';

/** Slot numbers tell a reader nothing, and are no part of a column's name. */
export const withoutSlots = (expression: string) => expression.replace(/\[#\d+\]|<slot \d+> ?|(?<=\w)#\d+/g, '');

const and = (earlier: string | undefined, next: string) => (earlier ? `${earlier} AND ${next}` : next);

/** One line that the planner prints under a node, in EXPLAIN and in a profile's PlanInfo alike. */
export function readPlanInfo(node: PlanNode, text: string): void {
  const [, key = 'Note', value = text] = /^([A-Za-z][\w ]{0,40})[:=] ?(.*)$/s.exec(text) ?? [];
  addDetail(node, key, value);
  if (/^table$/i.test(key)) {
    const [, path = '', rollup] = /^([^(,\s]*)(?:\(([^)]*)\))?/.exec(value)!;
    const parts = path.replace('default_cluster:', '').split('.');
    node.relation = { name: parts.at(-1)!, schema: parts.at(-2) };
    node.role = 'scan';
    if (rollup && rollup !== 'null' && rollup !== node.relation.name) node.index = rollup;
  } else if (/^predicates$/i.test(key)) node.filter = withoutSlots(value);
  else if (/^(equal |other )?join (conjuncts?|predicates)$/.test(key)) node.condition = and(node.condition, withoutSlots(value));
  else if (key === 'cardinality') node.estimatedRows = numberOf(value.replace(/,(?=\d)/g, ''));
  if (!/^(partition|tablet)/.test(key)) return;
  for (const [, kind, read, total] of text.matchAll(/\b(partition|tablet)(?:s|Ratio)?=(\d+)\/(\d+)/g)) {
    node[kind === 'tablet' ? 'tablets' : 'partitions'] = { read: Number(read), total: Number(total) };
  }
}

/** A broadcast shows on the join. What travels is the input of the first exchange on its build side. */
export function markBroadcasts(nodes: readonly PlanNode[]): void {
  for (const join of nodes) {
    if (!join.details.get('join op')?.includes('BROADCAST')) continue;
    let below = join.children[1];
    while (below && (below.role === 'hash' || below.operator.startsWith('LOCAL_'))) below = below.children[0];
    if (below?.role === 'exchange') below.broadcast = true;
  }
}
