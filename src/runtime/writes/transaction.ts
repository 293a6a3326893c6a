import type { Scope } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import { MYSQL_FAMILY, POSTGRES_FAMILY, type Server, type Session } from '../../engines/session';
import { WHOLE } from '../../engines/wire/exchange';
import { BACKEND_UNAVAILABLE, EXECUTION_FAILED, TIMEOUT } from '../../errors/reasons/calls';
import { WRITE_COUNT_CHANGED, WRITE_OUTCOME_UNKNOWN } from '../../errors/reasons/safety';
import { hasReason, messageOf, SluiceError } from '../../errors/sluice-error';
import type { CheckedStatement } from '../../sql/statement';
import { sql, type Sql } from '../../sql/template';
import type { Database } from '../database';

export interface Approved {
  readonly statement: CheckedStatement;
  readonly canRollBack: boolean;
  /** The number of rows that the server has to report. */
  readonly rows: number | undefined;
}

/** Every returned row is read, since stopping early would end the write. */
const RETURNED = { maxRows: Infinity, maxBytes: 64 * 1024 * 1024, maxCellBytes: 64 * 1024 };

/** Sends the write once. Only a session that is lost before that is replaced. */
export function runWrite(
  database: Database,
  scope: Scope,
  timeoutMs: number,
  { statement, canRollBack, rows }: Approved,
): Promise<RowSet> {
  return database.connection.read({ scope, timeoutMs, signal: database.caller.signal }, async (session) => {
    const own = (template: Sql) => session.runUnguarded!({ statement: session.server.dialect.build(template), limits: WHOLE });
    try {
      if (session.server.dialect.id !== statement.dialect)
        throw new SluiceError(EXECUTION_FAILED, "The server's sql_mode has changed. Nothing ran.");
      for (const template of opening(session.server, scope, timeoutMs, canRollBack)) await own(template);
      const result = await send(session, statement, canRollBack);
      if (!canRollBack) return result;
      if (rows !== undefined && result.affectedRows !== rows) {
        await own(sql`ROLLBACK`).catch(() => {});
        throw countChanged(rows, result.affectedRows, 'It was rolled back.');
      }
      await own(sql`COMMIT`).catch((error: unknown) => Promise.reject(answered(error) ? error : outcomeUnknown(error)));
      return result;
    } finally {
      // It is no longer read-only, and closing it rolls back whatever is open.
      await session.close();
    }
  });
}

async function send(session: Session, statement: CheckedStatement, inTransaction: boolean): Promise<RowSet> {
  try {
    const result = await session.runUnguarded!({ statement, limits: RETURNED });
    if (result.stoppedBy) throw new SluiceError(EXECUTION_FAILED, 'RETURNING gave more than 64 MiB.');
    return result;
  } catch (error) {
    if (!inTransaction && (!answered(error) || hasReason(error, TIMEOUT))) throw outcomeUnknown(error);
    if (!hasReason(error, BACKEND_UNAVAILABLE)) throw error;
    throw new SluiceError(EXECUTION_FAILED, `${error.message} The write was not committed.`);
  }
}

function opening({ engine, catalog }: Server, { schema }: Scope, timeoutMs: number, inTransaction: boolean): Sql[] {
  if (MYSQL_FAMILY.includes(engine)) {
    const time = engine === 'mariadb' ? sql`, max_statement_time = DEFAULT` : sql``;
    const unlimited = sql`SET SESSION sql_select_limit = DEFAULT, max_join_size = DEFAULT${time}`;
    return [sql`SET SESSION TRANSACTION READ WRITE`, unlimited, ...(inTransaction ? [sql`START TRANSACTION`] : [])];
  }
  if (!POSTGRES_FAMILY.includes(engine) || !inTransaction) return [sql`SELECT 1`];
  const settings = sql`SELECT pg_catalog.set_config('statement_timeout', ${String(timeoutMs)}, true),
    pg_catalog.set_config('standard_conforming_strings', 'on', true), pg_catalog.set_config('bytea_output', 'hex', true)`;
  return [sql`BEGIN`, settings, ...(schema === undefined ? [] : [catalog.enterSchema!(schema)])];
}

export const answered = (error: unknown) =>
  error instanceof SluiceError && error.details.server_code !== undefined && error.reason !== BACKEND_UNAVAILABLE;

export function outcomeUnknown(error: unknown): SluiceError {
  const hint = 'Sluice does not retry it. Read the data to see what happened before sending it again.';
  return new SluiceError(WRITE_OUTCOME_UNKNOWN, `The outcome is unknown: the write may have taken effect. ${messageOf(error)}`, {
    hint,
  });
}

export function countChanged(approved: number, found: number | undefined, outcome: string): SluiceError {
  const details = { approved_rows: approved, affected_rows: found, hint: 'Send it again to have the new count approved.' };
  return new SluiceError(
    WRITE_COUNT_CHANGED,
    `The count was ${approved} when it was approved, and is now ${found}. ${outcome}`,
    details,
  );
}
