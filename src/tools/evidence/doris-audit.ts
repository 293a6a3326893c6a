import { createHash } from 'node:crypto';
import { INTERNAL_CATALOG } from '../../engines/catalog';
import { fieldsOf } from '../../engines/doris/records';
import { unlessRefused } from '../../engines/refusals';
import { probeTimeout, type Probe } from '../../runtime/capabilities/probe';
import { identifier, joined, sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { grant, switchedOff } from './probes';
import { textOf, type Row } from './records';
import { read } from './sources';

export const AUDIT_SOURCE = 'internal.__internal_schema.audit_log';
export const AUDIT_LOG = sql`internal.__internal_schema.audit_log`;

const SWITCH_ON = 'SET GLOBAL enable_audit_plugin = true;';

export const AUDIT_READABLE: Probe = {
  id: 'audit_log_readable',
  remedy(server, failure) {
    if (server.version?.startsWith('2.0.')) return 'Upgrade to Doris 2.1 or later, which has an audit log table.';
    return failure === 'denied' ? grant(`SELECT_PRIV ON ${AUDIT_SOURCE}`)(server) : SWITCH_ON;
  },
  async run(database) {
    const reader = database.reader({}, probeTimeout(database));
    await reader.select(sql`SELECT * FROM ${AUDIT_LOG} LIMIT 1`);
    // The table is there even while nothing writes to it, which is the default in 2.1.
    const [setting] = (await unlessRefused(fieldsOf(reader, sql`SELECT @@enable_audit_plugin AS recording`))) ?? [];
    if (!/^(0|false)$/i.test(setting?.recording ?? '')) return undefined;
    return { ...switchedOff('Doris writes nothing to its audit log table.'), remedy: SWITCH_ON };
  },
};

/** A SELECT that went well ends in the state EOF. */
export const SUCCEEDED = sql`LOWER(COALESCE(state, '')) IN ('ok', 'eof', 'success', 'finished', '')`;

/** By the server's clock, and in its zone. */
export const within = (minutes: number) => sql`${identifier('time')} >= DATE_SUB(NOW(), INTERVAL ${minutes} MINUTE)`;

/** Narrows on the server. It may let through more than it should, and never less. */
export const mentions = (text: string) =>
  sql`LOWER(stmt) LIKE ${`%${text.toLowerCase().replace(/[\\`]|(?!\p{ASCII})\p{Ll}/gu, '%')}%`}`;

/** Where an audited statement looked up bare names. */
export const placeOf = (row: Row) => [textOf(row.catalog) ?? INTERNAL_CATALOG, bareDatabase(row.db)];

/** Before 2.1, a database's name began with its cluster's. */
export const bareDatabase = (name: unknown) => String(name ?? '').replace(/^default_cluster:/, '');

export const allOf = (...conditions: (Sql | false | undefined | '')[]) =>
  joined(
    conditions.filter((part) => !!part),
    sql` AND `,
  );

/** The table has gained columns with every release. */
export async function auditColumns(context: Context): Promise<Set<string>> {
  const rows = await read(context, 'DESC audit_log', sql`DESC ${AUDIT_LOG}`);
  return new Set(rows.map((row) => String(row.field).toLowerCase()));
}

export const principalOf = (user: unknown) => `principal:${createHash('sha256').update(String(user)).digest('hex').slice(0, 12)}`;
