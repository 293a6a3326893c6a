import { SENSITIVE, STATEMENT, STORED, type Origin, type Shape } from './origin';

/** The servers' own columns that hold other sessions' statements, with the values written into them. */
const COLUMNS = new RegExp(
  `(^|\\.)(${[
    String.raw`(pg|gp|citus\w*)_stat_(activity|statements)\.query`,
    String.raw`pg_catalog\.(pg_prepared_statements|pg_cursors)\.statement`,
    String.raw`citus_lock_waits\.\w*statement\w*`,
    String.raw`gp_toolkit\.\w*gp_log_\w+\.log(query|debug)`,
    String.raw`cron\.job(_run_details)?\.command`,
    String.raw`(information|performance)_schema\.processlist\.info(_binary)?`,
    String.raw`information_schema\.(innodb_trx\.trx_query|query_cache_info\.statement_text|optimizer_trace\.query)`,
    String.raw`information_schema\.active_queries\.sql`,
    String.raw`performance_schema\.(threads\.processlist_info|\w+\.(sql_text|query_sample_text))`,
    String.raw`mysql\.(general_log\.argument|slow_log\.sql_text)`,
    String.raw`sys\.[\w$]+\.((current|last)_statement|(waiting|blocking)_query)`,
    String.raw`(__internal_schema\.audit_log|doris_audit_db__\.\w+)\.stmt`,
  ].join('|')})$`,
  'i',
);

export const isStatementColumn = (path: readonly string[]) => COLUMNS.test(path.join('.'));

interface RowFunction {
  /** The columns that hold a statement, and those that quote values in some other form. */
  readonly statements: readonly string[];
  readonly quoting?: readonly string[];
  /** Where the statement stands, in one version or another. Absent if that is not known. */
  readonly places?: readonly number[];
}

const ROW_FUNCTIONS = new Map<string, RowFunction>([
  ['pg_stat_get_activity', { statements: ['query'], places: [5] }],
  ['pg_stat_statements', { statements: ['query'], places: [3, 4] }],
  ['pg_prepared_statement', { statements: ['statement'], places: [1] }],
  ['pg_cursor', { statements: ['statement'], places: [1] }],
  ['pg_stat_monitor_internal', { statements: ['query', 'top_query'], quoting: ['query_plan', 'comments', 'message'] }],
  ['pg_show_plans', { statements: [], quoting: ['plan'] }],
  ['pg_store_plans', { statements: [], quoting: ['plan'] }],
  ['pg_qualstats', { statements: [], quoting: ['constvalue'] }],
  ['active_queries', { statements: ['sql'] }],
  ['jobs', { statements: ['executesql'], quoting: ['errormsg'] }],
  ['tasks', { statements: [], quoting: ['errormsg'] }],
]);

/** The value of a function that gives other sessions' statements, alone or in a row. Nothing for any other function. */
export function statementValue(name: string): Origin | undefined {
  if (name === 'pg_stat_get_backend_activity' || name === 'pg_qualstats_example_query') return STATEMENT;
  return name.startsWith('pg_') && ROW_FUNCTIONS.has(name) ? SENSITIVE : undefined;
}

/**
 * The columns of such a function in FROM, under `aliases` if there are any. In a view's text the server has written them out
 * by their own names.
 */
export function statementRows(name: string, aliases: readonly string[], inView: boolean): Shape | undefined {
  const found = ROW_FUNCTIONS.get(name);
  if (!found) return undefined;
  const { statements, quoting = [], places } = found;
  const own = [
    ...statements.map((name) => ({ name, origin: STATEMENT })),
    ...quoting.map((name) => ({ name, origin: SENSITIVE })),
  ];
  if (aliases.length === 0 || (inView && own.some(({ name }) => aliases.includes(name))))
    return { columns: own, rest: STORED, exact: false };
  if (!places) return { columns: [], rest: SENSITIVE, exact: false };
  const moved = places.flatMap((place) => (place < aliases.length ? { name: aliases[place]!, origin: STATEMENT } : []));
  return { columns: [...own, ...moved], rest: STORED, exact: false };
}
