import { EVIDENCE_UNSUPPORTED } from '../../../errors/reasons/operations';
import { SluiceError } from '../../../errors/sluice-error';
import { observe } from '../../../runtime/capabilities/availability';
import { identifier, sql } from '../../../sql/template';
import type { Context } from '../../child';
import { onPrimary, warnOnStandby } from '../../evidence/postgres-views';
import { ALL_STATISTICS, holds } from '../../evidence/probes';
import { read, warn } from '../../evidence/sources';
import { equals, subjectOf } from '../../evidence/subjects';
import { installation, STATEMENTS_TRACKED } from '../../query/slow-queries/postgres';
import type { Access, AccessArguments } from '../analyze-data-access-patterns';
import { notCounted } from './unsupported';

export async function postgresAccess(context: Context, args: AccessArguments): Promise<Access> {
  if (args.group_by === 'hour') throw notCounted(args);
  const subject = args.table === undefined ? undefined : await subjectOf(context, { ...args, table: args.table });
  warnOnStandby(context, 'writes, and the reads that it serves itself');
  if (args.group_by !== 'object') return byStatement(context, args, subject?.name);
  const statement = sql`
    SELECT schemaname || '.' || relname AS group, seq_scan + coalesce(idx_scan, 0) AS event_count, seq_scan AS sequential_scans,
      coalesce(idx_scan, 0) AS index_scans, seq_tup_read + coalesce(idx_tup_fetch, 0) AS scan_rows,
      ${onPrimary(sql`n_tup_ins`)} AS inserted_rows, ${onPrimary(sql`n_tup_upd`)} AS updated_rows,
      ${onPrimary(sql`n_tup_del`)} AS deleted_rows
    FROM pg_stat_user_tables WHERE ${subject ? sql`relid = ${subject.id}::oid` : equals(sql`schemaname`, args.schema)}
      AND has_any_column_privilege(relid, 'SELECT')`;
  const groups = await read(context, 'pg_stat_user_tables', statement, args);
  const since = sql`SELECT date_trunc('second', stats_reset) AS since FROM pg_stat_database WHERE datname = current_database()`;
  const [reset] = await read(context, 'pg_stat_database', since, args);
  return { groups, event: 'a scan', counted_since: reset?.since ?? 'the creation of the database' };
}

async function byStatement(context: Context, args: AccessArguments, table: string | undefined): Promise<Access> {
  const { status, limitation, remedy } = await observe(STATEMENTS_TRACKED, context.database, 'working');
  if (status !== 'supported')
    throw new SluiceError(EVIDENCE_UNSUPPORTED, `Grouping by ${args.group_by} needs statements. ${limitation}`, { hint: remedy });
  if (!(await holds(context, ALL_STATISTICS))) warn(context, "Without pg_monitor, other roles' statements cannot be told apart.");
  if (table !== undefined) warn(context, 'Statements are matched to the table by its name in their text.');
  const { schema, renamed } = await installation(context.database);
  const time = sql`sum(${identifier(renamed ? 'total_exec_time' : 'total_time')})`;
  const group =
    args.group_by === 'user' ? sql`pg_get_userbyid(userid)::text` : sql`upper(substring(query FROM ${FIRST_WORD}::text))`;
  const named = table === undefined ? sql`` : sql`AND query ~* ${`\\m${table.replace(/[^\p{L}\p{N}_]/gu, '.')}\\M`}`;
  const statement = sql`
    SELECT coalesce(${group}, 'UNKNOWN') AS group, sum(calls)::bigint AS event_count,
      round(${time}::numeric, 1)::float8 AS query_time_ms,
      round((${time} / nullif(sum(calls), 0))::numeric, 2)::float8 AS average_query_time_ms, sum(rows)::bigint AS return_rows
    FROM ${identifier(schema ?? undefined, 'pg_stat_statements')} JOIN pg_database d ON d.oid = dbid
    WHERE d.datname = ${args.database ?? context.database.server.database!} ${named} GROUP BY 1`;
  return { groups: await read(context, 'pg_stat_statements', statement), event: 'a statement', counted_since: 'the last reset' };
}

const FIRST_WORD = String.raw`^(?:[\s(]|--[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*([A-Za-z]+)`;
