import { POSTGRES_FAMILY } from '../../../engines/session';
import { probeTimeout, type Probe } from '../../../runtime/capabilities/probe';
import type { Database } from '../../../runtime/database';
import { identifier, sql } from '../../../sql/template';
import { rowsWanted } from '../../evidence/live-page';
import { ALL_STATISTICS, switchedOff } from '../../evidence/probes';
import { counterPage, type SlowQuery, type SlowQueryVariant } from './shape';

interface Installation {
  schema: string | null;
  /** Null unless the library was loaded at start-up. */
  track: string | null;
  /** Version 1.8 of the extension renamed the time columns, and 1.9 began to say when it was reset. */
  renamed: boolean;
  dated: boolean;
}

export async function installation(database: Database): Promise<Installation> {
  const [row] = await database.reader({}, probeTimeout(database)).select<Installation>(sql`
    SELECT n.nspname AS schema, (SELECT setting FROM pg_catalog.pg_settings WHERE name = 'pg_stat_statements.track') AS track,
      string_to_array(e.extversion, '.')::int[] >= '{1,8}' AS renamed,
      string_to_array(e.extversion, '.')::int[] >= '{1,9}' AS dated
    FROM (SELECT 1) one LEFT JOIN pg_catalog.pg_extension e ON e.extname = 'pg_stat_statements'
      LEFT JOIN pg_catalog.pg_namespace n ON n.oid = e.extnamespace`);
  return row!;
}

export const STATEMENTS_TRACKED: Probe = {
  id: 'pg_stat_statements_readable',
  async run(database) {
    const { schema, track } = await installation(database);
    const create = schema ? '' : ' CREATE EXTENSION pg_stat_statements;';
    if (track === null) {
      const remedy = `Add pg_stat_statements to shared_preload_libraries and restart the server.${create && ` Then:${create}`}`;
      return {
        status: 'misconfigured',
        reason_code: 'EXTENSION_NOT_LOADED',
        limitation: 'pg_stat_statements is not loaded.',
        remedy,
      };
    }
    if (!schema) {
      const limitation = 'pg_stat_statements is not created in this database.';
      return { status: 'misconfigured', reason_code: 'EXTENSION_NOT_INSTALLED', limitation, remedy: create.trim() };
    }
    const remedy = "ALTER SYSTEM SET pg_stat_statements.track = 'top'; SELECT pg_reload_conf();";
    return track === 'none' ? { ...switchedOff('pg_stat_statements.track is none.'), remedy } : undefined;
  },
};

export const postgresSlowQueries: SlowQueryVariant = {
  name: 'pg_stat_statements',
  engines: POSTGRES_FAMILY,
  probes: [STATEMENTS_TRACKED, ALL_STATISTICS],
  callableWhenDegraded: true,
  async run(args, context) {
    const { schema, renamed, dated } = await installation(context.database);
    const view = (name: string) => identifier(schema ?? undefined, name);
    const time = (kind: string) => identifier('s', `${kind}_${renamed ? 'exec_' : ''}time`);
    const [rows, [reset]] = await context.database.reader().selectAll<[SlowQuery, { since: string | null }]>(
      sql`SELECT round(${time('max')}::numeric, 2)::float8 AS duration_ms, round(${time('mean')}::numeric, 2)::float8 AS mean_ms,
          round(${time('total')}::numeric, 2)::float8 AS total_ms, s.calls, s.rows AS return_rows, r.rolname AS user,
          d.datname AS database, s.queryid::text AS statement_fingerprint, left(s.query, 20000) AS sql
        FROM ${view('pg_stat_statements')} s
          JOIN pg_catalog.pg_database d ON d.oid = s.dbid LEFT JOIN pg_catalog.pg_roles r ON r.oid = s.userid
        WHERE s.queryid IS NOT NULL AND s.query IS NOT NULL AND s.calls > 0 AND ${time('max')} >= ${args.min_duration_ms}
          AND d.datname = coalesce(${args.database ?? null}, current_database())
          ${args.user === undefined ? sql`` : sql`AND r.rolname = ${args.user}`}
        ORDER BY ${time(args.order_by === 'total' ? 'total' : 'max')} DESC, s.queryid LIMIT ${rowsWanted(args)}`,
      dated
        ? sql`SELECT date_trunc('second', stats_reset) AS since FROM ${view('pg_stat_statements_info')}`
        : sql`SELECT NULL AS since`,
    );
    const note =
      `Totals since ${reset?.since ?? 'the last reset'}, with no time window. ` +
      `duration_ms is the slowest run, at least ${args.min_duration_ms}.`;
    return counterPage(rows, note, args, context);
  },
};
