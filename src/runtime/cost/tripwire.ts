import { FIRST_USER } from '../../engines/postgres/user-objects';
import type { Server } from '../../engines/session';
import { SluiceError } from '../../errors/sluice-error';
import { nameOf, partsOf, type Expression, type Query, type Select, type Source } from '../../sql/outline/outline';
import { joined, sql, type Sql } from '../../sql/template';
import { NAMED_RELATION, namesAsRows } from '../masking/postgres-definitions';

/** What a function in FROM is taken to multiply by, as a number of tables. */
const GENERATORS = /^(generate_series|numbers)$/;
const TRIPPED = 'sluice:estimate first';
const MYSQL_TOO_BIG_SELECT = '1104';

export interface Reach {
  readonly tables: (readonly string[])[];
  /** While no table has more rows than this, no plan for the query reads more than the limit. */
  readonly safeRows: number;
}

export function reachOf(query: Query, limit: number): Reach {
  const tables = partsOf(query)
    .filter((part) => 'table' in part)
    .map(({ table }) => table);
  return { tables, safeRows: Math.floor((limit / Math.max(1, tables.length)) ** (1 / Math.max(1, degreeOf(query, new Map())))) };
}

/** How many tables' sizes a query can multiply together. Tables joined on equal columns only add up. */
function degreeOf(query: Query, outer: ReadonlyMap<string, number>): number {
  const ctes = query.ctes.length > 0 ? new Map(outer) : outer;
  for (const cte of query.ctes) (ctes as Map<string, number>).set(cte.name, degreeOf(cte.query, ctes));
  return query.branches.reduce(
    (most, branch) => Math.max(most, 'items' in branch ? selectDegree(branch, ctes) : degreeOf(branch, ctes)),
    0,
  );
}

function selectDegree({ sources, links, items, conditions }: Select, ctes: ReadonlyMap<string, number>): number {
  const ofExpression = (expression: Expression): number => {
    if ('query' in expression) return degreeOf(expression.query, ctes);
    if (!('args' in expression)) return 0;
    return GENERATORS.test(expression.call)
      ? Infinity
      : expression.args.reduce((most, arg) => Math.max(most, ofExpression(arg)), 0);
  };
  const ofSource = (source: Source) =>
    'table' in source ? (ctes.get(source.table.join('.')) ?? 1) : ofExpression('query' in source ? source : source.call);
  const groups = new Set(sources.map((source) => ({ names: [nameOf(source)], degree: ofSource(source) })));
  const groupOf = new Map([...groups].reverse().map((group) => [group.names[0], group]));
  for (const pair of links) {
    const [one, other] = pair.map((name) => groupOf.get(name));
    if (!one || !other || one === other) continue;
    const [larger, smaller] = one.names.length < other.names.length ? [other, one] : [one, other];
    for (const name of smaller.names) {
      larger.names.push(name);
      groupOf.set(name, larger);
    }
    larger.degree = Math.max(one.degree, other.degree);
    groups.delete(smaller);
  }
  const perRow = ofExpression({ call: '', args: [...items.map((item) => item.value), ...conditions] });
  return [...groups].reduce((sum, group) => sum + group.degree, perRow);
}

/** The planner's own reckoning: the density at the last ANALYZE over the pages that there are now. */
export function rowsOfRelation({ engine }: Server): Sql {
  // On Cloudberry a table's size has to be fetched from every segment.
  if (engine === 'cloudberry') return sql`CASE WHEN c.reltuples > 0 THEN c.reltuples END`;
  return sql`pg_catalog.pg_relation_size(c.oid) * CASE WHEN c.relpages > 0 AND c.reltuples > 0
    THEN c.reltuples::float8 / c.relpages / pg_catalog.current_setting('block_size')::int ELSE 1 / (24 + 8.0 * c.relnatts) END`;
}

/** Fails, so that PostgreSQL skips the rest of the batch, unless every name is a plain table of few enough rows. */
export function postgresTripwire({ tables, safeRows }: Reach, server: Server): Sql {
  return sql`
    SELECT CAST('sluice:estimate first' || w.n AS integer) FROM ${namesAsRows(tables)} CROSS JOIN LATERAL (
      SELECT 1 FROM ${NAMED_RELATION} AND CASE WHEN c.relkind NOT IN ('r', 'm') THEN c.oid >= ${FIRST_USER}
        ELSE c.relhassubclass OR (${rowsOfRelation(server)} <= ${safeRows}::float8) IS NOT TRUE END OFFSET 0) large`;
}

export const ONLY_IF_SMALL = { variable: '@sluice_small', otherwise: TRIPPED } as const;

/** Sets the variable of `ONLY_IF_SMALL`: whether every name is a table of few enough rows. */
export function mysqlTripwire({ tables, safeRows }: Reach, { engine, version = '' }: Server): Sql[] {
  const sizes = [...new Map(tables.map((name) => [name.join('\0'), name])).values()].map(
    (name) => sql`SELECT IF(table_type = 'VIEW', 1e18, table_rows) AS size FROM information_schema.tables
      WHERE table_schema = ${name.at(-2) ?? sql`DATABASE()`} AND table_name = ${name.at(-1)!}`,
  );
  // An assignment within a SELECT would make MySQL measure every table on the server before it filters.
  const measure = sql`SET @sluice_small = (SELECT COALESCE(MAX(size), 0) <= ${safeRows}
    FROM (${joined(sizes, sql` UNION ALL `)}) sizes)`;
  if (engine !== 'mysql' || parseInt(version) < 8) return [measure];
  // By default these sizes may be a day old.
  return [sql`SET information_schema_stats_expiry = 0`, measure, sql`SET information_schema_stats_expiry = DEFAULT`];
}

export function isTripped(error: unknown): boolean {
  if (!(error instanceof SluiceError)) return false;
  return error.details.server_code === MYSQL_TOO_BIG_SELECT || error.message.includes(TRIPPED);
}
