import { INTERNAL_CATALOG, type Reader, type Scope } from '../engines/catalog';
import { recordMaker, type RowLimits, type RowSet } from '../engines/rows';
import type { Server, Step } from '../engines/session';
import { mapInSlices } from '../engines/slices';
import { WHOLE } from '../engines/wire/exchange';
import { ARGUMENT_INVALID, EXECUTION_FAILED, OBJECT_NOT_FOUND } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import { namedDatabases } from '../sql/named-databases';
import type { CheckedStatement, Parameters } from '../sql/statement';
import type { Sql } from '../sql/template';
import { checkOnce } from '../sql/verdicts';
import type { Caller } from './caller';
import { unlessCancelled } from './cancellation';
import { Confinement } from './confinement';
import type { Connection } from './connection';
import { CostGate } from './cost/cost-gate';
import { bound, keepRows, limitsFor, rowLimitsFor, timeoutFor } from './limits';
import { Masking } from './masking/masking';
import { StatementMask } from './masking/statement-mask';
import { withNearestNames } from './schema/nearest-names';
import type { SchemaIndex } from './schema/schema-index';
import { orWrittenOut } from './unbindable';

export interface QueryRequest extends Scope {
  readonly sql: string;
  readonly parameters?: Parameters;
  readonly max_rows?: number;
  readonly timeout_ms?: number;
  readonly packed?: RowLimits['packed'];
  /** Our own statements that set the session up for this one, and put it back. If `after` cannot run, the session ends. */
  readonly tuning?: { readonly before: readonly Sql[]; readonly after: readonly Sql[] };
}

interface CallerSqlOptions {
  readonly around?: [Sql, Sql];
  readonly unseen?: boolean;
}

/** One call's access to a connection. Every statement that reaches a server passes through here. */
export class Database {
  /** Children pass through this every value that their own statements read from a table or a key. */
  readonly masking: Masking;
  /** Present for an agent on a connection with a `databases` list. `server.catalog` heeds it; other listings must ask it. */
  readonly confinement: Confinement | undefined;
  readonly server: Server;
  private readonly agreedCosts = new Set<string>();

  constructor(
    readonly connection: Connection,
    private readonly wholeServer: Server,
    readonly caller: Caller,
  ) {
    const databases = openDatabases(connection, wholeServer, caller);
    this.confinement = databases && caller.actor === 'agent' ? new Confinement(databases, wholeServer) : undefined;
    this.server = this.confinement?.confine() ?? wholeServer;
    this.masking = new Masking(this);
  }

  /** A caller's read: judged, run under its limits, masked and bounded. */
  async query(request: QueryRequest, mode?: Step['mode']): Promise<RowSet> {
    const settings = limitsFor(this.connection.settings.limits, this.caller);
    const limits = { ...rowLimitsFor(settings, this.caller.output, request.max_rows), packed: request.packed };
    // One row more than is wanted shows whether the limit cut anything.
    const [result] = await this.runRead(request, (sent, server) => {
      const statement = this.check(sent, server, mode === 'profile' ? undefined : limits.maxRows + 1);
      // The rows about other databases, which are dropped later, must not use the limit up.
      const filtered = this.confinement && statement.kind === 'show';
      return { statement, limits: filtered ? { ...limits, maxRows: Infinity, packed: false } : limits, mode };
    });
    keepRows(result, limits.maxRows);
    return bound(result, settings, this.caller.output);
  }

  /** Runs what `derive` makes of a caller's checked statement, such as its EXPLAIN. The answer is whole, or an error. */
  async derived(request: QueryRequest, derive: (statement: CheckedStatement) => CheckedStatement): Promise<RowSet> {
    const [result] = await this.runRead(request, (sent, server) => ({
      statement: derive(this.check(sent, server)),
      limits: WHOLE,
    }));
    return whole(result);
  }

