import * as z from 'zod';
import { MYSQL_FAMILY, POSTGRES_FAMILY } from '../../engines/session';
import { database, name, table } from '../arguments';
import type { Context } from '../child';
import { AUDIT_READABLE } from '../evidence/doris-audit';
import { livePage, rowsWanted } from '../evidence/live-page';
import { defineOperation, ON_DORIS } from '../evidence/operation';
import { wanted } from '../evidence/probes';
import { fields, type Fields } from '../evidence/records';
import { admitScope } from '../evidence/subjects';
import { listOf, paging } from '../lists';
import { dorisEvents, type AuditFilter } from './audit/doris';
import { ownEvents } from './audit/own-log';

const input = z.strictObject({
  window_minutes: z.int().min(1).max(43_200).optional().describe('Default 1440'),
  user: name.optional(),
  operation: name.optional().describe('Such as SELECT'),
  database,
  table: table.optional(),
  ...paging,
});

const source = z.enum(['server_audit_log', 'sluice_audit_log']);
const COVERAGE = { server_audit_log: "every user's statements", sluice_audit_log: "only this caller's calls through Sluice" };
const fromOwnLog = listing('sluice_audit_log', ownEvents);

export const getRecentAuditLogs = defineOperation({
  name: 'get_recent_audit_logs',
  title: 'Audit log',
  description: "Recent statements from the server's audit log, else your own calls from Sluice's.",
  input,
  output: listOf(fields).extend({ source, coverage: z.string() }),
  variants: [
    { ...ON_DORIS, name: 'audit_log', probes: [AUDIT_READABLE], run: listing('server_audit_log', dorisEvents) },
    {
      ...ON_DORIS,
      name: 'sluice_audit_log',
      probes: [wanted(AUDIT_READABLE, "Doris's audit log cannot be read.")],
      run: fromOwnLog,
    },
    { name: 'sluice_audit_log', engines: [...POSTGRES_FAMILY, ...MYSQL_FAMILY, 'redis'], run: fromOwnLog },
  ],
});

function listing(
  from: z.output<typeof source>,
  eventsOf: (context: Context, filter: AuditFilter, count: number) => Promise<Fields[]>,
) {
  return async (args: z.output<typeof input>, context: Context) => {
    admitScope(context, args);
    const events = await eventsOf(context, { ...args, window_minutes: args.window_minutes ?? 1440 }, rowsWanted(args));
    return { source: from, coverage: COVERAGE[from], ...livePage(events, args) };
  };
}
