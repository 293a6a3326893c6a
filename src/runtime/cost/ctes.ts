import type { Plan, PlanNode } from '../../plan/model';
import { ancestorsOf } from '../../plan/tree';

/** PostgreSQL runs a CTE only as far as it is read, so each is counted under its most eager reader. */
export function ctesByReader({ nodes }: Plan): Map<PlanNode, PlanNode> {
  return new Map(
    nodes.flatMap((cte) => {
      const readers = cte.link?.startsWith('CTE ') ? readersOf(cte, nodes) : [];
      const reader = readers.find(isReadWhole) ?? readers[0];
      return reader ? [[reader, cte] as const] : [];
    }),
  );
}

/** The scans of a CTE. A name can be used again in a subquery, and then means the nearest one. */
export const readersOf = (cte: PlanNode, nodes: readonly PlanNode[]) =>
  nodes.filter((scan) => scan.operator === 'CTE Scan' && cte.link === `CTE ${scan.relation?.name}` && cteOf(scan) === cte);

export function cteOf(scan: PlanNode): PlanNode | undefined {
  const around = [scan, ...ancestorsOf(scan)];
  return around
    .flatMap(({ children }) => children)
    .find((cte) => cte.link === `CTE ${scan.relation?.name}` && !around.includes(cte));
}

export function isReadWhole({ parent }: PlanNode): boolean {
  if (!parent || parent.role === 'limit') return false;
  return ['sort', 'hash'].includes(parent.role) || /^(Hash)?Aggregate/.test(parent.operator) || isReadWhole(parent);
}