  /** As `derived`, between two statements of our own on the same session. If anything fails, the session is not used again. */
  async between(before: Sql, request: QueryRequest, derive: (statement: CheckedStatement) => CheckedStatement, after: Sql) {
    const stepFor = (sent: QueryRequest, server: Server) => ({ statement: derive(this.check(sent, server)), limits: WHOLE });
    const [result, opening, closing] = await this.runRead(request, stepFor, { around: [before, after] });
    return [opening!, whole(result), closing!] as const;
  }

  /** A caller's read with its true values, to be compared with another. Its rows must never reach an answer. */
  async unseen(request: QueryRequest, limits: RowLimits): Promise<RowSet> {
    const [result] = await this.runRead(
      request,
      (sent, server) => ({
        statement: this.check(sent, server, limits.maxRows + 1),
        limits,
      }),
      { unseen: true },
    );
    return result;
  }

  /** For our own statements. `scope` may be a child's arguments as they are. */
  reader({ catalog, database, schema }: Scope = {}, timeoutMs?: number): Reader {
    const scope = this.admitScope({ catalog, database, schema });
    const selectAll = async (...templates: Sql[]) => {
      const results = await this.run(scope, timeoutMs, (server) => templates.map((template) => ownStep(server, template)));
      return Promise.all(results.map(whole).map(({ columns, rows }) => mapInSlices(rows, recordMaker(columns))));
    };
    return {
      server: this.server,
      scope,
      select: async <Row>(template: Sql) => (await selectAll(template))[0] as Row[],
      selectAll: selectAll as Reader['selectAll'],
    };
  }

  /** The scope's tables as they are now, searchable. */
  schemaIndex(scope: Scope): Promise<SchemaIndex> {
    return unlessCancelled(this.connection.schemas.current(this.shared().reader(this.callerScope(scope))), this.caller.signal);
  }

  /** For work that other callers will share, which this caller's cancelling must not end. */
  shared(): Database {
    return new Database(this.connection, this.wholeServer, { ...this.caller, signal: undefined });
  }

  /** The steps are made for the very session that runs them, so a verdict always fits that server and its `sql_mode`. */
  run(scope: Scope, timeoutMs: number | undefined, stepsFor: (server: Server) => Step[], leavesState = false): Promise<RowSet[]> {
    const request = { scope, timeoutMs: timeoutFor(this.connection.settings.limits, timeoutMs), signal: this.caller.signal };
    return this.connection.read(request, (session) => {
      const running = session.run(stepsFor(session.server), request.timeoutMs);
      return leavesState ? running.catch((error: unknown) => session.close().then(() => Promise.reject(error))) : running;
    });
  }

  check(
    { sql, parameters, catalog, database = this.server.database }: QueryRequest,
    server = this.server,
    rowLimit?: number,
  ): CheckedStatement {
    const { allowFunctions, aiFunctions } = this.connection.settings;
    const statement = checkOnce(server.dialect, sql, { parameters, rowLimit, allowFunctions, aiFunctions, database });
    this.confinement?.admit(namedDatabases(statement), { catalog });
    return statement;
  }

  /** As `run`, with bare names looked up in the scope's schema first. */
  async runInScope(scope: Scope, timeoutMs: number | undefined, stepsFor: (server: Server) => Step[], leavesState = false) {
    const { schema } = scope;
    if (schema === undefined) return this.run(scope, timeoutMs, stepsFor, leavesState);
    const inSchema = (server: Server) => [ownStep(server, server.catalog.enterSchema!(schema)), ...stepsFor(server)];
    return (await this.run(scope, timeoutMs, inSchema, leavesState)).slice(1);
  }

  private runRead(request: QueryRequest, stepFor: (sent: QueryRequest, server: Server) => Step, options?: CallerSqlOptions) {
    return orWrittenOut(this, request, (sent) => this.runCallerSql(sent, (server) => stepFor(sent, server), options));
  }

