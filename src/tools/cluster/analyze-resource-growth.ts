import * as z from 'zod';
import { HISTORY_UNAVAILABLE } from '../../errors/reasons/operations';
import { identifier, sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { AUDIT_LOG, AUDIT_READABLE, AUDIT_SOURCE, within } from '../evidence/doris-audit';
import { defineOperation, ON_DORIS } from '../evidence/operation';
import { rightProbe, wanted } from '../evidence/probes';
import { amount, fields, ratio } from '../evidence/records';
import { evidenceOf, gather, read, warn } from '../evidence/sources';

const MOST_DAYS = 3650;
const resource = z.enum(['storage', 'query_volume', 'user_activity']);
const granularity = z.enum(['hour', 'day', 'week']);
const input = z.strictObject({
  resource: resource.optional(),
  window_days: z.int().min(1).optional().describe('Default 30'),
  granularity: granularity.optional(),
});

const PARTITIONS_READABLE = rightProbe(
  'resource_growth_storage_history_readable',
  sql`SELECT * FROM information_schema.partitions LIMIT 1`,
);

export const analyzeResourceGrowth = defineOperation({
  name: 'analyze_resource_growth',
  title: 'Growth',
  description: 'Queries and users over time, and storage by when partitions were last written.',
  input,
  output: z.object({ window_days: z.int(), granularity, series: fields, summaries: fields }),
  variants: [
    { ...ON_DORIS, name: 'all_recorded_resource_history', probes: [AUDIT_READABLE, PARTITIONS_READABLE], run: growth },
    {
      ...ON_DORIS,
      name: 'audit_resource_history',
      probes: [AUDIT_READABLE, wanted(PARTITIONS_READABLE, 'Storage has no history, because partitions cannot be listed.')],
      run: growth,
    },
    {
      ...ON_DORIS,
      name: 'partition_creation_history',
      probes: [PARTITIONS_READABLE, wanted(AUDIT_READABLE, 'Without the audit log, only storage has a history.')],
      run: growth,
    },
  ],
});

async function growth(
  { resource: only, window_days: asked = 30, granularity = 'day' }: z.output<typeof input>,
  context: Context,
) {
  const window_days = Math.min(asked, MOST_DAYS);
  const bucket = (time: Sql) => {
    if (granularity === 'hour') return sql`DATE_FORMAT(${time}, '%Y-%m-%d %H:00:00')`;
    return sql`DATE_FORMAT(${granularity === 'day' ? time : sql`DATE_SUB(${time}, INTERVAL WEEKDAY(${time}) DAY)`}, '%Y-%m-%d')`;
  };
  const audited = (
    value: Sql,
  ) => sql`SELECT ${bucket(identifier('time'))} AS ${identifier('bucket')}, ${value} AS ${identifier('value')}
    FROM ${AUDIT_LOG} WHERE ${within(window_days * 1440)} GROUP BY 1 ORDER BY 1`;
  const statements = {
    // Doris leaves a partition's CREATE_TIME at 0.
    storage: sql`SELECT ${bucket(sql`UPDATE_TIME`)} AS ${identifier('bucket')},
        SUM(COALESCE(DATA_LENGTH, 0) + COALESCE(INDEX_LENGTH, 0)) AS ${identifier('value')}
      FROM information_schema.partitions WHERE UPDATE_TIME >= DATE_SUB(NOW(), INTERVAL ${window_days} DAY) GROUP BY 1 ORDER BY 1`,
    query_volume: audited(sql`COUNT(*)`),
    user_activity: audited(sql`COUNT(DISTINCT ${identifier('user')})`),
  };
  const sources = (only ? [only] : resource.options).map((name) => async () => {
    const rows = await read(context, name === 'storage' ? 'information_schema.partitions' : AUDIT_SOURCE, statements[name]);
    if (rows.length < 2) {
      evidenceOf(context).at(-1)!.reason_code = 'RESOURCE_HISTORY_INSUFFICIENT';
      warn(context, `${name} has fewer than two points in the window, so it shows no trend.`);
    }
    return [{ name, points: rows.map((row) => ({ bucket: row.bucket, value: amount(row.value) ?? 0 })) }];
  });
  const histories = await gather(context, HISTORY_UNAVAILABLE, sources);
  const summaries = histories.map(({ name, points }) => {
    const [first_value = null, last_value = null] = [points[0]?.value, points.at(-1)?.value];
    const growth = points.length < 2 ? null : ratio((last_value! - first_value!) * 100, first_value);
    return [name, { point_count: points.length, first_value, last_value, growth_percent: growth }];
  });
  const series = Object.fromEntries(histories.map(({ name, points }) => [name, points]));
  return { window_days, granularity, series, summaries: Object.fromEntries(summaries) };
}
