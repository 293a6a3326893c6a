import { databaseOf, inScope } from '../../../engines/mysql/tables';
import { sql, type Sql } from '../../../sql/template';
import type { Context } from '../../child';
import { conditionProbe, switchedOff } from '../../evidence/probes';
import { amount, ratio, type Row } from '../../evidence/records';
import { read, warn } from '../../evidence/sources';
import { equals, subjectOf } from '../../evidence/subjects';
import type { Access, AccessArguments } from '../analyze-data-access-patterns';
import { notCounted } from './unsupported';

export const USER_STATISTICS = [
  conditionProbe(
    'userstat_on',
    sql`SELECT @@userstat`,
    switchedOff('The server keeps no table statistics.'),
    () => 'SET GLOBAL userstat = ON;',
  ),
];

// The timers count picoseconds.
const STATEMENT_TOTALS = sql`SUM(count_star) AS event_count, SUM(sum_errors) AS error_count,
  ROUND(SUM(sum_timer_wait) / 1e9, 1) AS query_time_ms, SUM(sum_rows_examined) AS scan_rows, SUM(sum_rows_sent) AS return_rows`;

export async function mysqlAccess(context: Context, args: AccessArguments): Promise<Access> {
  const { reader, subject } = await scopeOf(context, args);
  const counted = (source: string, event: string, statement: Sql) =>
    totals(context, `performance_schema.${source}`, event, statement, 'the last restart');
  if (args.group_by === 'object') {
    return counted(
      'table_io_waits_summary_by_table',
      'a row read or written',
      sql`
      SELECT CONCAT(table_schema, '.', table_name) AS name, count_star AS event_count,
        ROUND(sum_timer_wait / 1e9, 1) AS io_time_ms,
        count_fetch AS scan_rows, count_insert AS inserted_rows, count_update AS updated_rows, count_delete AS deleted_rows
      FROM (SELECT t.*, object_schema AS table_schema, object_name AS table_name
        FROM performance_schema.table_io_waits_summary_by_table t) t
      WHERE ${inScope(reader, subject)}`,
    );
  }
  if (args.group_by === 'operation') {
    if (subject) warn(context, 'Statements are matched to the table by its name in their text.');
    const named = subject ? sql`AND INSTR(digest_text, ${`\`${subject.name}\``}) > 0` : sql``;
    return counted(
      'events_statements_summary_by_digest',
      'a statement',
      sql`
      SELECT SUBSTRING_INDEX(TRIM(LEADING '( ' FROM digest_text), ' ', 1) AS name, ${STATEMENT_TOTALS}
      FROM performance_schema.events_statements_summary_by_digest
      WHERE digest_text IS NOT NULL AND ${equals(sql`schema_name`, databaseOf(reader))} ${named} GROUP BY 1`,
    );
  }
  return counted(
    'events_statements_summary_by_user_by_event_name',
    'a statement',
    sql`
    SELECT user AS name, ${STATEMENT_TOTALS} FROM performance_schema.events_statements_summary_by_user_by_event_name
    WHERE user IS NOT NULL GROUP BY 1`,
  );
}

export async function mariadbAccess(context: Context, args: AccessArguments): Promise<Access> {
  const { reader, subject } = await scopeOf(context, args);
  const counted = (source: string, event: string, statement: Sql) =>
    totals(context, `information_schema.${source}`, event, statement, 'userstat was turned on');
  if (args.group_by === 'object') {
    return counted(
      'table_statistics',
      'a row read or written',
      sql`
      SELECT CONCAT(table_schema, '.', table_name) AS name, rows_read + rows_changed AS event_count, rows_read AS scan_rows,
        rows_changed AS changed_rows FROM information_schema.table_statistics WHERE ${inScope(reader, subject)}`,
    );
  }
  if (args.group_by === 'user') {
    return counted(
      'user_statistics',
      'a statement',
      sql`
      SELECT user AS name, select_commands + update_commands + other_commands AS event_count,
        ROUND(busy_time * 1000, 1) AS query_time_ms,
        rows_read AS scan_rows, rows_sent AS return_rows FROM information_schema.user_statistics`,
    );
  }
  if (subject) throw notCounted(args);
  return counted(
    'user_statistics',
    'a statement',
    sql`
    SELECT 'SELECT' AS name, SUM(select_commands) AS event_count FROM information_schema.user_statistics
    UNION ALL SELECT 'WRITE', SUM(update_commands) FROM information_schema.user_statistics
    UNION ALL SELECT 'OTHER', SUM(other_commands) FROM information_schema.user_statistics`,
  );
}

async function scopeOf(context: Context, args: AccessArguments) {
  if (args.group_by === 'hour' || (args.group_by === 'user' && args.table !== undefined)) throw notCounted(args);
  if (args.group_by === 'user' && args.database !== undefined) warn(context, "A user's counters cover every database.");
  const subject = args.table === undefined ? undefined : await subjectOf(context, { ...args, table: args.table });
  return { reader: context.database.reader(args), subject };
}

async function totals(context: Context, source: string, event: string, statement: Sql, counted_since: string): Promise<Access> {
  const groups = (await read(context, source, statement)).map(({ name, ...counts }: Row) => ({
    group: name,
    ...Object.fromEntries(Object.entries(counts).map(([key, count]) => [key, amount(count)])),
    ...('error_count' in counts && { error_rate: ratio(counts.error_count, counts.event_count) }),
    ...('query_time_ms' in counts && { average_query_time_ms: ratio(counts.query_time_ms, counts.event_count) }),
  }));
  return { groups, event, counted_since };
}
