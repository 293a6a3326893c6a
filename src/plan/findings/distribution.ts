import { flatten } from '../tree';
import { count, duration, percent, titleOf } from '../wording';
import { remark, severityOf, type Rule } from './finding';
import { analyzeFor } from './index-advice';
import { rowsOf } from './joins';

export const skew: Rule = (node, { plan }) => {
  if (!node.spread || node.spread.instances < 2) return undefined;
  const { instances, averageRows, maxRows, averageMs = 0, maxMs = 0 } = node.spread;
  // One of n instances can do at most n times the average.
  const factor = Math.min(3, instances * 0.75);
  const doris = plan.engine === 'doris';
  const byRows = maxRows >= averageRows * factor && maxRows >= (doris ? 100_000 : 1000);
  const byTime = maxMs >= averageMs * factor && maxMs >= 1000;
  // Doris builds a broadcast's hash table once on each backend, and an exchange only mirrors its neighbours.
  if (doris ? node.share < 0.05 || node.role === 'exchange' || node.role === 'hash' || !(byRows || byTime) : !byRows)
    return undefined;
  const times = maxMs > 0 ? `, in ${duration(maxMs)} against ${duration(averageMs)}` : '';
  return {
    code: 'DATA_SKEW',
    severity: severityOf(node),
    evidence:
      `the busiest of ${instances} ${doris ? 'instances' : 'segments'} of ${titleOf(node)} ` +
      `gave ${count(maxRows)} rows against an average of ${count(averageRows)}${times}`,
    fix:
      node.role !== 'scan'
        ? 'Look for a dominant or NULL value in the join or grouping key, and filter it out or handle it apart.'
        : node.operator.startsWith('FILE')
          ? 'Compact the files to even sizes, or lower file_split_size so that the work divides evenly.'
          : `Distribute ${node.relation?.name ?? 'the table'} by a column with many evenly spread values.`,
  };
};

export const largeBroadcast: Rule = (node, subject) => {
  if (!node.broadcast) return undefined;
  const { engine, measured } = subject.plan;
  // A Doris exchange counts every copy; its sender counts each row once.
  const rows = rowsOf(engine === 'doris' && measured ? (node.children[0] ?? node) : node) ?? 0;
  if (rows < (engine === 'doris' ? 1_000_000 : 100_000)) return undefined;
  const relation = flatten([node]).find((scan) => scan.role === 'scan')?.relation;
  const advice = engine === 'doris' ? 'write JOIN [shuffle], or colocate the tables' : 'distribute both tables by the join key';
  return {
    code: 'LARGE_BROADCAST',
    severity: rows >= 10_000_000 ? 'high' : 'medium',
    evidence:
      `${measured ? '' : 'an estimated '}${count(rows)} rows` +
      `${relation ? ` from ${relation.name}` : ''} are copied to every node`,
    fix: relation ? analyzeFor(relation, [], subject) + remark(`if it is still broadcast, ${advice}`) : `To avoid it, ${advice}.`,
  };
};

export const uselessRuntimeFilter: Rule = (node, { plan }) => {
  const inputRows = node.operator === 'RuntimeFilter' ? node.children[0]?.rows : undefined;
  const own = inputRows === undefined ? [] : [{ name: 'the filter', inputRows, filteredRows: inputRows - (node.rows ?? 0) }];
  const useless = (node.runtimeFilters ?? own).filter(
    (filter) => filter.inputRows >= 100_000 && filter.filteredRows < filter.inputRows / 100,
  );
  const [first] = useless;
  if (!first) return undefined;
  const ids = useless.map(({ name }) => name.slice(2)).join(',');
  return {
    code: 'USELESS_RUNTIME_FILTER',
    severity: 'low',
    evidence:
      `${first.name} on ${titleOf(node)} removed ` +
      `${count(first.filteredRows)} of ${count(first.inputRows)} rows (${percent(first.filteredRows / first.inputRows)})`,
    fix:
      plan.engine === 'doris'
        ? `SET ignore_runtime_filter_ids = '${ids}';${remark('for this query only')}`
        : 'SET gp_enable_runtime_filter = off;',
  };
};
