import * as z from 'zod';
import { database, schema, table } from '../arguments';
import type { Context } from '../child';
import { AUDIT_READABLE } from '../evidence/doris-audit';
import { livePage } from '../evidence/live-page';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { PERFORMANCE_SCHEMA, POSTGRES_12, TRACK_COUNTS } from '../evidence/probes';
import { fields, sum, type Fields } from '../evidence/records';
import { warn } from '../evidence/sources';
import { admitScope } from '../evidence/subjects';
import { listOf, paging } from '../lists';
import { dorisAccess } from './access/doris';
import { mariadbAccess, mysqlAccess, USER_STATISTICS } from './access/mysql';
import { postgresAccess } from './access/postgres';

const input = z.strictObject({
  database,
  schema,
  table: table.optional(),
  window_days: z.int().min(1).max(30).optional().describe('Default 7'),
  group_by: z.enum(['user', 'object', 'hour', 'operation']).default('object'),
  ...paging,
});

export type AccessArguments = z.output<typeof input>;

/** Every group, each with its `event_count`. Counters have no window, and say since when they have run. */
export type Access = Fields & { groups: Fields[] } & { window_days?: number; counted_since?: unknown };

export const analyzeDataAccessPatterns = defineOperation({
  name: 'analyze_data_access_patterns',
  title: 'Access patterns',
  description: 'Which tables, users or operations are busiest.',
  input,
  output: listOf(fields).loose(),
  variants: [
    { ...ON_POSTGRES, name: 'table_and_statement_statistics', probes: [POSTGRES_12, TRACK_COUNTS], run: listing(postgresAccess) },
    { ...ON_MYSQL, engines: ['mariadb'], name: 'user_statistics', probes: USER_STATISTICS, run: listing(mariadbAccess) },
    { ...ON_MYSQL, name: 'performance_schema_summaries', probes: PERFORMANCE_SCHEMA, run: listing(mysqlAccess) },
    { ...ON_DORIS, name: 'audit_access_history', probes: [AUDIT_READABLE], run: listing(dorisAccess) },
  ],
});

function listing(accessOf: (context: Context, args: AccessArguments) => Promise<Access>) {
  return async (args: AccessArguments, context: Context) => {
    admitScope(context, args);
    const { groups, ...facts } = await accessOf(context, args);
    if ('counted_since' in facts && args.window_days) warn(context, 'These are counters, so window_days was not applied.');
    const busiest = groups.sort(
      (a, b) => Number(b.event_count) - Number(a.event_count) || `${a.group}`.localeCompare(`${b.group}`, 'en'),
    );
    return {
      group_by: args.group_by,
      window_days: null,
      database: args.database ?? null,
      table: args.table ?? null,
      matched_event_count: sum(groups.map((group) => group.event_count)),
      ...facts,
      ...livePage(busiest, args),
    };
  };
}
