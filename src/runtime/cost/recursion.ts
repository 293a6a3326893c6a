import { inputsOf, type Plan, type PlanNode } from '../../plan/model';
import { isReadWhole, readersOf } from './ctes';
import { outputsOf } from './standalone';

/** A counter with no end runs until an integer overflows. */
const ENDLESS = 2 ** 31;
const NUMBER = String.raw`'?(-?\d+(?:\.\d+)?)'?(?:::[a-z ]+)?`;
const STEP = new RegExp(String.raw`^\((\w+\.\w+) ([+-]) ${NUMBER}\)$`);
const BOUND = new RegExp(String.raw`^\(+(\w+\.\w+)(?:\)::[a-z ]+)? [<>]=? ${NUMBER}\)$`);

/**
 * PostgreSQL plans every recursion as ten turns. One that only counts, and whose rows must all be seen before any is given, is
 * given the turns that its step and its bound make.
 */
export function countRecursions({ nodes }: Plan): void {
  for (const union of nodes.filter(({ operator }) => operator === 'Recursive Union')) {
    const turns = turnsOf(union);
    if (turns === undefined) continue;
    for (const scan of readersOf(union, nodes).filter(isReadWhole)) scan.estimatedRowsRead = scan.estimatedRows = turns;
  }
}

function turnsOf(union: PlanNode): number | undefined {
  const [start, again] = inputsOf(union);
  if (!start || again?.operator !== 'WorkTable Scan') return undefined;
  const [, bounded, bound] = BOUND.exec(again.filter ?? '') ?? [];
  const steps = outputsOf(again).map((output) => STEP.exec(output));
  const at = steps.findIndex((step) => step && (again.filter === undefined || step[1] === bounded));
  if (at < 0) return undefined;
  const [, , sign, size] = steps[at]!;
  if (again.filter === undefined) return ENDLESS;
  const first = Number(new RegExp(`^${NUMBER}$`).exec(outputsOf(start)[at] ?? '')?.[1] ?? NaN);
  const turns = (Number(bound) - first) / Number(sign! + size);
  return turns > 0 && turns < Infinity ? Math.ceil(turns * (start.estimatedRows ?? 1)) : undefined;
}
