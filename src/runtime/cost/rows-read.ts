import { inputsOf, type Plan, type PlanNode } from '../../plan/model';
import { isPostgres } from '../../plan/names';
import { flatten, sum } from '../../plan/tree';
import { ctesByReader } from './ctes';

/** Row counts for one run of an operator, with everything beneath it. */
interface Work {
  given: number;
  read: number;
  /** The part of `read` that comes before the first row is given, which no limit saves. */
  upfront: number;
  /** The part of `read` that is stored, so that a loop does not repeat it. */
  once: number;
}

export interface Reading {
  rows: number;
  /** The scan of the most rows. */
  heaviest: PlanNode | undefined;
  /** A join tries every pair of rows. */
  crosses: boolean;
}

const STREAMS =
  /^(Partial |Finalize )?Group(Aggregate| aggregate|$| \(no)|^(Unique|WindowAgg)$|^Incremental Sort|^Remove duplicate.* input/;
const STORES = /^Materialize|temporary table|^Bitmap/i;
/** Without statistics, a planner's guess at how often such a test passes says nothing of when a scan will end. */
const MAY_RARELY_PASS = /[^<>!]=|\b(like|regexp|rlike|in|is null|match)\b/i;

/**
 * How many rows a plan reads before it has given `wanted` of them. A row read again in a loop counts again.
 * `sizeOf` gives the rows that a scan reads, where the plan shows only those that pass its filter.
 */
export function rowsRead(plan: Plan, wanted: number, sizeOf: (scan: PlanNode) => number | undefined): Reading {
  const postgres = isPostgres(plan.engine);
  const reading: Reading = { rows: 0, heaviest: undefined, crosses: false };
  const tested = new Map<PlanNode, number>();
  const ctes = ctesByReader(plan);
  const charged = new Set(ctes.values());
  let [most, stored] = [0, 0];

  function scan(node: PlanNode, workers: number): Work {
    const share = node.operator.startsWith('Parallel') ? workers : plan.engine === 'mariadb' ? unguessedShare(node) : 1;
    const given = Math.max(1, (node.estimatedRows ?? 1) * share);
    // Only SYSTEM sampling skips pages.
    const [, method, percent] = /^(\w+) \('([\d.]+)'/.exec(node.details.get('Sampling') ?? '') ?? [];
    const hidesRows = plan.engine === 'doris' ? given <= 1 : node.filter !== undefined || method === 'bernoulli';
    const size = () => ((hidesRows && sizeOf(node)) || 0) * (method === 'system' ? Number(percent) / 100 : 1);
    const read = node.estimatedRowsRead ?? Math.max(given, size());
    if (read > most) [most, reading.heaviest] = [read, node];
    return { given: plan.engine === 'doris' ? read : given, read, upfront: 0, once: 0 };
  }

  function join(node: PlanNode, outer: Work, inner: Work, workers: number): Work {
    const pairs = outer.given * inner.given;
    const given = node.estimatedRows === undefined || plan.engine === 'doris' ? undefined : node.estimatedRows * workers;
    const unmatched = /^\(no condition\)/.test(node.condition ?? '') || (plan.engine === 'mysql' && !node.condition);
    if (node.role === 'join' && !unmatched) {
      const read = Math.max((outer.read + inner.read) * (postgres ? partRun(node) : 1), (postgres && given) || 0);
      return {
        given: given ?? Math.max(outer.given, inner.given),
        read,
        upfront: outer.upfront + (/hash/i.test(node.operator) ? inner.read : inner.upfront),
        once: outer.once + inner.once,
      };
    }
    const kept = node.role === 'join' || plan.engine === 'doris' || /^(Materialize|Hash)|<\w+\d*>/.test(titleOfInner(node));
    const firstOnly = !kept && stopsAtFirstMatch(node);
    const each = (firstOnly ? limited(inner, 1) : inner.read) - inner.once;
    const read = outer.read + (kept ? inner.read + pairs : inner.once + outer.given * each);
    reading.crosses ||= !firstOnly && pairs > 10 * (outer.read + inner.read) && !inputsOf(node)[1]!.condition;
    const upfront = outer.upfront + inner.upfront;
    return { given: Math.min(given ?? pairs, firstOnly ? outer.given : Infinity), read, upfront, once: outer.once + inner.once };
  }

  function workOf(node: PlanNode, outerWorkers: number): Work {
    const planned = Number(node.details.get('Workers Planned') ?? 0);
    const workers = planned > 0 ? planned + Math.max(0, 1 - 0.3 * planned) : outerWorkers;
    const inputs = inputsOf(node).map((input) => workOf(input, workers));
    const total = (field: keyof Work) => sum(inputs, (input) => input[field]);
    let work: Work;
    if (node.role === 'scan') work = scan(node, workers);
    else if ((node.role === 'loop' || node.role === 'join') && inputs.length === 2)
      work = join(node, inputs[0]!, inputs[1]!, workers);
    else {
      const given = Math.max(
        1,
        node.estimatedRows === undefined ? total('given') : node.estimatedRows * (planned > 0 ? 1 : workers),
      );
      // A CTE or a function is read like a table, though it has no input.
      work = { given, read: inputs.length > 0 ? total('read') : given, upfront: total('upfront'), once: total('once') };
      if (postgres && node.operator === 'Append') work.upfront = inputs[0]?.upfront ?? 0;
      // How many rows any other function gives is only a guess.
      if (node.operator === 'ProjectSet' && node.details.get('Output')?.includes('generate_series('))
        work.read = Math.max(work.read, given);
      if (node.role === 'limit' && postgres) work.read = Math.max(work.upfront, work.read * partRun(node));
      else if (node.role === 'limit' || (plan.engine === 'mariadb' && node.relation && !node.condition)) {
        work.read = limited({ ...work, given: total('given') }, limitOf(node) ?? given);
        if (plan.engine === 'mariadb') work.given = Math.min(given, limitOf(node) ?? given);
      }
      const stores = plan.engine === 'mariadb' ? node.relation !== undefined : !postgres && STORES.test(node.operator);
      if (stores) work.once = /invalidate on row/.test([node.operator, ...node.details.values()].join()) ? 0 : work.read;
      // MariaDB runs every branch of a union to its end, whatever the limit.
      const blocks =
        stores ||
        ['sort', 'aggregate', 'hash'].includes(node.role) ||
        (plan.engine === 'mariadb' && /^(Union|Intersect|Except|Temporary table)$/.test(node.operator));
      if ((blocks && !STREAMS.test(node.operator)) || totalsAllRows(node)) work.upfront = work.read;
    }
    if (ctes.has(node)) {
      const { read, upfront } = workOf(ctes.get(node)!, 1);
      work = { ...work, read: work.read + read, upfront, once: read };
    }
    // A function in FROM runs to its end before its first row is used.
    if (node.operator === 'Function Scan') stored = Math.max(stored, (work.upfront = work.read));
    if (!postgres && MAY_RARELY_PASS.test(unindexedFilter(node))) work.upfront = work.read;
    const own = plan.engine === 'doris' ? limitOf(node) : undefined;
    if (own !== undefined) work = { ...work, given: Math.min(own, work.given), read: limited(work, own) };
    tested.set(node, node.role === 'scan' ? work.read : total('given'));
    for (const link of node.children.filter((child) => child.link && !charged.has(child))) addSubquery(work, node, link);
    return { ...work, upfront: Math.min(work.upfront, work.read), once: Math.min(work.once, work.read) };
  }

  function addSubquery(work: Work, parent: PlanNode, link: PlanNode): void {
    const whole = workOf(link, 1);
    // PostgreSQL plans the subquery of an EXISTS with no columns.
    const exists = postgres && !link.link!.startsWith('CTE') && !link.details.has('Output');
    const read = exists ? limited(whole, 1) : whole.read;
    const beforeOutput =
      parent.role === 'aggregate' || /in condition/.test(link.link!) || /SubPlan|subquery/.test(parent.filter ?? '');
    const once = Math.min(read, whole.once);
    const sort = postgres || beforeOutput ? undefined : sortOfResults(parent);
    const repeats = runsForEachRow(plan, parent, link);
    const runs = !repeats ? 1 : beforeOutput ? tested.get(parent)! : sort ? tested.get(sort)! : work.given;
    work.read += postgres ? once + (read - once) * runs : read * runs;
    if (!repeats || sort) work.upfront += read * runs;
    if (!repeats && !postgres) work.once += read;
  }

  const [root, ...others] = plan.roots;
  if (!root) return reading;
  const work = workOf(root, 1);
  // MySQL prints the subqueries of the select list beside the plan.
  for (const other of others) addSubquery(work, root, Object.assign(other, { link: other.link ?? '' }));
  return { ...reading, rows: Math.round(Math.max(stored, limited(work, wanted))) };
}

const limited = ({ given, read, upfront }: Work, wanted: number) =>
  upfront + (read - upfront) * Math.min(1, wanted / Math.max(1, given));

/** PostgreSQL charges a limit or a merge join only for the part of its inputs that it will run. */
function partRun(node: PlanNode): number {
  const costOf = (parts: readonly PlanNode[]) => sum(parts, ({ cost }) => cost);
  const own = (node.cost ?? 1) - costOf(node.children.filter(({ link }) => /^(CTE|InitPlan) /.test(link ?? '')));
  return Math.min(1, Math.max(0, own) / (costOf(inputsOf(node)) || 1));
}

const titleOfInner = (join: PlanNode) => `${inputsOf(join)[1]!.operator} ${inputsOf(join)[1]!.relation?.name ?? ''}`;

/** Before version 17, PostgreSQL costs `count(*) OVER ()` as if it gave rows at once. Its input is then in no order. */
const totalsAllRows = (node: PlanNode) =>
  node.operator === 'WindowAgg' &&
  /\b(count|sum|avg|min|max)\([^()]*\) OVER \(\?\)/.test(node.details.get('Output') ?? '') &&
  /^(Seq Scan|Bitmap Heap Scan|Gather)$/.test(inputsOf(node)[0]?.operator ?? '');

/** A semi-join or an anti-join that tests nothing beyond its second input. */
function stopsAtFirstMatch(loop: PlanNode): boolean {
  const { details } = inputsOf(loop)[1]!;
  return (/semi|anti/i.test(loop.operator) && !loop.condition) || details.has('first_match') || details.has('not_exists');
}

/** The MySQL family's sort of finished rows, whose select list has thus been worked out for them all. */
function sortOfResults(node: PlanNode): PlanNode | undefined {
  const [input, another] = inputsOf(node);
  if (!input || another || node.relation) return undefined;
  const finished =
    input.operator === 'Stream results' ||
    node.details.get('sort_key')?.includes('subquery#') ||
    node.details.get('using_temporary_table') === 'true';
  return node.role === 'sort' && finished ? node : sortOfResults(input);
}

/** MariaDB repeats in a range scan's filter the tests that make up the range. */
function unindexedFilter({ filter = '', operator, details }: PlanNode): string {
  if (details.has('not_exists')) return '';
  const indexed = (operator === 'Index range scan' && details.get('used_key_parts')?.split(', ')) || [];
  return filter.replace(/\.`?(\w+)`? (=|in\b)/g, (test, column: string) => (indexed.includes(column) ? '' : test));
}

/** With no histogram MariaDB takes every row to equal a constant. MySQL's guess of a tenth stands in. */
const unguessedShare = (scan: PlanNode) =>
  scan.estimatedRows === scan.estimatedRowsRead && / = (\w*'|\d)/.test(unindexedFilter(scan)) && !/ or /.test(scan.filter!)
    ? 0.1
    : 1;

/** With its offset. */
function limitOf({ details }: PlanNode): number | undefined {
  const written = [details.get('Limit'), details.get('Limit/Offset'), details.get('limit'), details.get('offset')]
    .join(' ')
    .match(/\d+/g);
  return written ? sum(written, Number) : undefined;
}

function runsForEachRow({ engine, nodes }: Plan, parent: PlanNode, link: PlanNode): boolean {
  if (isPostgres(engine)) {
    return link.link!.startsWith('SubPlan') && ![...parent.details.values()].some((text) => text.includes(`hashed ${link.link}`));
  }
  if (engine === 'mysql') return /\bdependent/.test(link.link!);
  // MariaDB does not say, but such a subquery's conditions name a table from outside it.
  const inside = flatten([link]);
  const conditions = inside.map((node) => `${node.filter} ${node.condition}`).join(' ');
  return nodes.some(
    (node) => node.relation && !inside.includes(node) && conditions.includes(`${node.relation.alias ?? node.relation.name}.`),
  );
}
