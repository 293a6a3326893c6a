import { RELATIONS, ROW_ESTIMATE, USER_SCHEMA } from '../../../engines/postgres/relations';
import { findTable } from '../../../runtime/schema/find-table';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { pick, type Row } from '../../evidence/records';
import { consult, optional, read, warn } from '../../evidence/sources';
import type { ViewArguments, ViewStatus } from '../get-materialized-view-status';
import { EMPTY, STALE } from './rules';

/** In the planner's units: about a second of work for one view, and a few seconds for a call. */
const COST_A_VIEW = 200_000;
const COST_A_CALL = 1_000_000;
const COMPARISON_TIMEOUT_MS = 5000;

// A row policy would show this account other rows than it showed the view's owner.
const FILTERED = sql`EXISTS (
  WITH RECURSIVE base(id) AS (
    SELECT c.oid UNION SELECT d.refobjid FROM base JOIN pg_rewrite r ON r.ev_class = base.id
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
  ) SELECT 1 FROM base WHERE row_security_active(id))`;

/** PostgreSQL records no refresh, so a view is stale when running its definition now gives other rows. */
export async function postgresViews(context: Context, args: ViewArguments): Promise<ViewStatus[]> {
  const one = args.view === undefined ? undefined : await findTable(context.database.reader(args), args.view);
  const inSchema = args.schema === undefined ? USER_SCHEMA : sql`n.nspname = ${args.schema}`;
  const statement = sql`
    SELECT current_database() AS database, n.nspname AS schema, c.relname AS view, format('%I.%I', n.nspname, c.relname) AS name,
      c.relispopulated AS populated, ${ROW_ESTIMATE} AS estimated_rows, pg_total_relation_size(c.oid) AS size_bytes,
      EXISTS (SELECT 1 FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL
        AND indexprs IS NULL)
        AS refreshes_concurrently,
      rtrim(pg_get_viewdef(c.oid), ';') AS definition, ${FILTERED} AS filtered
    FROM ${RELATIONS} WHERE c.relkind = 'm' AND ${one ? sql`c.oid = ${one.id}::oid` : inSchema}
      AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    ORDER BY pg_relation_size(c.oid), 4`;
  if (args.include_refresh_history) warn(context, 'PostgreSQL keeps no history of refreshes.');

  const budget = { left: COST_A_CALL };
  const views: ViewStatus[] = [];
  for (const row of await read(context, 'pg_class', statement, args)) {
    const differing = row.populated && !row.filtered ? await optional(context, compare(context, args, row, budget)) : undefined;
    if (row.filtered) warn(context, `A row policy hides some of what ${row.name} reads, so it was not compared.`);
    const refresh = `REFRESH MATERIALIZED VIEW ${row.populated && row.refreshes_concurrently ? 'CONCURRENTLY ' : ''}${row.name};`;
    views.push({
      kind: 'asynchronous',
      ...pick(row, 'database schema view'),
      state: !row.populated ? 'unpopulated' : differing === undefined ? 'populated' : differing > 0 ? 'stale' : 'fresh',
      sync_with_base_tables: !row.populated ? false : differing === undefined ? null : differing === 0,
      ...pick(row, 'estimated_rows size_bytes refreshes_concurrently'),
      findings: [
        ...EMPTY(!row.populated, row.name, {}, refresh),
        ...STALE(differing, row.name, { differing_rows: differing }, refresh),
      ],
    });
  }
  return views;
}

/** The definition is someone else's SQL, so it takes the guarded path of a caller's query. */
function compare(context: Context, { database }: ViewArguments, { name, definition }: Row, budget: { left: number }) {
  const text = `SELECT count(*) FROM (
    SELECT 1 FROM (SELECT ROW(v.*)::text AS line, 1 AS side FROM ${name} v
      UNION ALL SELECT ROW(d.*)::text, -1 FROM (${definition}) d) lines GROUP BY line HAVING sum(side) <> 0) differences`;
  const timeout_ms = Math.min(COMPARISON_TIMEOUT_MS, context.database.connection.settings.limits.maxTimeoutMs);
  const firstCell = async (sql: string) => (await context.database.query({ sql, database, timeout_ms })).rows[0]![0];
  return consult(context, `the definition of ${name}`, async () => {
    const cost = Number(/\.\.([\d.]+) rows/.exec(String(await firstCell(`EXPLAIN ${text}`)))?.[1]);
    if (cost <= Math.min(COST_A_VIEW, budget.left)) {
      budget.left -= cost;
      return Number(await firstCell(text));
    }
    warn(
      context,
      'Views in the state "populated" cost too much to compare; monitor_data_freshness can read a time column of theirs.',
    );
    return undefined;
  });
}
