import { identifier, joined, sql } from '../../../sql/template';
import type { Context } from '../../child';
import { AUDIT_LOG, AUDIT_SOURCE, auditColumns, principalOf, SUCCEEDED, within } from '../../evidence/doris-audit';
import { amount, ratio, sum, type Row } from '../../evidence/records';
import { read, warn } from '../../evidence/sources';
import type { Access, AccessArguments } from '../analyze-data-access-patterns';
import { concerns, describeStatement, isWanted, narrowing } from '../audit/doris';

const MOST_SHAPES = 20_000;
const SUMS = ['query_time', 'scan_bytes', 'scan_rows', 'return_rows'];
/** Statements that differ only in their values name the same tables, so the server counts them as one. */
const SHAPE = sql`REGEXP_REPLACE(stmt, ${String.raw`'[^']*'|\b[0-9]+\b`}, '?')`;

export async function dorisAccess(
  context: Context,
  { group_by, window_days = 7, database, table }: AccessArguments,
): Promise<Access> {
  const columns = await auditColumns(context);
  const filter = { window_minutes: window_days * 1440, database, table };
  const needsText =
    group_by === 'object' || group_by === 'operation' || (database ?? table ?? context.database.confinement) !== undefined;
  const key = { user: identifier('user'), hour: sql`DATE_FORMAT(${identifier('time')}, '%Y-%m-%d %H:00:00')` }[
    group_by as string
  ];
  const places = needsText ? ['catalog', 'db', 'stmt_type'].flatMap((name) => (columns.has(name) ? identifier(name) : [])) : [];
  const recorded = needsText && columns.has('queried_tables_and_views');
  const fields = [
    ...(key ? [sql`${key} AS group_key`] : []),
    ...places,
    ...(needsText ? [sql`MIN(stmt) AS sample_text`] : []),
    ...(recorded ? [sql`MAX(CAST(queried_tables_and_views AS CHAR)) AS recorded`] : []),
    sql`COUNT(*) AS event_count, SUM(CASE WHEN ${SUCCEEDED} THEN 0 ELSE 1 END) AS error_count`,
    ...SUMS.flatMap((name) => (columns.has(name) ? sql`SUM(${identifier(name)}) AS ${identifier(name)}` : [])),
  ];
  const statement = sql`SELECT ${joined(fields)} FROM ${AUDIT_LOG} WHERE ${narrowing(filter, columns)}
    GROUP BY ${joined([...(key ? [key] : []), ...places, ...(needsText ? [SHAPE] : [])])} ORDER BY event_count DESC
      LIMIT ${MOST_SHAPES}`;
  const rows = await read(context, AUDIT_SOURCE, statement);
  if (rows.length === MOST_SHAPES) warn(context, `Only the ${MOST_SHAPES} most frequent forms of statement are counted.`);
  const [all] = await read(
    context,
    AUDIT_SOURCE,
    sql`SELECT COUNT(*) AS event_count FROM ${AUDIT_LOG} WHERE ${within(filter.window_minutes)}`,
  );

  const matched = rows.flatMap((row) => {
    const { operation, objects } = describeStatement(context, {
      ...row,
      stmt: row.sample_text,
      queried_tables_and_views: row.recorded,
    });
    const names = {
      object: objects.filter((id) => isWanted(id, filter)),
      operation: [operation],
      user: [principalOf(row.group_key)],
      hour: [String(row.group_key)],
    };
    return concerns(context, row, objects, filter) ? [{ row, names: names[group_by] }] : [];
  });
  const shares = matched.flatMap(({ row, names }) => names.map((name): Row => ({ ...row, name })));
  const groups = [...Map.groupBy(shares, (row) => String(row.name))].map(([group, parts]) => {
    const total = (name: string) => sum(parts.map((row) => row[name]));
    return {
      group,
      event_count: total('event_count'),
      error_count: total('error_count'),
      error_rate: ratio(total('error_count'), total('event_count')),
      query_time_ms: total('query_time'),
      average_query_time_ms: ratio(total('query_time'), total('event_count')),
      ...Object.fromEntries(SUMS.slice(1).map((name) => [name, total(name)])),
    };
  });
  const matched_event_count = sum(matched.map(({ row }) => row.event_count));
  return { groups, window_days, matched_event_count, source_event_count: amount(all?.event_count) };
}
