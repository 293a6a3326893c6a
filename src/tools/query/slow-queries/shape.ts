import * as z from 'zod';
import { MYSQL_FAMILY } from '../../../engines/session';
import { clip } from '../../../plan/wording';
import { withoutSecrets } from '../../../sql/secrets';
import { scope } from '../../arguments';
import type { Context, Variant } from '../../child';
import { withoutValues } from '../../evidence/foreign-text';
import { livePage } from '../../evidence/live-page';
import { listOf, paging } from '../../lists';

const DEFAULT_LIMIT = 20;

export const slowQueryArguments = z.strictObject({
  min_duration_ms: z.int().min(0).max(86_400_000).default(1000).describe('Of its slowest run; default 1000'),
  order_by: z.enum(['duration', 'total']).optional().describe('total: by the time of all runs'),
  window_minutes: z.int().min(1).max(129_600).optional(),
  database: scope.database,
  user: z.string().min(1).max(128).optional(),
  limit: z.int().min(1).max(1000).default(DEFAULT_LIMIT).describe(`Default ${DEFAULT_LIMIT}`),
  page: paging.page,
});

/** An engine adds the figures that it has. */
const item = z.looseObject({ duration_ms: z.number(), sql: z.string() });

export const slowQueries = listOf(item).extend({
  /** False where the figures are counters that cannot be cut to `window_minutes`. */
  window_applied: z.boolean(),
  note: z.string().optional(),
});

export type SlowQueryArguments = z.output<typeof slowQueryArguments>;
export type SlowQuery = z.output<typeof item>;
export type SlowQueryVariant = Variant<SlowQueryArguments, z.output<typeof slowQueries>>;

/** A page of cumulative counters, which says that it is one. */
export function counterPage(rows: readonly SlowQuery[], note: string, args: SlowQueryArguments, context: Context) {
  if (args.window_minutes !== undefined) context.warnings.push('These counters cannot be cut to window_minutes.');
  const page = livePage(rows, args);
  return { ...page, items: page.items.map((row) => ({ ...row, sql: shown(row.sql, context) })), window_applied: false, note };
}

/** Other people's values are not for an agent. Only the MySQL family's digests never hold any. */
export function shown(statement: string, context: Context): string {
  const { caller, database } = context;
  const text =
    caller.actor === 'person' || MYSQL_FAMILY.includes(database.server.engine)
      ? withoutSecrets(statement, database.connection.secrets)
      : withoutValues(context, statement);
  return clip(text.replace(/\s+/g, ' '), caller.output === 'text' ? 600 : 8192);
}
