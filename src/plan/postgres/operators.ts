import { inputsOf, type Draft, type PlanNode, type Role } from '../model';
import { numberOf } from '../text/fields';
import { flatten, sum } from '../tree';
import { assignOwnTime } from './own-time';
import { readSegments } from './segments';

/** As the server prints them: averages for one loop. */
export interface Timing {
  firstMs?: number;
  lastMs?: number;
  rows?: number;
}

const ROLES: readonly [RegExp, Role][] = [
  [/^(Parallel )?(Dynamic )?(Seq|Index|Index Only|Bitmap Heap|Tid|Tid Range|Sample|Table) Scan/, 'scan'],
  [/^Nested Loop/, 'loop'],
  [/ Join$/, 'join'],
  [/^(Parallel )?Hash$/, 'hash'],
  [/Sort$/, 'sort'],
  [/Agg|^Group$|^Unique$/, 'aggregate'],
  [/^Limit$/, 'limit'],
  [/^Gather| Motion/, 'exchange'],
];
const INPUTS_NEEDED: Partial<Record<Role, number>> = { join: 2, loop: 2, hash: 1, sort: 1, aggregate: 1, limit: 1, exchange: 1 };
const CONDITIONS = ['Index Cond', 'Recheck Cond', 'Hash Cond', 'Merge Cond', 'Join Filter', 'TID Cond'];

/** What the text and the structured formats share: the meaning of the details, and the arithmetic. */
export function interpret(draft: Draft, timings: ReadonlyMap<PlanNode, Timing>): Draft {
  const nodes = flatten(draft.roots);
  for (const node of nodes) {
    const { details, loops } = node;
    node.role = ROLES.find(([pattern]) => pattern.test(node.operator))?.[1] ?? 'other';
    node.condition = CONDITIONS.map((key) => details.get(key)).find((text) => text && text !== 'true');
    node.filter = details.get('Filter');
    node.spill = spillOf(node);
    if (loops !== undefined) node.rows = Math.round((timings.get(node)?.rows ?? 0) * loops);
    const removed = sum(['Filter', 'Index Recheck'], (cause) => numberOf(details.get(`Rows Removed by ${cause}`)));
    if (node.role === 'scan' && loops) node.rowsRead = node.rows! + Math.round(removed * loops);
    const needed = INPUTS_NEEDED[node.role] ?? Number(/^(Materialize|Memoize|Bitmap Heap Scan|Append)$/.test(node.operator));
    if (inputsOf(node).length < needed && !details.has('Subplans Removed')) draft.partial ??= `${node.operator} lacks an input.`;
  }
  for (const node of nodes) if (node.operator.endsWith('Append')) readPartitions(node);
  if (nodes.some((node) => node.operator.includes(' Motion')) || draft.details.has('Optimizer')) {
    draft.engine = 'cloudberry';
    readSegments(draft.roots, nodes);
  }
  assignOwnTime(draft, timings);
  return draft;
}

function spillOf({ details }: PlanNode): PlanNode['spill'] {
  const text = [...details]
    .filter(([key]) => !/Cond$|Filter$|Key$|^Output$/.test(key))
    .map(([key, value]) => `${key}: ${value}`)
    .join('\n');
  const sizes = /(?:Disk(?: Usage)?: +|Storage: Disk +Maximum Storage: |Sort Space Used: (?=\d+\s+Sort Space Type: Disk))(\d+)/g;
  const kilobytes = sum([...text.matchAll(sizes)], ([, size]) => Number(size));
  const batches = Number(/(?<!Original Hash )Batches: (\d+)/.exec(text)?.[1] ?? 1);
  if (kilobytes === 0 && batches <= 1 && !/Workfile: \([1-9]|Workfile Spilling: [1-9]|Sort Method: +external/.test(text))
    return undefined;
  const inMemory = numberOf(/Memory Usage: (\d+)/.exec(text)?.[1]) ?? 0;
  return { bytes: (kilobytes || inMemory * batches) * 1024 || undefined, batches: batches > 1 ? batches : undefined };
}

/** The scans of a table's partitions are named for the table's alias, with a number after it. */
function readPartitions(append: PlanNode): void {
  const scans = inputsOf(append);
  const stems = new Set(scans.map(({ relation }) => (relation?.alias ?? relation?.name)?.replace(/_\d+$/, '')));
  const [name] = stems;
  const distinct = new Set(scans.map(({ relation }) => relation?.name)).size === scans.length;
  if (!name || stems.size > 1 || !distinct || scans.some((scan) => scan.role !== 'scan')) return;
  const removed = numberOf(append.details.get('Subplans Removed'));
  const read = scans.filter((scan) => scan.loops !== 0).length;
  append.relation = { name, mayBeAlias: true };
  append.partitions = { read, total: removed || read < scans.length ? scans.length + (removed ?? 0) : undefined };
}
