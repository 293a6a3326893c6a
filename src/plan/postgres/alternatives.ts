import type { Plan, PlanNode } from '../model';

const ALTERNATIVES = /\(alternatives: (SubPlan \d+) or hashed (SubPlan \d+)\)/g;

/**
 * Before version 14 an EXISTS is planned both as a lookup for each row and as one hash table. The executor takes the cheaper for
 * the rows that it expects, and never starts the other.
 */
export function dropUnchosenSubplans({ nodes }: Plan): void {
  for (const node of nodes.filter(({ children }) => children.some(({ link }) => link))) {
    for (const [, ...links] of [...node.details.values()].join().matchAll(ALTERNATIVES)) {
      const [lookup, hashed] = links.map((name) => node.children.find(({ link }) => link === name));
      if (!lookup || !hashed) continue;
      const unchosen = costOfFirstRow(lookup) * (node.estimatedRows ?? 1) <= (hashed.cost ?? 0) ? hashed : lookup;
      node.children.splice(node.children.indexOf(unchosen), 1);
    }
  }
}

const costOfFirstRow = ({ cost = 0, estimatedRows = 1 }: PlanNode) => cost / Math.max(1, estimatedRows);
