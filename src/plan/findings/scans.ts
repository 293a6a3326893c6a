import { inputsOf, type PlanNode } from '../model';
import { isPostgres } from '../names';
import { ancestorsOf, sum } from '../tree';
import { clip, count, percent } from '../wording';
import { severityOf, type Rule, type Subject, type TableFacts } from './finding';
import { comparisonsOf, fixForWrapped, indexFor, indexLedBy } from './index-advice';
import type { Comparison } from './predicates';

const MANY_ROWS = 10_000;
/** A column store reads this many in a few milliseconds. */
const MANY_DORIS_ROWS = 1_000_000;
const MOST_KEPT = 0.1;

/** MySQL's tree and Doris's shape put a scan's filter in a node of its own. */
export const filterNodeOf = (scan: PlanNode) => (scan.parent?.role === 'filter' && !scan.link ? scan.parent : scan);

/** The figures that show a scan to be wasteful, or nothing if it is not. */
function waste(scan: PlanNode, { plan, factsOf }: Subject, guessed: boolean): string | undefined {
  const many = plan.engine === 'doris' ? MANY_DORIS_ROWS : MANY_ROWS;
  const { rows: kept, estimatedRows } = filterNodeOf(scan);
  if (plan.measured) {
    const read = (scan.rowsRead ?? 0) - sum(scan.runtimeFilters ?? [], (filter) => filter.filteredRows);
    if (read < many || kept === undefined || kept > read * MOST_KEPT) return undefined;
    return `read ${count(read)} rows and kept ${count(kept)} (${percent(1 - kept / read)} discarded)`;
  }
  if (estimatedRows === undefined || scan.condition || plan.engine === 'doris') return undefined;
  // A limit soon has its rows when many match.
  if (filterNodeOf(scan).parent?.role === 'limit' && estimatedRows >= 100 && plan.engine === 'postgres') return undefined;
  const read = scan.estimatedRowsRead ?? factsOf(scan.relation!)?.rowCount ?? undefined;
  // With no statistics for a filter, the MySQL family expects it to keep everything.
  if (guessed && read === scan.estimatedRowsRead && estimatedRows === read && read >= many)
    return `is estimated to read ${count(read)} rows`;
  if (read !== undefined) {
    const wasteful = read >= many && estimatedRows <= read * MOST_KEPT * 1.01;
    return wasteful ? `is estimated to read ${count(read)} rows and keep ${count(estimatedRows)}` : undefined;
  }
  // A unit of PostgreSQL's cost buys at least five rows of any ordinary width.
  const { cost = 0 } = scan;
  const wasteful = plan.engine === 'postgres' && cost >= 1000 && estimatedRows < cost * 5 * MOST_KEPT;
  return wasteful ? `is estimated to keep ${count(estimatedRows)} rows at a cost of ${count(cost)}` : undefined;
}

export const wastefulScan: Rule = (scan, subject) => {
  const { relation } = scan;
  const { filter } = filterNodeOf(scan);
  if (scan.role !== 'scan' || !relation || !filter) return undefined;
  const tests = comparisonsOf(scan, filter, subject);
  // Pruning has already applied a test of the partition key.
  if (
    !subject.plan.measured &&
    tests.length > 0 &&
    tests.every((test) => !test.wrapper && isOnKey(test, subject.factsOf(relation)))
  )
    return undefined;
  const figures = waste(
    scan,
    subject,
    tests.some(({ kind }) => kind === 'equal'),
  );
  if (!figures) return undefined;
  const severity = severityOf(scan, ...(filterNodeOf(scan) === scan ? [] : [filterNodeOf(scan)]));
  // An index belongs on a partitioned table as a whole.
  const table = scan.parent?.relation?.mayBeAlias === false && scan.parent.partitions ? scan.parent.relation : relation;
  const wrapped = tests.filter(({ wrapper }) => wrapper);
  const indexed = wrapped.find(({ column }) => indexLedBy([column], subject.factsOf(relation)));
  const culprit = indexed ?? (tests.some(({ wrapper, kind }) => !wrapper && kind !== 'contains') ? undefined : wrapped[0]);
  if (culprit) {
    const evidence = `${relation.name} ${figures}; an index on ${culprit.column} cannot serve ${clip(culprit.wrapper!, 80)}`;
    return { code: 'INDEX_DEFEATED', severity, evidence, fix: fixForWrapped(culprit, table, subject) };
  }
  const index = tests.length > 0 && indexFor([...comparisonsOf(scan, scan.condition, subject), ...tests], table, subject);
  const fix =
    index || 'No one index serves this filter. Add a selective condition, or split an OR into a UNION of indexed parts.';
  return { code: 'HIGH_SCAN_TO_RETURN_RATIO', severity, evidence: `${relation.name} ${figures}`, fix };
};

