import type { Scope, TableDetail } from '../../engines/catalog';
import { isMysqlBefore } from '../../engines/mysql/versions';
import { toRecords } from '../../engines/rows';
import { POSTGRES_FAMILY, type Server } from '../../engines/session';
import { WHOLE } from '../../engines/wire/exchange';
import { CANCELLED, TIMEOUT } from '../../errors/reasons/calls';
import { hasReason } from '../../errors/sluice-error';
import type { Plan, PlanNode } from '../../plan/model';
import { dropUnchosenSubplans } from '../../plan/postgres/alternatives';
import { readPlan } from '../../plan/read';
import { explained } from '../../sql/explain';
import type { CheckedStatement } from '../../sql/statement';
import { sql } from '../../sql/template';
import type { Database } from '../database';
import { NAMED_RELATION, namesAsRows } from '../masking/postgres-definitions';
import { describeTable } from '../schema/find-table';
import { temperGuesses } from './guesses';
import { markSelects } from './mariadb-selects';
import { Probes } from './probes';
import { countRecursions } from './recursion';
import { rowsRead, type Reading } from './rows-read';
import { singleRowQueries } from './single-rows';
import { rowsOfRelation } from './tripwire';

/** Planning can take as long as running, so it has the caller's time limit. */
type TimedScope = Scope & { readonly timeout_ms?: number };

export interface Estimate extends Reading {
  plan: Plan;
}

/** PostgreSQL charges at least this for each row that a scan reads, among at most this many workers. */
const [COST_A_ROW, MOST_WORKERS] = [0.01, 8];

function explainPrefix(server: Server) {
  const { engine } = server;
  if (POSTGRES_FAMILY.includes(engine)) return 'EXPLAIN (VERBOSE)';
  // MySQL's early trees give no rows for a scan under a sort, nor for a limit.
  return engine === 'doris'
    ? 'EXPLAIN'
    : engine === 'mysql' && !isMysqlBefore(server, '8.0.28')
      ? 'EXPLAIN FORMAT=TREE'
      : 'EXPLAIN FORMAT=JSON';
}

/** What the server's plan for a query would read. It is exact only where it passes `limit`. */
export async function estimate(
  database: Database,
  scope: TimedScope,
  query: CheckedStatement,
  wanted: number,
  limit: number,
): Promise<Estimate> {
  for (const part of database.server.engine === 'mysql' ? singleRowQueries(query) : []) {
    try {
      const found = await planned(database, scope, database.check({ ...scope, ...part }), Infinity, limit);
      if (found.rows > limit) return found;
    } catch (error) {
      // One that uses a column from around it cannot be planned alone, and does not run early either.
      if (hasReason(error, CANCELLED, TIMEOUT)) throw error;
    }
  }
  return planned(database, scope, query, wanted, limit);
}

async function planned(
  database: Database,
  scope: TimedScope,
  query: CheckedStatement,
  wanted: number,
  limit: number,
): Promise<Estimate> {
  const { server } = database;
  const explain = async (prefix: `EXPLAIN${string}`) =>
    (await database.runInScope(scope, scope.timeout_ms, () => [{ statement: explained(query, prefix), limits: WHOLE }]))[0]!;
  const plan = await readPlan((await explain(explainPrefix(server))).rows.map(([text]) => text).join('\n'), query.text);
  if (limitsToNothing(query)) return { rows: 0, heaviest: undefined, crosses: false, plan };
  countRecursions(plan);
  dropUnchosenSubplans(plan);
  const probes = server.engine === 'postgres' ? new Probes(database, scope, plan) : undefined;
  await probes?.measureSeries();
  const given = plan.format.startsWith('json') ? markSelects(plan, query, wanted) : wanted;
  // MySQL's tree gives no figure for a bare count(*), which reads a whole index.
  const counts = plan.nodes.filter(({ operator }) => operator.startsWith('Count rows'));
  const tables =
    counts.length > 0 ? toRecords<{ id: number; table: string; rows: number }>(await explain('EXPLAIN FORMAT=TRADITIONAL')) : [];
  for (const node of counts) {
    const { id } = tables.find(({ table }) => table === (node.relation?.alias ?? node.relation?.name)) ?? {};
    const counted = tables.filter((row) => row.id === id).reduce((product, { rows }) => product * rows, 1);
    Object.assign(node, { estimatedRows: 1, estimatedRowsRead: counted });
  }
  if (POSTGRES_FAMILY.includes(server.engine)) {
    const atMost = rowsRead(plan, given, ({ cost = Infinity }) => (cost / COST_A_ROW) * MOST_WORKERS);
    if (atMost.rows <= limit && server.engine === 'postgres') return { ...atMost, plan };
  }
  const scans = new Set<PlanNode>();
  rowsRead(plan, given, (scan) => void scans.add(scan));
  const sizes = await sizesOf(
    database,
    scope,
    [...scans].filter(({ condition }) => condition === undefined || server.engine === 'doris'),
  );
  await probes?.countIndexMatches([...scans]);
  const read = () => ({ ...rowsRead(plan, given, (scan) => sizes.get(scan)), plan });
  const guessed = read();
  if (guessed.rows <= limit || server.engine === 'doris') return guessed;
  await probes?.replaceGuesses();
  temperGuesses(plan);
  return read();
}

/** PostgreSQL plans LIMIT 0 as one row, and then runs nothing. */
function limitsToNothing({ syntax }: CheckedStatement): boolean {
  const count = syntax && 'tree' in syntax && 'SelectStmt' in syntax.tree ? syntax.tree.SelectStmt.limitCount : undefined;
  return count !== undefined && 'A_Const' in count && count.A_Const.ival !== undefined && !count.A_Const.ival.ival;
}

async function sizesOf(database: Database, scope: Scope, scans: readonly PlanNode[]): Promise<Map<PlanNode, number | undefined>> {
  if (scans.length === 0) return new Map();
  if (database.server.engine === 'doris') {
    const sizes = scans.map(async (scan) => {
      const { read = 1, total = read } = scan.partitions ?? {};
      return [scan, (((await tableOf(database, scope, scan))?.rowCount ?? 0) * read) / Math.max(1, total)] as const;
    });
    return new Map(await Promise.all(sizes));
  }
  const names = scans.map(({ relation }) => [relation?.schema, relation?.name].filter((part) => part !== undefined));
  const rows = await database.reader(scope).select<{ n: number; size: number }>(sql`
    SELECT w.n, (SELECT (${rowsOfRelation(database.server)})::float8 FROM ${NAMED_RELATION}) AS size FROM ${namesAsRows(names)}`);
  return new Map(rows.map(({ n, size }) => [scans[n - 1]!, size]));
}

/** The table that a scan reads. For a partition on PostgreSQL it is the parent, which has the key to filter on. */
export async function tableOf(database: Database, scope: Scope, { relation }: PlanNode): Promise<TableDetail | undefined> {
  if (!relation) return undefined;
  const reader = database.reader(scope);
  const { dialect, engine } = database.server;
  let name = [relation.schema, relation.name].flatMap((part) => (part === undefined ? [] : dialect.displayName(part))).join('.');
  try {
    if (POSTGRES_FAMILY.includes(engine)) {
      const [root] = await reader
        .select<{ name: string }>(
          sql`SELECT coalesce(pg_catalog.pg_partition_root(${name}::regclass), ${name}::regclass)::text AS name`,
        )
        .catch(() => []);
      name = root?.name ?? name;
    }
    return await describeTable(reader, name);
  } catch {
    return undefined;
  }
}
