import type { Plan, PlanEngine } from '../model';
import { count, duration, titleOf } from '../wording';
import type { Finding } from './finding';

/** Below this, planning is noise beside a round trip and a cold catalog cache. */
const NOTICEABLE_PLANNING_MS = 25;

const LESS_PLANNING: Readonly<Record<PlanEngine, string>> = {
  postgres: 'Prepare the statement and reuse it, or lower join_collapse_limit; many partitions also slow planning.',
  cloudberry: 'SET optimizer = off; -- the PostgreSQL planner is quicker for short queries',
  mysql: 'SET SESSION optimizer_search_depth = 4;',
  mariadb: 'SET SESSION optimizer_search_depth = 4;',
  doris: 'Filter on partition columns so that fewer files are listed, and check the metadata cache of an external catalog.',
};

/** The findings that belong to no one operator. */
export function wholePlanFindings(plan: Plan): Finding[] {
  const { planningMs = 0, executionMs, jitMs = 0, engine } = plan;
  const findings: Finding[] = [];
  const add = (code: string, severity: Finding['severity'], evidence: string, fix: string, node = plan.nodes[0]) =>
    findings.push({ code, severity, node: node?.id ?? null, evidence, fix });
  const byTime = (ms: number) => (ms >= 1000 ? 'high' : ms >= 100 ? 'medium' : 'low');

  for (const { name, reason } of plan.unusedViews ?? []) {
    const fix = `Check with mv_infos() that ${name} is refreshed, and that it holds every column, join and filter of the query.`;
    add('MATERIALIZED_VIEW_NOT_USED', 'medium', `the materialized view ${name} was passed over: ${reason}`, fix);
  }
  if (executionMs === undefined) return findings;
  if (planningMs >= NOTICEABLE_PLANNING_MS && planningMs > executionMs) {
    const evidence = `planning took ${duration(planningMs)} and the run ${duration(executionMs)}`;
    add('PLANNING_OUTWEIGHS_RUN', byTime(planningMs), evidence, LESS_PLANNING[engine]);
  }
  if (jitMs > executionMs / 2) {
    add(
      'JIT_OUTWEIGHS_RUN',
      byTime(jitMs),
      `compiling took ${duration(jitMs)} in a run of ${duration(executionMs)}`,
      'SET jit = off;',
    );
  }
  for (const { name, ms, calls } of plan.triggers ?? []) {
    if (ms < 100 || ms < executionMs / 5) continue;
    const fix = name.includes('constraint')
      ? 'Index the referencing columns of that foreign key.'
      : "Profile the trigger's function.";
    add(
      'SLOW_TRIGGER',
      byTime(ms),
      `the trigger ${name} took ${duration(ms)} of ${duration(executionMs)} in ${count(calls)} calls`,
      fix,
    );
  }
  const slowest = plan.nodes.toSorted((a, b) => b.share - a.share)[0];
  if (engine === 'doris' && executionMs >= 10_000 && slowest?.ownMs) {
    const evidence = `the run took ${duration(executionMs)}; ${titleOf(slowest)} took ${duration(slowest.ownMs)}`;
    add(
      'LONG_RECORDED_DURATION',
      'medium',
      evidence,
      'Give that operator fewer rows: filter earlier, or aggregate ahead in a view.',
      slowest,
    );
  }
  return findings;
}
