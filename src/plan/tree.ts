import type { Draft, Plan, PlanNode } from './model';
import { MAX_LEVELS, tooDeep } from './refusals';

/** Builds trees from nodes that arrive in reading order, each indented further than its parent. */
export class Outline {
  readonly roots: PlanNode[] = [];
  private readonly open: { indent: number; node: PlanNode }[] = [];

  /** The node that something written at this indent belongs to. */
  ownerAt(indent: number): PlanNode | undefined {
    return this.open.findLast((entry) => entry.indent < indent)?.node;
  }

  add(node: PlanNode, indent: number): PlanNode {
    while (this.open.length > 0 && this.open.at(-1)!.indent >= indent) this.open.pop();
    (this.open.at(-1)?.node.children ?? this.roots).push(node);
    if (this.open.push({ indent, node }) > MAX_LEVELS) throw tooDeep();
    return node;
  }
}

/** Every node at or under the roots, parents first. */
export function flatten(roots: readonly PlanNode[]): PlanNode[] {
  const nodes: PlanNode[] = [];
  for (const waiting = roots.toReversed(); waiting.length > 0;) {
    const node = waiting.pop()!;
    nodes.push(node);
    for (const child of node.children.toReversed()) waiting.push(child);
  }
  return nodes;
}

export function ancestorsOf(node: PlanNode): PlanNode[] {
  const ancestors: PlanNode[] = [];
  for (let above = node.parent; above; above = above.parent) ancestors.push(above);
  return ancestors;
}

export function sum<Item>(items: readonly Item[], valueOf: (item: Item) => number | undefined): number {
  return items.reduce((total, item) => total + (valueOf(item) ?? 0), 0);
}

/** Hangs one tree under another's node. It refuses a second parent and a circle, which only damaged text asks for. */
export function graft(parent: PlanNode, child: PlanNode): boolean {
  let levels = 0;
  for (let above: PlanNode | undefined = parent; above; above = above.parent) {
    if (above === child) return false;
    if (++levels > MAX_LEVELS) throw tooDeep();
  }
  if (child.parent) return false;
  child.parent = parent;
  parent.children.push(child);
  return true;
}

export function finish(draft: Draft, text: string): Plan {
  const nodes = flatten(draft.roots);
  nodes.forEach((node, index) => {
    node.id = index + 1;
    if (node.depth >= MAX_LEVELS) throw tooDeep();
    for (const child of node.children) Object.assign(child, { parent: node, depth: node.depth + 1 });
    node.group ??= node.parent?.group;
  });
  for (const node of nodes.toReversed()) settleTime(node);
  const timed = nodes.some((node) => node.ownMs !== undefined);
  const weights = timed ? nodes.map((node) => node.ownMs ?? 0) : ownCosts(nodes);
  const whole = sum(weights, (weight) => weight);
  if (whole > 0) nodes.forEach((node, index) => (node.share = weights[index]! / whole));
  const measured = timed || draft.executionMs !== undefined || nodes.some((node) => node.rows !== undefined);
  return { ...draft, nodes, measured, weight: timed ? 'time' : whole > 0 ? 'cost' : 'none', text };
}

/** An engine gives a node's time with its inputs or without them; this supplies the other. */
function settleTime(node: PlanNode): void {
  const below = sum(node.children, (child) => child.totalMs);
  if (node.totalMs !== undefined) node.ownMs ??= Math.max(0, node.totalMs - below);
  else if (node.ownMs !== undefined || below > 0) node.totalMs = (node.ownMs ?? 0) + below;
}

function ownCosts(nodes: readonly PlanNode[]): number[] {
  const totals = new Map<PlanNode, number>();
  const own = nodes.toReversed().map((node) => {
    const below = sum(node.children, (child) => totals.get(child));
    totals.set(node, node.cost ?? below);
    return Math.max(0, (node.cost ?? 0) - below);
  });
  return own.reverse();
}
