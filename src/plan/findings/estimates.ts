import { expectedRows, inputsOf, type PlanNode } from '../model';
import { isPostgres } from '../names';
import { ancestorsOf, flatten } from '../tree';
import { count, titleOf } from '../wording';
import { remark, type Rule, type Subject } from './finding';
import { analyzeFor, comparisonsOf } from './index-advice';
import { filterNodeOf } from './scans';

/** How many times too low (above 1) or too high (below 1) the guess for one run was. */
function errorOf({ rows, loops = 1, estimatedRows }: PlanNode): number {
  return rows === undefined || estimatedRows === undefined || loops === 0
    ? 1
    : Math.max(rows / loops, 1) / Math.max(estimatedRows, 1);
}

/** A limit, a merge or a semi join leaves its inputs unfinished, so fewer rows than expected prove nothing. */
function mayStopEarly(node: PlanNode): boolean {
  if (node.link) return true;
  for (const above of ancestorsOf(node)) {
    if (above.role === 'sort' || above.role === 'hash' || /^(Hash)?Aggregate/.test(above.operator)) return false;
    if (above.link || above.role === 'limit' || /Merge|Semi|Anti/i.test(above.operator)) return true;
    if (above.role === 'join' && inputsOf(above).some((input) => input.rows === 0 && input !== node)) return true;
  }
  return false;
}

function isBad(node: PlanNode, { plan }: Subject): boolean {
  const error = errorOf(node);
  if (error >= 20) return node.rows! >= (error >= 100 ? 1000 : 10_000);
  // Doris estimates a scan before its filters, and the MySQL family guesses high for any column that has no index.

  return error <= 0.01 && isPostgres(plan.engine) && node.estimatedRows! >= 1000 && !mayStopEarly(node);
}

/** Only where the error starts: every node above a bad estimate inherits it. */
export const badEstimate: Rule = (node, subject) => {
  const joins = node.role === 'join' || node.role === 'loop';
  const judged = node.role === 'scan' ? filterNodeOf(node) : node;
  if ((!joins && node.role !== 'scan') || !isBad(judged, subject)) return undefined;
  const below = joins ? flatten(node.children) : [];
  if (below.some((input) => Math.abs(Math.log10(errorOf(input))) >= 0.7)) return undefined;
  const scans = (joins ? below : [node]).filter((scan) => scan.role === 'scan' && scan.relation).slice(0, 3);
  if (scans.length === 0) return undefined;
  const columns = joins
    ? []
    : comparisonsOf(node, judged.filter, subject).flatMap(({ column, wrapper }) => (wrapper ? [] : column));
  const statements = new Set(scans.map((scan) => analyzeFor(scan.relation!, columns, subject)));
  const related = isPostgres(subject.plan.engine) && new Set(columns).size > 1;
  const error = errorOf(judged);
  return {
    code: 'BAD_ESTIMATE',
    severity: error >= 100 ? 'medium' : 'low',
    evidence: `${titleOf(node)} was estimated at ${count(expectedRows(judged)!)} rows and gave ${count(judged.rows!)}`,
    fix: [...statements].join(' ') + (related ? remark(`if it stays wrong, CREATE STATISTICS on ${columns.join(', ')}`) : ''),
  };
};
