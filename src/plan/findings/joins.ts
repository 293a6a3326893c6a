import { inputsOf, type PlanNode } from '../model';
import { isPostgres } from '../names';
import { ancestorsOf, flatten, sum } from '../tree';
import { clip, count, duration } from '../wording';
import type { Rule, Subject } from './finding';
import { comparisonsOf, indexFor } from './index-advice';
import { qualifiersIn } from './predicates';
import { filterNodeOf } from './scans';

/** The rows of one run, looking through the nodes that only pass rows on and print no figure. */
export function rowsOf(node: PlanNode | undefined): number | undefined {
  if (!node) return undefined;
  if (node.rows !== undefined) return node.rows / (node.loops || 1);
  if (/AssertNumRows|ASSERT/.test(node.operator)) return 1;
  return node.estimatedRows ?? (node.children.length === 1 ? rowsOf(node.children[0]) : undefined);
}

const tablesIn = (node: PlanNode) => flatten([node]).filter((scan) => scan.relation && scan.role === 'scan');
const nameOf = (node: PlanNode) => (tablesIn(node)[0] ?? node).relation?.name ?? node.operator;

/** The inner side of a loop may hold the join's condition itself, as a reference to a table outside it. */
function dependsOnOuter(inner: PlanNode): boolean {
  const nodes = flatten([inner]);
  const own = new Set(nodes.map(({ relation }) => relation?.alias ?? relation?.name));
  return nodes.some(
    ({ operator, condition = '', filter = '', details }) =>
      /Function Scan|ProjectSet|Values Scan|Memoize|table function|invalidate/i.test(operator) ||
      details.has('One-Time Filter') ||
      qualifiersIn(`${condition} ${filter}`).some((table) => !own.has(table)),
  );
}

export const crossJoin: Rule = (join, { plan }) => {
  const [outer, inner] = inputsOf(join);
  if ((join.role !== 'loop' && join.role !== 'join') || !outer || !inner || join.condition || join.loops === 0) return undefined;
  const doris = plan.engine === 'doris';
  if (doris ? join.role === 'join' : /semi|anti/i.test(join.operator) || dependsOnOuter(inner)) return undefined;
  // A profile counts a broadcast row once for each instance that receives it.
  const [left, right] = [rowsOf(outer), inner.spread?.maxRows ?? rowsOf(inner)];
  const pairs = left === undefined || right === undefined ? undefined : left * right;
  if (pairs === undefined ? left === 1 || right === 1 || !doris : Math.min(left!, right!) < 2 || pairs < 100) return undefined;
  const small = pairs !== undefined && pairs < 10_000;
  // Planners pair small tables on purpose, before joining both to a large one.
  if (small && ancestorsOf(join).some(({ role }) => role === 'join' || role === 'loop')) return undefined;
  const filter = join.parent?.role === 'filter' ? join.parent.filter : join.filter;
  const sizes = pairs === undefined ? '' : `: ${plan.measured ? '' : 'an estimated '}${count(left!)} × ${count(right!)} rows`;
  return {
    code: 'CROSS_JOIN_OBSERVED',
    severity: small ? 'low' : 'high',
    evidence: `every row of ${nameOf(outer)} is paired with every row of ${nameOf(inner)}${sizes}`,
    fix: filter
      ? `Add an equality between the two sides; ${clip(filter, 80)} is tested only after pairing.`
      : 'Add the join condition that is missing between the two sides.',
  };
};

export const hotLoop: Rule = (node, subject) => {
  const { plan } = subject;
  const subquery = /^(SubPlan|Subquery|Select #)/.test(node.link ?? '');
  const [outer, second] = inputsOf(node);
  let inner = node.role === 'loop' ? second : subquery ? node : undefined;
  if (!inner || plan.engine === 'doris' || crossJoin(node, subject)) return undefined;
  if (inner.operator === 'Memoize' || (inner.loops === undefined && subquery)) inner = inner.children[0] ?? inner;
  const buffered = node.operator.startsWith('Block');
  const runs = (plan.measured ? (buffered ? outer?.rows : inner.loops) : subquery ? undefined : rowsOf(outer)) ?? 0;
  if (runs < 1000) return undefined;
  const nodes = flatten([inner]);
  // With no loop counts, a scan further down may be one that is materialized once.
  const reread = nodes.filter(
    (scan) => scan.role === 'scan' && !scan.condition && (plan.measured ? scan.loops! >= runs : filterNodeOf(scan) === inner),
  );
  const rowsEachRun = Math.max(
    node.condition ? (rowsOf(inner) ?? 0) : 0,
    sum(reread, (scan) => (plan.measured ? scan.rowsRead! / runs : (scan.estimatedRowsRead ?? scan.estimatedRows))),
  );
  const quadratic = rowsEachRun >= 50 && (plan.measured || rowsEachRun * runs >= 1e6);
  // Index lookups are how the MySQL family joins, so many of them are no news there.
  const often = runs >= (isPostgres(plan.engine) ? 10_000 : 200_000) && sum(nodes, (below) => below.share) >= 0.2;
  if (!quadratic && !(often && plan.measured)) return undefined;
  const each = quadratic ? `, over ${count(rowsEachRun)} rows each time` : '';
  const time = inner.totalMs === undefined || buffered ? '' : ` (${duration(inner.totalMs)})`;
  return {
    code: 'NESTED_LOOP_RUNS_OFTEN',
    severity: quadratic ? 'high' : 'medium',
    evidence:
      `the ${subquery ? 'subquery' : 'loop'} on ${nameOf(inner)} ` +
      `${plan.measured ? 'ran' : 'is estimated to run'} ${count(runs)} times${each}${time}`,
    fix:
      (quadratic && indexForInner(node, inner, subject)) ||
      (subquery
        ? 'Rewrite the subquery as a join on a grouped derived table, so that it runs once.'
        : 'Join on an equality of plain columns, so that a hash join can serve, or filter the outer side first.'),
  };
};

function indexForInner(loop: PlanNode, inner: PlanNode, subject: Subject): string | undefined {
  const [scan, another] = tablesIn(inner);
  if (!scan || another) return undefined;
  const tests = [loop.condition, filterNodeOf(scan).filter].flatMap((condition) => comparisonsOf(scan, condition, subject));
  return indexFor(tests, scan.relation!, subject);
}
