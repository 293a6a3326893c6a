import { isMysqlBefore } from '../../../engines/mysql/versions';
import { toRecords, type RowSet } from '../../../engines/rows';
import { TIMEOUT } from '../../../errors/reasons/calls';
import { SluiceError } from '../../../errors/sluice-error';
import type { Subject } from '../../../plan/findings/finding';
import type { Plan } from '../../../plan/model';
import type { Database, QueryRequest } from '../../../runtime/database';
import { explained } from '../../../sql/explain';
import { sql } from '../../../sql/template';
import { planText, textOfRows } from './plan-text';
import type { PlanSource } from './sources';

const COUNTERS = sql`SHOW SESSION STATUS WHERE Variable_name IN ('Sort_merge_passes', 'Created_tmp_files',
  'Created_tmp_disk_tables', 'Max_execution_time_exceeded')`;
const load = sql`SHOW GLOBAL STATUS WHERE Variable_name IN ('Threads_running', 'Innodb_row_lock_current_waits')`;

export const mysqlPlans: PlanSource = {
  engines: ['mysql'],
  needs: { profile: { versions: ['>=8.0.18'] } },
  async explain(request, level, { database }) {
    // Until then, some queries have no tree.
    const tree = level !== 'verbose' && !isMysqlBefore(database.server, '8.0.20');
    return {
      text: await planText(database, request, tree ? 'EXPLAIN FORMAT=TREE' : 'EXPLAIN FORMAT=JSON'),
      complete: (plan, factsOf) => countPartitions(plan, factsOf, database, request),
    };
  },
  async profile(request, { database }) {
    const prefix = isMysqlBefore(database.server, '8.0.21') ? 'EXPLAIN ANALYZE' : 'EXPLAIN ANALYZE FORMAT=TREE';
    const [before, result, after] = await database.between(COUNTERS, request, (query) => explained(query, prefix), COUNTERS);
    const growthOf = (name: string) => counter(after, name) - counter(before, name);
    // When its time runs out, EXPLAIN ANALYZE prints the figures so far as if they were final.
    if (growthOf('Max_execution_time_exceeded') > 0) {
      throw new SluiceError(TIMEOUT, 'The time limit ended the statement.', { hint: 'Use explain_query, or raise timeout_ms.' });
    }
    return {
      text: textOfRows(result),
      async complete(plan, factsOf) {
        markSpills(plan, growthOf);
        await countPartitions(plan, factsOf, database, request);
      },
    };
  },
  load,
};

export const mariadbPlans: PlanSource = {
  engines: ['mariadb'],
  explain: async (request, _level, { database }) => ({ text: await planText(database, request, 'EXPLAIN FORMAT=JSON') }),
  profile: async (request, { database }) => ({ text: await planText(database, request, 'ANALYZE FORMAT=JSON') }),
  load,
};

const counter = ({ rows }: RowSet, name: string) => Number(rows.find(([key]) => key === name)?.[1] ?? 0);

/** MySQL's plan says nothing of spills. The session's counters do, though not where, so the slowest candidate is marked. */
function markSpills({ nodes }: Plan, growthOf: (counter: string) => number): void {
  const mark = (operator: RegExp, batches?: number) => {
    const [slowest] = nodes.filter((node) => operator.test(node.operator)).sort((a, b) => b.share - a.share);
    if (slowest) slowest.spill = { batches };
  };
  const passes = growthOf('Sort_merge_passes');
  if (passes > 0) mark(/^Sort/, passes);
  else if (growthOf('Created_tmp_files') > 0) mark(/hash \w*join/i);
  if (growthOf('Created_tmp_disk_tables') > 0) mark(/temporary table|materialize/i);
}

/** Only the tabular plan names the partitions that are read. */
async function countPartitions({ nodes }: Plan, factsOf: Subject['factsOf'], database: Database, request: QueryRequest) {
  const scans = nodes.filter(
    ({ relation, role, partitions }) => role === 'scan' && !partitions && factsOf(relation!)?.partitionCount,
  );
  if (scans.length === 0) return;
  const table = await database.derived(request, (query) => explained(query, 'EXPLAIN FORMAT=TRADITIONAL'));
  const rows = toRecords<{ table: string; partitions: string | null }>(table);
  for (const scan of scans) {
    const [row, another] = rows.filter(({ table }) => table === (scan.relation!.alias ?? scan.relation!.name));
    if (row?.partitions && !another) scan.partitions = { read: row.partitions.split(',').length };
  }
}
