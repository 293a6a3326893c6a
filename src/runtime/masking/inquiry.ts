import type { Scope } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import { POSTGRES_FAMILY, type Server, type Step } from '../../engines/session';
import { WHOLE } from '../../engines/wire/exchange';
import type { Query } from '../../sql/outline/outline';
import { unlessTooDeep } from '../../sql/outline/outline-of';
import type { PostgresDialect } from '../../sql/postgres/dialect';
import type { Database } from '../database';
import type { Configuration } from './configuration';
import { keyOf, type DefinitionSource, type Definitions, type Lookup, type Wanted } from './definitions';
import { Memory } from './memory';
import { mysqlDefinitions } from './mysql-definitions';
import { doubted, unknownShape, type Origin, type Shape, type StoredText } from './origin';
import { postgresDefinitions } from './postgres-definitions';
import { proofFor } from './row-description';
import type { MaskRules } from './rules';
import type { Findings } from './text-samples';
import { Tracer } from './tracer';

export interface Trace {
  readonly shape: Shape;
  readonly touched: Origin;
  readonly callsRoutine: boolean;
  readonly configuration: ReadonlySet<Configuration>;
  readonly wanted: readonly Wanted[];
  /** Present if the query cuts a text: those of which it is not yet known whether they hold JSON. */
  readonly unexamined?: readonly StoredText[];
}

export interface Forecast {
  /** Reads the definitions that the query will most likely need. */
  readonly lookup: Lookup;
  /** All were plain tables when last seen. */
  readonly plain: boolean;
  /** The trace over remembered definitions, if the result itself shows that they still hold. */
  proven(result: RowSet): Trace | undefined;
}

const LOST = doubted('the statement is nested too deeply to follow');

/** Each query's last trace, with all that it was made from. */
const traces = new WeakMap<Query, { trace: Trace; from: readonly unknown[] }>();

/** Traces one query over definitions that are read afresh for it. */
export class Inquiry {
  readonly source: DefinitionSource;
  readonly postgres: boolean;
  private readonly memory;
  private readonly scopeKey: string;
  /** Present once the query is known to cut a text. */
  private findings: Findings | undefined;

  constructor(
    private readonly database: Database,
    private readonly rules: MaskRules,
    private readonly scope: Scope,
    private readonly query: Query | undefined,
    private readonly parameters: readonly unknown[] = [],
  ) {
    const { server, connection } = database;
    const current = scope.database ?? server.database;
    this.postgres = POSTGRES_FAMILY.includes(server.engine);
    this.source = this.postgres
      ? postgresDefinitions(server.dialect as PostgresDialect, current!)
      : mysqlDefinitions(server, current);
    this.memory = Memory.of(connection);
    this.scopeKey = `${scope.catalog}\0${current}\0${scope.schema}\0`;
  }

  forecast(thorough: boolean): Forecast {
    const recall = (key: string) => this.memory.definitions.get(this.scopeKey + key);
    const trace = this.trace({ get: recall }, thorough);
    const { wanted } = trace;
    if (trace.unexamined) this.findings = new Map();
    const plain = wanted.every((one) => recall(keyOf(one))?.every((found) => 'columns' in found && !found.view));
    const holds =
      plain && !thorough
        ? proofFor(
            this.query,
            wanted.flatMap((one) => recall(keyOf(one))!),
          )
        : undefined;
    return { lookup: this.lookup(holds ? [] : wanted), plain, proven: (result) => (holds?.(result) ? trace : undefined) };
  }

  stepsOf({ statements }: Lookup, server: Server): Step[] {
    return statements.map((template) => ({ statement: server.dialect.build(template), limits: WHOLE, optional: true }));
  }

  /** Reads whatever `known` lacks, until the trace asks for nothing new. */
  async settle(known: Definitions, thorough: boolean): Promise<Trace> {
    for (const asked = new Set<string>(); ;) {
      const trace = this.trace(known, thorough);
      const lacking = (list: readonly Wanted[]) => list.filter((one) => !known.has(keyOf(one)));
      const missing = lacking(trace.wanted).filter((one) => !asked.has(keyOf(one)));
      if (missing.length === 0 && trace.unexamined && (!this.findings || trace.unexamined.length > 0)) {
        const { examine } = await import('./text-samples');
        const found = await examine(this.database, this.scope, this.rules, trace.unexamined);
        this.findings = new Map([...(this.findings ?? []), ...found]);
        continue;
      }
      if (missing.length === 0) {
        for (const [key, found] of known) this.memory.definitions.set(this.scopeKey + key, found);
        return trace;
      }
      for (const one of missing) asked.add(keyOf(one));
      const lookup = this.lookup(missing);
      const results: RowSet[] = await this.database.runInScope(this.scope, undefined, (server) => this.stepsOf(lookup, server));
      for (const [key, found] of lookup.read(results)) known.set(key, found);
      const others = await this.source.fallback?.(this.database.reader(this.scope), lacking(missing));
      for (const [key, found] of others ?? []) known.set(key, found);
    }
  }

  private lookup(wanted: readonly Wanted[]): Lookup {
    const lookup = this.source.lookup(wanted);
    return { statements: lookup.statements, read: (results) => this.memory.read(this.scopeKey, wanted, lookup, results) };
  }

  private trace(definitions: Pick<Definitions, 'get'>, thorough: boolean): Trace {
    const { rules, postgres, parameters, query, source, findings } = this;
    const inputsOf = ({ wanted }: Trace) => [
      rules,
      parameters,
      thorough,
      findings,
      ...wanted.map((one) => definitions.get(keyOf(one))),
    ];
    const last = query && traces.get(query);
    if (last && inputsOf(last.trace).every((input, index) => input === last.from[index])) return last.trace;

    const tracer = new Tracer({ rules, definitions, postgres, parameters, thorough, findings, isBuiltIn: source.isBuiltIn });
    const shape = query && unlessTooDeep(() => tracer.query(query));
    if (!shape) return { shape: unknownShape(LOST), touched: LOST, callsRoutine: true, configuration: new Set(), wanted: [] };
    const { touched, callsRoutine, configuration, defined, unexamined } = tracer;
    const trace = {
      shape,
      touched,
      callsRoutine,
      configuration,
      wanted: [...defined.wanted.values()],
      unexamined: unexamined && [...unexamined.values()],
    };
    traces.set(query, { trace, from: inputsOf(trace) });
    return trace;
  }
}
