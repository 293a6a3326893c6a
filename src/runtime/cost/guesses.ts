import { comparisonsIn, qualifiersIn, type Comparison } from '../../plan/findings/predicates';
import { inputsOf, type Plan, type PlanNode } from '../../plan/model';
import { readersOf } from './ctes';

/** Both families guess that a range between two values that they do not know holds a ninth of a table. */
const WINDOWS_A_TABLE = 9;
/** PostgreSQL's own guess for an array. For other functions it guesses 100 or 1,000, whatever they are given. */
const PARTS_A_VALUE = 10;

export const aliasOf = ({ relation }: PlanNode) => relation?.alias ?? relation?.name;

/** Whether a piece of a scan's condition needs a value from elsewhere in the plan. */
export const isForeign = (text: string, scan: PlanNode) =>
  /\(InitPlan \d+\)|\$\d|\bgenerate_series\(/.test(text) || qualifiersIn(text).some((name) => name !== aliasOf(scan));

/** The comparisons of a scan's columns with values that the planner did not know. */
export const unknownsIn = (condition: string | undefined, scan: PlanNode) =>
  comparisonsIn(condition, [aliasOf(scan)]).filter(({ value }) => isForeign(value, scan));

/** Whether these are just the two ends of a range of one column. */
export const isWindow = ([from, to, another]: readonly Comparison[]) =>
  !another && from?.kind === 'range' && to?.kind === 'range' && from.column === to.column;

/** Gives a node a better figure than the planner's, and carries the difference into whatever uses its rows. */
export function correctRows(plan: Plan, node: PlanNode, rows: number): void {
  const [before, after] = [Math.max(1, node.estimatedRows ?? 1), Math.max(1, rows)];
  node.estimatedRows = after;
  const users = node.link ? readersOf(node, plan.nodes) : [node.parent];
  for (const user of users) {
    if (user?.estimatedRows === undefined || (/semi|anti/i.test(user.operator) && inputsOf(user)[1] === node)) continue;
    const { estimatedRows, role, operator } = user;
    if (role === 'aggregate' || role === 'limit') correctRows(plan, user, Math.min(estimatedRows, after));
    else correctRows(plan, user, operator.endsWith('Append') ? estimatedRows + after - before : (estimatedRows * after) / before);
  }
}

/** Replaces the fixed guesses that a loop multiplies, and that are nearly always far too high. */
export function temperGuesses(plan: Plan): void {
  for (const loop of plan.nodes.toReversed().filter(({ role }) => role === 'loop')) {
    const [outer, inner] = inputsOf(loop);
    if (!outer || !inner) continue;
    const source = inner.role === 'filter' || inner.operator === 'Memoize' ? inputsOf(inner)[0]! : inner;
    const guess = source.estimatedRows ?? 1;
    const call = source.details.get('Function Call');
    if (call && !call.startsWith('generate_series(') && isForeign(call, source) && (guess === 100 || guess === 1000))
      correctRows(plan, source, PARTS_A_VALUE);

    // Such windows, like the days of a calendar, mostly lie side by side, so that together they read the table once.
    const windows = Math.max(WINDOWS_A_TABLE, outer.estimatedRows ?? 1);
    if (source.role !== 'scan') continue;
    if (plan.engine === 'mysql' && source.condition?.includes('re-planned') && seeksWindow(inner.filter ?? '', source))
      correctRows(plan, source, (source.estimatedRowsRead = guess / windows));
    else if (source.estimatedRowsRead === undefined && isWindow(unknownsIn(source.condition, source)))
      correctRows(plan, source, (guess * WINDOWS_A_TABLE) / windows);
  }
}

/** MySQL reads the whole table for each row where it has to cast an end of the range. */
function seeksWindow(filter: string, scan: PlanNode): boolean {
  const ends = unknownsIn(filter, scan);
  const bothEnds = filter.includes(' between ') ? [...ends, ...ends] : ends;
  return !filter.includes('cast(') && ends.every(({ wrapper }) => !wrapper) && isWindow(bothEnds);
}
