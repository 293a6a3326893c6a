import type { Plan, PlanNode } from './model';

export interface Pair {
  /** `changed` is the same step done another way: by another operator or index, or on other conditions. */
  change: 'same' | 'changed' | 'added' | 'removed';
  before?: PlanNode;
  after?: PlanNode;
}

/** Aligns two plans. Steps are matched by the tables beneath them, so a new join order or access path still lines up. */
export function comparePlans(before: Plan, after: Plan): Pair[] {
  const tables = new Map([...tablesBeneath(before), ...tablesBeneath(after)]);
  const kind = ({ role, operator }: PlanNode) => (role === 'loop' ? 'join' : role === 'other' ? operator : role);
  const keys = [
    (node: PlanNode) => `${tables.get(node)} ${method(node)} ${node.relation?.alias}`,
    (node: PlanNode) => `${tables.get(node)} ${node.operator}`,
    (node: PlanNode) => `${tables.get(node)} ${kind(node)}`,
    (node: PlanNode) => (node.relation ? undefined : method(node)),
  ];
  const partners = new Map<PlanNode, PlanNode>();
  for (const keyOf of keys) {
    const waiting = new Map<string | undefined, PlanNode[]>();
    for (const node of before.nodes.toReversed()) {
      const key = keyOf(node);
      if (key && !partners.has(node)) (waiting.get(key) ?? waiting.set(key, []).get(key)!).push(node);
    }
    for (const node of after.nodes) {
      const partner = partners.has(node) ? undefined : waiting.get(keyOf(node))?.pop();
      if (partner) partners.set(node, partner).set(partner, node);
    }
  }
  // What was removed is listed just above the step that followed it.
  const removedAbove = new Map<PlanNode, Pair[]>();
  let removed: Pair[] = [];
  for (const node of before.nodes) {
    if (!partners.has(node)) removed.push({ change: 'removed', before: node });
    else [, removed] = [removedAbove.set(node, removed), []];
  }
  const pairs = after.nodes.flatMap((node): Pair[] => {
    const partner = partners.get(node);
    if (!partner) return [{ change: 'added', after: node }];
    return [
      ...removedAbove.get(partner)!,
      { change: method(partner) === method(node) ? 'same' : 'changed', before: partner, after: node },
    ];
  });
  return [...pairs, ...removed];
}

const method = ({ operator, index, condition, filter }: PlanNode) => JSON.stringify([operator, index, condition, filter]);

/** For each node, a number that stands for the tables at and under it, in any order. */
function tablesBeneath({ nodes }: Plan): Map<PlanNode, number> {
  const marks = new Map<PlanNode, number>();
  for (const node of nodes.toReversed()) {
    let mark = 0;
    for (const char of node.role === 'scan' ? (node.relation?.name ?? '') : '')
      mark = Math.imul(mark ^ char.codePointAt(0)!, 16_777_619);
    marks.set(
      node,
      node.children.reduce((total, child) => (total + marks.get(child)!) | 0, mark),
    );
  }
  return marks;
}
