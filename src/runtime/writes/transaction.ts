import type { Scope } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import { MYSQL_FAMILY, POSTGRES_FAMILY, type Server, type Session } from '../../engines/session';
import { WHOLE } from '../../engines/wire/exchange';
import {
  BACKEND_UNAVAILABLE,
  EXECUTION_FAILED,
  OBJECT_NOT_FOUND,
  PERMISSION_DENIED,
  SYNTAX_ERROR,
  TIMEOUT,
} from '../../errors/reasons/calls';
import { WRITE_COUNT_CHANGED, WRITE_OUTCOME_UNKNOWN } from '../../errors/reasons/safety';
import { hasReason, messageOf, SluiceError } from '../../errors/sluice-error';
import type { CheckedStatement } from '../../sql/statement';
import { sql, type Sql } from '../../sql/template';
import type { Change } from '../../sql/writes/change';
import type { Database } from '../database';
import { mayQuoteRows, withoutValues } from '../masking/messages';
import type { Counted } from './forecast';

export interface Approved {
  readonly statement: CheckedStatement;
  readonly change: Change;
  readonly canRollBack: boolean;
  /** Present if the server's number of rows has to agree. */
  readonly counted: Counted | undefined;
}

/** Every returned row is read, since stopping early would end the write. */
const RETURNED = { maxRows: Infinity, maxBytes: 64 * 1024 * 1024, maxCellBytes: 64 * 1024 };
/** PostgreSQL's codes for a name that is taken. They quote only that name. */
const ALREADY_EXISTS = /^42(P0[467]|701|710)$/;
const NOT_UNDONE = 'A trigger or a function had changed a table without transactions, and that change stays.';

/** Sends the write once. Only a session that is lost before that is replaced. */
export async function runWrite(database: Database, scope: Scope, timeoutMs: number, approved: Approved): Promise<RowSet> {
  const { statement, canRollBack, counted } = approved;
  const write = async (session: Session) => {
    const own = (template: Sql) => session.runUnguarded!({ statement: session.server.dialect.build(template), limits: WHOLE });
    // The MySQL family warns of what it could not undo.
    const rollBackLeaves = async () => Boolean((await own(sql`ROLLBACK`).catch(() => undefined))?.serverWarnings);
    if (session.server.dialect.id !== statement.dialect)
      throw new SluiceError(EXECUTION_FAILED, "The server's sql_mode has changed. Nothing ran.");
    for (const template of opening(session.server, scope, timeoutMs, canRollBack)) await own(template);
    const result = await send(session, statement, canRollBack).catch(async (error: unknown) => {
      const remains = canRollBack ? (await rollBackLeaves()) && NOT_UNDONE : halfDone(session.server, approved, error);
      throw withOutcome(masked(database, approved, error), remains);
    });
    if (!canRollBack) return result;
    const affected = result.affectedRows ?? 0;
    if (counted && (affected < counted.least || affected > counted.most))
      throw countChanged(counted.rows, affected, `It was rolled back.${(await rollBackLeaves()) ? ` ${NOT_UNDONE}` : ''}`);
    await own(sql`COMMIT`).catch((error: unknown) => {
      throw answered(error) ? masked(database, approved, error) : outcomeUnknown(error);
    });
    return result;
  };
  try {
    // The session is no longer read-only, and closing it rolls back whatever is open.
    return await database.connection.read({ scope, timeoutMs, signal: database.caller.signal }, (session) =>
      write(session).finally(() => session.close()),
    );
  } catch (error) {
    throw withOutcome(error, hasReason(error, TIMEOUT) && 'The write was not committed.');
  }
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

/** A broken constraint quotes the whole row, or one of another table. */
function masked({ masking, server }: Database, { change }: Approved, error: unknown): unknown {
  if (!masking.rules || change.readsNoRows || !mayQuoteRows(error, POSTGRES_FAMILY.includes(server.engine))) return error;
  return ALREADY_EXISTS.test(error.details.server_code!) ? error : withoutValues(error);
}

/** What a write outside a transaction can leave behind when the server ends it with an error. */
function halfDone({ engine }: Server, { statement, change }: Approved, error: unknown): string | false {
  if (!answered(error) || error.reason === SYNTAX_ERROR) return false;
  if (MYSQL_FAMILY.includes(engine) && !change.changesRows)
    return change.targets.length > 1 && 'It may have taken effect on the other objects that it names.';
  if ([OBJECT_NOT_FOUND, PERMISSION_DENIED].includes(error.reason) || ALREADY_EXISTS.test(error.details.server_code!))
    return false;
  if (MYSQL_FAMILY.includes(engine)) return 'Rows that it changed before the error may stay changed: read them before you go on.';
  return /\bconcurrently\b/i.test(statement.text) && 'It can leave an invalid index or a half-detached partition behind.';
}

function withOutcome(error: unknown, outcome: string | false): unknown {
  if (!outcome || !(error instanceof SluiceError)) return error;
  return new SluiceError(error.reason, `${error.message.replace(/\.?$/, '.')} ${outcome}`, error.details);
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

const answered = (error: unknown): error is SluiceError =>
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
