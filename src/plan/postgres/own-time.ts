import { inputsOf, type Draft, type PlanNode } from '../model';
import { flatten, sum } from '../tree';
import type { Timing } from './operators';

/** CTEs and init plans are listed under one node but run inside whichever first needs their result. */
const runsElsewhere = (node: PlanNode) => /^(CTE|InitPlan)/.test(node.link ?? '');

/** The rule is in docs/plans.md, under "Own time". */
export function assignOwnTime({ roots, engine }: Draft, timings: ReadonlyMap<PlanNode, Timing>): void {
  const nodes = flatten(roots);
  if (!nodes.some((node) => timings.get(node)?.lastMs !== undefined)) return;
  const processes = new Map<PlanNode, number>();
  for (const node of nodes) {
    const sharing = processes.get(node) ?? 1;
    if (node.loops !== undefined) node.totalMs = ((timings.get(node)?.lastMs ?? 0) * node.loops) / sharing;
    const gathers = /^Gather( Merge)?$/.test(node.operator) && node.loops;
    for (const child of node.children) {
      processes.set(child, gathers && !child.link ? Math.max(1, (child.loops ?? 1) / node.loops!) : sharing);
    }
  }
  for (const node of nodes) {
    const inside = node.children.filter((child) => !runsElsewhere(child));
    if (node.totalMs !== undefined) node.ownMs = Math.max(0, node.totalMs - sum(inside, (child) => child.totalMs));
  }
  const waitedMs = (node: PlanNode) => (timings.get(node)?.firstMs ?? 0) * (node.loops ?? 0);
  for (const owner of nodes) {
    // Cloudberry runs its init plans before the plan proper, so no other node's time holds them.
    const guests = owner.children.filter((child) => runsElsewhere(child) && (engine === 'postgres' || isCte(child)));
    if (guests.length === 0) continue;
    const readers = readersByName(flatten([owner]));
    for (const guest of guests) {
      const named = namesOf(guest).flatMap((name) => readers.get(name) ?? []);
      // The reader that waited longest for its first row is the one that ran it.
      const payers = named.sort((a, b) => waitedMs(b) - waitedMs(a));
      deduct(guest.totalMs ?? 0, isCte(guest) ? payers : [...payers, owner, ...firstInputs(owner)]);
    }
  }
}

const isCte = (node: PlanNode) => node.link!.startsWith('CTE');

function namesOf(guest: PlanNode): string[] {
  return isCte(guest) ? [guest.link!.replaceAll('"', '')] : (guest.link!.match(/\$\d+|InitPlan \w+/g) ?? []);
}

function readersByName(nodes: readonly PlanNode[]): Map<string, PlanNode[]> {
  const readers = new Map<string, PlanNode[]>();
  for (const node of nodes) {
    // An output list repeats what a node below has computed, so only the tests count.
    const tests = [...node.details].flatMap(([key, value]) => (/Cond$|Filter$|^Params/.test(key) ? value : []));
    const names = new Set(tests.join(' ').match(/\$\d+|InitPlan \w+/g));
    if (node.operator === 'CTE Scan') names.add(`CTE ${node.relation?.name}`);
    for (const name of names) (readers.get(name) ?? readers.set(name, []).get(name)!).push(node);
  }
  return readers;
}

function firstInputs(node: PlanNode): PlanNode[] {
  const chain: PlanNode[] = [];
  for (let [input] = inputsOf(node); input; [input] = inputsOf(input)) chain.push(input);
  return chain;
}

function deduct(ms: number, payers: readonly PlanNode[]): void {
  let left = ms;
  for (const payer of payers) {
    if (payer.ownMs === undefined) continue;
    const paid = Math.min(left, payer.ownMs);
    payer.ownMs -= paid;
    left -= paid;
  }
}
