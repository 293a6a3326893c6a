import type { Plan } from '../model';
import { largeBroadcast, skew, uselessRuntimeFilter } from './distribution';
import { badEstimate } from './estimates';
import { SEVERITIES, type Finding, type Rule, type Subject } from './finding';
import { crossJoin, hotLoop } from './joins';
import { highMemory, spill } from './resources';
import { noPartitionPruning, noTabletPruning, wastefulScan } from './scans';
import { wholePlanFindings } from './whole-plan';

const RULES: readonly Rule[] = [
  noPartitionPruning,
  noTabletPruning,
  wastefulScan,
  crossJoin,
  hotLoop,
  spill,
  highMemory,
  skew,
  largeBroadcast,
  badEstimate,
  uselessRuntimeFilter,
];
const MOST_OF_A_KIND = 5;

/** What is wrong with a plan, the worst first. The same plan and facts always give the same findings. */
export function findProblems(plan: Plan, factsOf: Subject['factsOf'] = () => undefined): Finding[] {
  const findings = wholePlanFindings(plan);
  const heaviestFirst = plan.nodes.toSorted((a, b) => b.share - a.share);
  const explained = new Set<number | undefined>();
  for (const rule of RULES) {
    const fixes = new Set<string>();
    let found = 0;
    for (const node of heaviestFirst) {
      if (found === MOST_OF_A_KIND) break;
      // Once the pruning is mended, the partitions' scans are gone. A filter that no index serves is also hard to estimate.
      const follows = explained.has(node.id) || (node.parent?.partitions && explained.has(node.parent.id));
      const finding = follows && (rule === wastefulScan || rule === badEstimate) ? undefined : rule(node, { plan, factsOf });
      if (!finding || (/^(CREATE|ANALYZE)/.test(finding.fix) && fixes.has(finding.fix))) continue;
      const { code, severity, evidence, fix } = finding;
      findings.push({ code, severity, node: node.id, evidence, fix });
      fixes.add(fix);
      found++;
      const overestimated = rule === wastefulScan && (node.parent?.role === 'filter' || node.rows! < node.estimatedRows!);
      if (overestimated || (rule === noPartitionPruning && !fix.startsWith('Add'))) explained.add(node.id);
    }
  }
  return findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}