  /** Gives the caller's result, and then those of the statements `around` it. */
  private async runCallerSql(
    request: QueryRequest,
    stepFor: (server: Server) => Step,
    { around, unseen }: CallerSqlOptions = {},
  ): Promise<[RowSet, ...RowSet[]]> {
    const scope = this.callerScope(request);
    const { rules } = this.masking;
    const gate = this.caller.actor === 'agent' ? new CostGate(this, scope, request.timeout_ms, this.agreedCosts) : undefined;
    let mask: StatementMask | undefined;
    let tripwire: Step[] = [];
    let step!: Step;
    const { before = [], after = [] } = request.tuning ?? {};
    const stepsFor = (server: Server) => {
      step = stepFor(server);
      if (gate) [step, tripwire] = gate.guard(step, server);
      mask = rules && new StatementMask(this, rules, scope, step.statement, server, unseen);
      const steps = around ? [ownStep(server, around[0]), step, ownStep(server, around[1])] : [step];
      const own = (templates: readonly Sql[]) => templates.map((template) => ownStep(server, template));
      return [...tripwire, ...own(before), ...(mask?.before ?? []), ...steps, ...(mask?.after ?? []), ...own(after)];
    };
    const attempt = () => this.runInScope(scope, request.timeout_ms, stepsFor, around !== undefined || after.length > 0);
    let results: RowSet[];
    try {
      results = (await (gate ? gate.run(attempt) : attempt())).slice(tripwire.length + before.length);
    } catch (error) {
      throw await withNearestNames((await mask?.applyToError(error)) ?? error, this.reader(scope), request.sql);
    }
    const own = results.splice(mask?.before.length ?? 0, around ? 3 : 1);
    const [result] = own.splice(around ? 1 : 0, 1) as [RowSet];
    await mask?.apply(result, results.slice(0, mask.before.length + mask.after.length));
    if (step.statement.kind === 'show') this.confinement?.filterListing(result, scope);
    return [result, ...own];
  }

  /** Where a caller's bare names are looked up. Unlike our own statements, they may never fall to a database off the list. */
  callerScope({ catalog, database, schema }: Scope): Scope {
    const scope = this.admitScope({ catalog, database, schema });
    if (scope.database === undefined) this.confinement?.admit([[this.wholeServer.database ?? '(none)']], scope);
    return scope;
  }

  private admitScope(scope: Scope): Scope {
    const { engine, product, catalog } = this.server;
    if (scope.schema !== undefined && !catalog.schemas) {
      throw new SluiceError(ARGUMENT_INVALID, `${product} has no schemas.`, { hint: 'Pass database instead.' });
    }
    if (engine !== 'doris' && (scope.catalog ?? INTERNAL_CATALOG) !== INTERNAL_CATALOG) {
      throw new SluiceError(OBJECT_NOT_FOUND, `${product} has only the catalog "${INTERNAL_CATALOG}".`, {
        hint: 'Leave catalog out.',
      });
    }
    if (scope.database !== undefined) this.confinement?.admit([[scope.database]], scope);
    const replacesDefault =
      this.server.database !== this.wholeServer.database &&
      [undefined, this.server.currentCatalog ?? INTERNAL_CATALOG].includes(scope.catalog);
    return replacesDefault ? { ...scope, database: scope.database ?? this.server.database } : scope;
  }
}

/** A caller's own confinement can only narrow the connection's list. */
function openDatabases({ settings: { databases } }: Connection, server: Server, { confinedTo }: Caller) {
  const own = confinedTo?.database;
  return own !== undefined && (!databases || new Confinement(databases, server).allows(own)) ? [own] : databases;
}

function ownStep(server: Server, template: Sql): Step {
  return { statement: server.dialect.build(template), limits: WHOLE };
}

function whole(result: RowSet): RowSet {
  if (result.stoppedBy || result.cutCells.length > 0)
    throw new SluiceError(EXECUTION_FAILED, 'The answer is larger than 256 MiB.');
  return result;
}
