import type { Scope } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import { POSTGRES_FAMILY } from '../../engines/session';
import { WHOLE } from '../../engines/wire/exchange';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { outlineOf } from '../../sql/outline/outline-of';
import type { CheckedStatement } from '../../sql/statement';
import { changeOf, type Change } from '../../sql/writes/change';
import { callsOf, checkWrite } from '../../sql/writes/check-write';
import { asWriteRefusal } from '../../sql/writes/refusal';
import type { Database, QueryRequest } from '../database';
import { bound, timeoutFor } from '../limits';
import { Inquiry } from '../masking/inquiry';
import { mayQuoteRows, withoutValues } from '../masking/messages';
import { originsOf } from '../masking/origin';
import type { Runtime } from '../runtime';
import { obtainApproval, requireApprover } from './approval';
import { countRows, forecast } from './forecast';
import { countChanged, runWrite } from './transaction';

export interface Written {
  /** Null where the server reports none. */
  readonly affectedRows: number | null;
  readonly returned?: RowSet;
  /** Present when a write that cannot be rolled back touched another number of rows than was approved. */
  readonly warning?: string;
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
  });
  const change = changeOf(statement, server.dialect);
  await confine(database, scope, change);
  if (statement.calls.length > 0) {
    await database
      .runInScope(scope, undefined, () => [{ statement: callsOf(statement), limits: WHOLE }])
      .catch((error: unknown) => Promise.reject(asWriteRefusal(error)));
  }
  requireApprover(database);

  const { effects, rows, canRollBack } = await forecast(database, scope, statement, change);
  const postgres = POSTGRES_FAMILY.includes(server.engine);
  // Outside a transaction no setting can be made for one statement alone.
  if (postgres && !canRollBack && (scope.schema !== undefined || statement.text.includes('\\'))) {
    throw new SluiceError(ARGUMENT_INVALID, 'This runs outside a transaction, so it takes neither schema nor a backslash.', {
      hint: 'Qualify the names.',
    });
  }
  await obtainApproval(runtime, database, {
    database: [scope.catalog, inDatabase, scope.schema].filter(Boolean).join('.') || undefined,
    // Doris cannot bind, so its text has the values written in.
    statement: statement.text,
    values: statement.values,
    effects,
    nameToType: change.sweeping ? change.targets.map((name) => name.at(-1)).join(', ') : undefined,
  });

  const checkedAfter = canRollBack && change.changesRows;
  if (!checkedAfter && rows !== undefined && typeof change.rows === 'object') {
    const now = await countRows(database, scope, change.rows);
    if (now !== rows) throw countChanged(rows, now, 'Nothing ran.');
  }
  const shape = await returnedShape(database, scope, change, statement);
  const result = await runWrite(database, scope, timeoutMs, {
    statement,
    canRollBack,
    rows: checkedAfter ? rows : undefined,
  }).catch((error: unknown) => {
    // A broken constraint quotes the whole row, or one of another table.
    throw masking.rules && mayQuoteRows(error, postgres) ? withoutValues(error) : error;
  });

  // Doris reports no rows for most deletes.
  const affectedRows =
    (change.changesRows && !(server.engine === 'doris' && !result.affectedRows) ? result.affectedRows : rows) ?? null;
  const differs = rows !== undefined && affectedRows !== rows;
  const warning = differs
    ? `${rows} rows were approved and ${affectedRows} were touched. ${server.product} could not roll it back.`
    : undefined;
  if (result.columns.length === 0) return { affectedRows, warning };
  const kept = Math.min(limits.defaultRows, limits.maxRows);
  if (result.rows.length > kept)
    Object.assign(result, {
      rows: result.rows.slice(0, kept),
      cutCells: result.cutCells.filter(({ row }) => row < kept),
      stoppedBy: 'row_limit',
    });
  if (shape)
    masking.rows(
      result,
      originsOf(
        shape,
        result.columns.map(({ name }) => name),
      ),
    );
  return { affectedRows, warning, returned: bound(result, limits, database.caller.output) };
}

/** Worked out before the write, so that nothing can fail after its commit. */
async function returnedShape(database: Database, scope: Scope, { returning }: Change, statement: CheckedStatement) {
  const { rules } = database.masking;
  if (!rules || !returning) return undefined;
  let outline;
  try {
    outline = outlineOf(database.check({ ...scope, ...returning }));
  } catch {
    // With no outline, every column is masked.
  }
  return (await new Inquiry(database, rules, scope, outline, statement.values).settle(new Map(), false)).shape;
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
