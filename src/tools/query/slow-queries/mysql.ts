import { MYSQL_FAMILY } from '../../../engines/session';
import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { SluiceError } from '../../../errors/sluice-error';
import { sql } from '../../../sql/template';
import { rowsWanted } from '../../evidence/live-page';
import { conditionProbe, grant, PERFORMANCE_SCHEMA, rightProbe, switchedOff } from '../../evidence/probes';
import { counterPage, type SlowQuery, type SlowQueryVariant } from './shape';

const DIGESTS = sql`performance_schema.events_statements_summary_by_digest`;
const CONSUMERS = sql`performance_schema.setup_consumers WHERE name IN ('global_instrumentation', 'statements_digest')`;

export const mysqlSlowQueries: SlowQueryVariant = {
  name: 'statement_digests',
  engines: MYSQL_FAMILY,
  probes: [
    PERFORMANCE_SCHEMA[0]!,
    rightProbe(
      'statement_digests_readable',
      sql`SELECT 1 FROM ${DIGESTS}, ${CONSUMERS} LIMIT 0`,
      grant('SELECT ON performance_schema.*'),
    ),
    conditionProbe(
      'statement_digests_enabled',
      sql`SELECT MIN(enabled = 'YES') FROM ${CONSUMERS}`,
      switchedOff('performance_schema keeps no statement digests.'),
      () =>
        "UPDATE performance_schema.setup_consumers SET enabled = 'YES' " +
        "WHERE name IN ('global_instrumentation', 'statements_digest');",
    ),
  ],
  async run(args, context) {
    if (args.user !== undefined)
      throw new SluiceError(ARGUMENT_INVALID, 'Statement digests are not kept by user.', { hint: 'Leave user out.' });
    const { window_minutes, database = context.database.server.database } = args;
    // The timers count picoseconds.
    const rows = await context.database.reader().select<SlowQuery>(sql`
      SELECT ROUND(max_timer_wait / 1e9, 2) AS duration_ms, ROUND(avg_timer_wait / 1e9, 2) AS mean_ms,
        ROUND(sum_timer_wait / 1e9, 2) AS total_ms, count_star AS calls,
        sum_rows_examined AS scan_rows, sum_rows_sent AS return_rows,
        LEFT(first_seen, 19) AS first_seen, LEFT(last_seen, 19) AS last_seen, schema_name AS \`database\`,
        LEFT(digest, 16) AS statement_fingerprint, digest_text AS \`sql\`
      FROM ${DIGESTS}
      WHERE digest_text IS NOT NULL AND max_timer_wait / 1e9 >= ${args.min_duration_ms}
        ${database === undefined ? sql`` : sql`AND schema_name = ${database}`}
        ${window_minutes === undefined ? sql`` : sql`AND last_seen >= NOW() - INTERVAL ${window_minutes} MINUTE`}
      ORDER BY ${args.order_by === 'total' ? sql`sum_timer_wait` : sql`max_timer_wait`} DESC, digest LIMIT ${rowsWanted(args)}`);
    const window = window_minutes === undefined ? '' : '; window_minutes only leaves out statements not seen within it';
    const note =
      `Totals since first_seen, with no time window${window}. ` +
      `duration_ms is the slowest run, at least ${args.min_duration_ms}.`;
    return counterPage(rows, note, args, context);
  },
};
