import type { Scope } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import { POSTGRES_FAMILY } from '../../engines/session';
import { WHOLE } from '../../engines/wire/exchange';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { changeOf, type Change } from '../../sql/writes/change';
import { callsOf, checkWrite } from '../../sql/writes/check-write';
import { asWriteRefusal } from '../../sql/writes/refusal';
import type { Database, QueryRequest } from '../database';
import { bound, keepRows, timeoutFor } from '../limits';
import { maskCells } from '../masking/cell-by-cell';
import { originsOf } from '../masking/origin';
import type { Runtime } from '../runtime';
import { obtainApproval, requireApprover, requireStillAllowed } from './approval';
import { countRows } from './counts';
import { forecast, type Counted } from './forecast';
import { maskedValuesOf } from './masked-values';
import { countChanged, runWrite } from './transaction';

export interface Written {
  /** Null where the server reports none. */
  readonly affectedRows: number | null;
  readonly returned?: RowSet;
  readonly warnings: readonly string[];
}

/** Judges one write, shows the person what it will do, and runs exactly that if they agree. */
export async function writeSql(runtime: Runtime, database: Database, request: QueryRequest): Promise<Written> {
  const { server, connection, masking } = database;
  const { allowFunctions, aiFunctions, limits } = connection.settings;
  const scope = database.callerScope(request);
  const timeoutMs = timeoutFor(limits, request.timeout_ms);
  const inDatabase = scope.database ?? server.database;
  const statement = checkWrite(server.dialect, request.sql, {
    parameters: request.parameters,
    allowFunctions,
    aiFunctions,
    database: inDatabase,
    greenplum: server.engine === 'cloudberry',
  });
  const change = changeOf(statement, server.dialect);
  await confine(database, scope, change);
  if (statement.calls.length > 0) {
    await database
      .runInScope(scope, undefined, () => [{ statement: callsOf(statement), limits: WHOLE }])
      .catch((error: unknown) => Promise.reject(asWriteRefusal(error)));
  }
  requireApprover(database);

  const { effects, counted, canRollBack } = await forecast(database, scope, statement, change);
  const postgres = POSTGRES_FAMILY.includes(server.engine);
  // Outside a transaction no setting can be made for one statement alone.
  if (postgres && !canRollBack && (scope.schema !== undefined || statement.text.includes('\\'))) {
    throw new SluiceError(ARGUMENT_INVALID, 'This runs outside a transaction, so it takes neither schema nor a backslash.', {
      hint: 'Qualify the names.',
    });
  }
  const masked = await maskedValuesOf(database, scope, change);
  await obtainApproval(runtime, database, {
    database: [scope.catalog, inDatabase, scope.schema].filter(Boolean).join('.') || undefined,
    // Doris cannot bind, so its text has the values written in.
    statement: statement.text,
    values: statement.values,
    effects: masked.warning ? [...effects, masked.warning] : effects,
    nameToType: change.sweeping ? change.targets.map((name) => name.at(-1)).join(', ') : undefined,
  });

  // Where the server's own number cannot settle it, the count is taken again.
  const reports = change.changesRows || change.fills === true;
  if (counted && !(canRollBack && reports && counted.least === counted.most)) {
    const now = await countRows(database, scope, change);
    if (now !== counted.rows) throw countChanged(counted.rows, now, 'Nothing ran.');
  }
  // A definition may have changed while the question was open.
  const shape = change.returning && (await maskedValuesOf(database, scope, change)).returned;
  requireStillAllowed(runtime, database);
  const result = await runWrite(database, scope, timeoutMs, {
    statement,
    change,
    canRollBack,
    counted: reports ? counted : undefined,
  });

  // Doris reports no rows for most deletes.
  const reported = reports && !(server.engine === 'doris' && !result.affectedRows);
  const affectedRows = reported ? (result.affectedRows ?? 0) : (counted?.rows ?? null);
  const warnings = [
    reported && counted && differenceOf(counted, affectedRows!, change, server.product),
    change.changesRows &&
      result.columns.length === 0 &&
      result.serverWarnings &&
      `The server raised ${result.serverWarnings} warning(s), as it does for a cut value, a skipped row or outdated syntax.`,
  ].filter((warning) => typeof warning === 'string');
  if (result.columns.length === 0) return { affectedRows, warnings };
  keepRows(result, Math.min(limits.defaultRows, limits.maxRows));
  const names = result.columns.map(({ name }) => name);
  if (shape) masking.rows(result, maskCells(database, result, originsOf(shape, names)));
  return { affectedRows, warnings, returned: bound(result, limits, database.caller.output) };
}

function differenceOf({ rows, least, most }: Counted, affected: number, { counting }: Change, product: string) {
  if (affected < least || affected > most)
    return `${rows} rows were approved and ${affected} were touched. ${product} could not roll it back.`;
  if (affected > rows) return `${rows} row(s) were sent. ${product} counts each row that was already there once more.`;
  return counting === 'exact' && affected < rows
    ? `${rows} row(s) were chosen. A trigger, a rule or a row policy took some out of the server's count.`
    : undefined;
}

/** The text alone cannot tell `database.table` from `table.column`, so the server says which qualifiers are databases. */
async function confine(database: Database, scope: Scope, change: Change): Promise<void> {
  const { confinement, connection, server } = database;
  if (!confinement) return;
  confinement.admit(change.database ? [change.database] : [], scope);
  if (server.catalog.schemas || change.qualifiedNames.length === 0) return;
  const { catalog } = connection.knownServer!;
  const reader = database.reader(scope);
  const databases = new Set((await catalog.databases(reader)).map((name) => name.toLowerCase()));
  const catalogs = new Set(
    server.engine === 'doris' ? (await catalog.catalogs(reader)).map(({ name }) => name.toLowerCase()) : [],
  );
  const named = change.qualifiedNames.flatMap((parts) => {
    const first = parts[0]!.toLowerCase();
    return catalogs.has(first) && parts.length > 2 ? [parts.slice(0, 2)] : databases.has(first) ? [parts.slice(0, 1)] : [];
  });
  confinement.admit(named, scope);
}