export const noPartitionPruning: Rule = (node, subject) => {
  const { partitions, relation } = node;
  if (!partitions || !relation || partitions.read < 3) return undefined;
  const facts = subject.factsOf(relation);
  const total = partitions.total ?? facts?.partitionCount;
  const scans = node.role === 'scan' ? [node] : inputsOf(node);
  const [first] = scans;
  const filter = first && (filterNodeOf(first).filter ?? first.condition);
  if (!first?.relation || partitions.read !== (total ?? partitions.read)) return undefined;
  const rows = facts?.rowCount || sum(scans, (scan) => scan.rowsRead ?? scan.estimatedRowsRead ?? sizeGuess(scan, subject));
  const tests = comparisonsOf(first, filter, subject);
  const key = facts?.partitionKey;
  const onKey = tests.filter((test) => isOnKey(test, facts));
  const idle = scans.length > 1 && scans.filter((scan) => scan.rows === 0).length * 2 >= scans.length;
  const hidden = (key ? onKey : tests).find(({ wrapper }) => wrapper);
  const kept = sum(scans, (scan) => filterNodeOf(scan).rows ?? (isPostgres(subject.plan.engine) ? scan.estimatedRows : 0));
  const suspect = filter
    ? (total !== undefined && kept <= rows / 2) || idle || hidden
    : subject.plan.engine === 'doris' && rows >= MANY_DORIS_ROWS;
  if (rows < MANY_ROWS || !suspect || (onKey.length > 0 && !hidden)) return undefined;
  const named = key ? ` (${key})` : '';
  return {
    code: 'NO_PARTITION_PRUNING',
    severity: filter ? severityOf(...scans.slice(0, 1000)) : 'low',
    evidence: `${relation.name} reads ${total ? `all ${total}` : partitions.read} partitions`,
    fix: hidden
      ? `Compare the partition key${named} itself with a constant; ${clip(hidden.wrapper!, 80)} prunes nothing.`
      : `Add a condition on the partition key${named}.`,
  };
};

function isOnKey({ column }: Comparison, facts?: TableFacts): boolean {
  return facts?.partitionKey?.split(/[^\p{L}\p{N}_$]+/u).includes(column) ?? false;
}

function sizeGuess({ estimatedRows = 0, cost = 0 }: PlanNode, { plan }: Subject): number {
  return plan.engine === 'doris' ? estimatedRows : Math.max(estimatedRows, cost * 50);
}

export const noTabletPruning: Rule = (scan, subject) => {
  const { tablets, relation, filter } = scan;
  const rows = scan.rowsRead ?? scan.estimatedRows ?? 0;
  if (!tablets || !relation || tablets.read !== tablets.total || rows < MANY_DORIS_ROWS) return undefined;
  const lookup = comparisonsOf(scan, filter, subject).find(({ kind }) => kind === 'equal');
  // Only a lookup can be pruned to a bucket. A query that aggregates or joins is meant to read them all.
  const analytic = ancestorsOf(scan).some(({ role }) => role === 'aggregate' || role === 'join');
  if (!lookup || analytic || tablets.read < 4 * (scan.partitions?.read || 1)) return undefined;
  return {
    code: 'NO_TABLET_PRUNING',
    severity: 'medium',
    evidence: `${relation.name} reads all ${count(tablets.read)} tablets to look up ${lookup.column}`,
    fix: `Compare every bucket column with a constant, or distribute the table by HASH(${lookup.column}).`,
  };
};
