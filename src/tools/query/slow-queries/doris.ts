import { createHash } from 'node:crypto';
import { countOf, fieldsOf, type Fields } from '../../../engines/doris/records';
import { unlessRefused } from '../../../engines/refusals';
import type { Finding } from '../../../plan/findings/finding';
import { count, duration } from '../../../plan/wording';
import { identifier, sql } from '../../../sql/template';
import type { Context } from '../../child';
import { allOf, AUDIT_LOG, AUDIT_READABLE, bareDatabase, within } from '../../evidence/doris-audit';
import { livePage, rowsWanted } from '../../evidence/live-page';
import { shown, type SlowQuery, type SlowQueryVariant } from './shape';

const DEFAULT_WINDOW_MINUTES = 60;
const FIGURES = ['cpu_time_ms', 'scan_bytes', 'scan_rows', 'return_rows', 'peak_memory_bytes', 'total_ms', 'calls'];

export const dorisSlowQueries: SlowQueryVariant = {
  name: 'audit_slow_queries',
  engines: ['doris'],
  probes: [AUDIT_READABLE],
  async run(args, context) {
    const { database } = context;
    const { window_minutes = DEFAULT_WINDOW_MINUTES, min_duration_ms, user } = args;
    // An agent that is kept to some databases sees the statements of one of them.
    const name = database.confinement ? (database.callerScope(args).database ?? database.server.database) : args.database;
    const where = allOf(
      sql`is_query = 1`,
      within(window_minutes),
      sql`query_time >= ${min_duration_ms}`,
      name !== undefined && sql`db = ${name}`,
      user !== undefined && sql`${identifier('user')} = ${user}`,
    );
    // The table has gained columns with every release, so a run is read whole.
    const statement =
      args.order_by === 'total'
        ? sql`SELECT sql_hash, db, MAX(query_time) AS query_time, SUM(query_time) AS total_ms, COUNT(*) AS calls,
            MAX_BY(query_id, query_time) AS query_id, MAX(stmt) AS stmt
          FROM ${AUDIT_LOG} WHERE ${where} GROUP BY sql_hash, db ORDER BY total_ms`
        : sql`SELECT * FROM ${AUDIT_LOG} WHERE ${where} ORDER BY query_time`;
    const page = livePage(await fieldsOf(database.reader(), sql`${statement} DESC LIMIT ${rowsWanted(args)}`), args);
    return { ...page, items: page.items.map((row) => toSlowQuery(row, context)), window_applied: true };
  },
};

/** An earlier query's line in the audit log: as it may be shown, and as a request to plan it again. */
export async function auditRecord(queryId: string, context: Context) {
  const reading = fieldsOf(context.database.reader(), sql`SELECT * FROM ${AUDIT_LOG} WHERE query_id = ${queryId} LIMIT 1`);
  const row = (await unlessRefused(reading))?.find((found) => found.query_id === queryId);
  const request = { sql: row?.stmt, catalog: row?.catalog || undefined, database: bareDatabase(row?.db) || undefined };
  return row && { shown: toSlowQuery(row, context), request };
}

function toSlowQuery(row: Fields, context: Context): SlowQuery {
  const { query_id, time, user, catalog, state, sql_hash, sql_digest, stmt = '' } = row;
  const text = shown(stmt, context);
  return {
    ...{ query_id, time, user, catalog, database: bareDatabase(row.db), state },
    duration_ms: Number(row.query_time),
    ...Object.fromEntries(FIGURES.flatMap((name) => (name in row ? [[name, countOf(row[name])]] : []))),
    // Three hashes a line would be most of a text answer.
    ...(context.caller.output === 'json' && { sql_hash, sql_digest, sql_truncated: text.endsWith('…') }),
    statement_fingerprint: createHash('sha256').update(stmt).digest('hex').slice(0, 16),
    sql: text,
  };
}

/** What the audit log's figures show by themselves, for a query whose profile is gone. */
export function recordedFindings({ duration_ms, scan_rows, return_rows, peak_memory_bytes }: SlowQuery): Finding[] {
  const [scanned, returned, memory] = [scan_rows, return_rows, peak_memory_bytes].map(Number) as [number, number, number];
  const found = (code: string, evidence: string, fix: string): Finding => ({
    code,
    severity: 'medium',
    node: null,
    evidence,
    fix,
  });
  return [
    scanned >= 1e6 &&
      scanned > 100 * returned &&
      found(
        'HIGH_SCAN_TO_RETURN_RATIO',
        `It read ${count(scanned)} rows for ${count(returned)}`,
        'Filter on the partition or key columns.',
      ),
    duration_ms >= 10_000 &&
      found('LONG_RECORDED_DURATION', `It ran for ${duration(duration_ms)}`, 'Profile it to see where the time goes.'),
    memory >= 2 ** 30 &&
      found('HIGH_PEAK_MEMORY', `It held ${(memory / 2 ** 30).toFixed(1)} GiB`, 'Filter or aggregate before joining.'),
  ].filter((finding) => finding !== false);
}
