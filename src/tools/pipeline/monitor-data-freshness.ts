import * as z from 'zod';
import type { TableDetail } from '../../engines/catalog';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { name, scope, table } from '../arguments';
import type { Context } from '../child';
import { findings, rule } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { optional, warn } from '../evidence/sources';
import { columnOf, subjectOf } from '../evidence/subjects';
import { DORIS_CLOCKS, latestValue, MYSQL_CLOCKS, POSTGRES_CLOCKS, type Clock, type Observation } from './freshness';

const STALE = rule('TARGET_TABLE_STALE', 'medium', 'The newest data is older than the threshold');

const input = z.strictObject({
  table,
  ...scope,
  threshold_seconds: z.int().min(1).max(31_536_000).optional().describe('Default 86400'),
  time_column: name.optional(),
});

export const monitorDataFreshness = defineOperation({
  name: 'monitor_data_freshness',
  title: 'Freshness',
  description: "How old a table's newest data is, by the server's clock.",
  input,
  output: z.looseObject({ status: z.enum(['fresh', 'stale', 'unknown']), method: z.string(), findings }),
  variants: [
    { ...ON_POSTGRES, name: 'freshness_evidence', run: measuring(POSTGRES_CLOCKS) },
    { ...ON_MYSQL, name: 'freshness_evidence', run: measuring(MYSQL_CLOCKS) },
    { ...ON_DORIS, name: 'freshness_evidence', run: measuring(DORIS_CLOCKS) },
  ],
});

const timeColumns = ({ columns }: TableDetail) =>
  columns.filter(({ type }) => /^(date|timestamp)(?!.*(range|\[))/i.test(type)).map(({ name }) => name);

function measuring(clocks: readonly Clock[]) {
  return async ({ threshold_seconds = 86_400, ...args }: z.output<typeof input>, context: Context) => {
    const subject = await subjectOf(context, args);
    const time_column = args.time_column === undefined ? null : columnOf(subject, args.time_column).name;
    const candidates = timeColumns(subject);
    const hint =
      candidates.length > 0 ? `Pass time_column as one of: ${candidates.join(', ')}.` : 'The table has no time column.';
    if (time_column !== null && !candidates.includes(time_column)) {
      throw new SluiceError(ARGUMENT_INVALID, `${time_column} holds neither dates nor timestamps.`, { hint });
    }

    let seen: Observation | undefined;
    for (const clock of time_column === null ? clocks : [latestValue(time_column), ...clocks]) {
      if ((seen = await optional(context, clock(context, subject)))) break;
    }
    if (!seen) warn(context, `Nothing says when ${subject.sqlName} last changed.${time_column === null ? ` ${hint}` : ''}`);
    else if (seen.lag_seconds < -1) warn(context, "The newest time lies ahead of the server's clock; it may be in another zone.");

    const lag_seconds = seen ? Math.max(Math.round(seen.lag_seconds), 0) : null;
    const stale = lag_seconds !== null && lag_seconds > threshold_seconds;
    return {
      database: subject.database,
      table: subject.name,
      time_column,
      threshold_seconds,
      status: seen ? (stale ? ('stale' as const) : ('fresh' as const)) : ('unknown' as const),
      observed_at: seen?.observed_at ?? null,
      lag_seconds,
      method: seen?.method ?? 'unknown',
      partitions_observed: seen?.partitions_observed ?? null,
      findings: STALE(
        stale,
        subject.sqlName,
        { lag_seconds, threshold_seconds },
        'Find what fills it with get_ingestion_status.',
      ),
    };
  };
}
