import { LRUCache } from 'lru-cache';
import type { Scope } from '../../engines/catalog';
import { isMysqlBefore } from '../../engines/mysql/versions';
import { MYSQL_FAMILY, type Server, type Step } from '../../engines/session';
import { WHOLE } from '../../engines/wire/exchange';
import { BACKEND_UNAVAILABLE, CANCELLED, POOL_EXHAUSTED, TIMEOUT } from '../../errors/reasons/calls';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import { queryRunBy } from '../../sql/estimate';
import { outlineOf, unlessTooDeep } from '../../sql/outline/outline-of';
import type { CheckedStatement } from '../../sql/statement';
import type { Sql } from '../../sql/template';
import type { Connection } from '../connection';
import type { Database } from '../database';
import { mayMakeMany } from './made-rows';
import { isTripped, mysqlTripwire, ONLY_IF_SMALL, postgresTripwire, reachOf, type Reach } from './tripwire';

/** MariaDB and older MySQL weigh `max_join_size` against a plan's cost, in which a row is a fraction of one. */
const rowsACost = (server: Server) => (server.engine === 'mariadb' ? 20 : isMysqlBefore(server, '8.0.31') ? 10 : 1);

const SERVER_STATE = /^(sys\.|performance_schema\.|information_schema\.(innodb_(trx|lock)|processlist$))/i;

/** Measuring more of them takes MySQL longer than planning does. */
const MOST_TABLES_MEASURED = 200;

/** Whether the tables of a kind of query were small within the last minute. */
const smallness = new WeakMap<Connection, LRUCache<string, boolean>>();

/** Thrown from inside a batch that has not been sent. */
const ESTIMATE_FIRST = new Error('The statement needs an estimate.');

/**
 * Keeps one statement of an agent from reading more than `maxScanRows` unasked. The statement first travels behind a tripwire,
 * which the server checks in the same round trip. Only if that fires is its plan fetched and weighed.
 */
export class CostGate {
  private suspect: { query: CheckedStatement; wanted: number; key: string; reach?: Reach } | undefined;
  private verdict: 'open' | 'passed' | 'left to the server' = 'open';
  private measuring = false;
  private readonly limit: number;
  private readonly memory;

  constructor(
    private readonly database: Database,
    private readonly scope: Scope,
    private readonly timeoutMs: number | undefined,
    /** What the person has agreed to in this call. */
    private readonly agreed: Set<string>,
  ) {
    const { connection } = database;
    this.limit = connection.settings.maxScanRows;
    if (!smallness.has(connection)) smallness.set(connection, new LRUCache({ max: 1000, ttl: 60_000 }));
    this.memory = smallness.get(connection)!;
  }

  /** `attempt` sends a batch in which `guard` has had its say. */
  async run<T>(attempt: () => Promise<T>): Promise<T> {
    try {
      const result = await attempt();
      if (this.measuring && this.verdict === 'open') this.memory.set(this.suspect!.key, true);
      return result;
    } catch (error) {
      if (!this.suspect || (error !== ESTIMATE_FIRST && !isTripped(error))) throw error;
      if (this.verdict === 'open') await this.weigh(this.suspect);
      else if (this.verdict === 'left to the server') await this.ask((await import('./too-costly')).tooCostly(this.limit));
      else throw error;
      return this.run(attempt);
    }
  }

  /** The step to send, and those to send before it. */
  guard(step: Step, server: Server): [step: Step, before: Step[]] {
    const query = this.verdict === 'passed' ? undefined : queryRunBy(step.statement, server.dialect);
    if (!query) return [step, []];
    if (this.verdict === 'left to the server') return [{ ...step, scanLimit: this.limit }, []];
    const outline = outlineOf(query);
    const reach = outline && unlessTooDeep(() => reachOf(outline, this.limit));
    const makesMany = outline !== undefined && reach !== undefined && mayMakeMany(query, outline, reach, this.limit);
    // The MySQL family plans as if every table of performance_schema were full, and `sys` is made of those.
    const isServerState = (name: readonly string[]) =>
      MYSQL_FAMILY.includes(server.engine) &&
      SERVER_STATE.test(`${name.at(-2) ?? this.scope.database ?? server.database}.${name.at(-1)}`);
    if (!makesMany && reach?.tables.every(isServerState)) return [step, []];

    const key = JSON.stringify([this.scope.catalog, this.scope.database, this.scope.schema, reach]);
    this.suspect = { query, key, reach, wanted: query === step.statement ? step.limits.maxRows + 1 : Infinity };
    const small = this.memory.get(key);
    const before = (templates: Sql[]) =>
      templates.map((template) => ({ statement: server.dialect.build(template), limits: WHOLE }));
    if (!reach || makesMany || small === false || (server.engine === 'doris' && !small)) throw ESTIMATE_FIRST;
    if (server.engine === 'doris') return [step, []];
    if (!MYSQL_FAMILY.includes(server.engine)) return [step, before([postgresTripwire(reach, server)])];
    // Measuring is slow here, so in between the server's own, cruder check stands in for it. That check skips EXPLAIN ANALYZE.
    const scanLimit = Math.ceil(this.limit / rowsACost(server));
    if (small && query === step.statement) return [{ ...step, scanLimit }, []];
    if (reach.tables.length > MOST_TABLES_MEASURED) throw ESTIMATE_FIRST;
    this.measuring = true;
    // MariaDB joins unindexed columns by trying every pair, so there small tables do not make a small join.
    const checked = server.engine === 'mariadb' ? { ...step, scanLimit } : step;
    return [{ ...checked, onlyIf: ONLY_IF_SMALL }, before(mysqlTripwire(reach, server))];
  }

  private async weigh({ query, wanted, key, reach }: NonNullable<CostGate['suspect']>): Promise<void> {
    const { database, scope, limit } = this;
    const [{ estimate, tableOf }, { tooCostly }] = await Promise.all([import('./estimate'), import('./too-costly')]);
    const found = await estimate(database, { ...scope, timeout_ms: this.timeoutMs }, query, wanted, limit).catch(
      (error: unknown) => {
        if (hasReason(error, CANCELLED, TIMEOUT, BACKEND_UNAVAILABLE, POOL_EXHAUSTED)) throw error;
        return undefined;
      },
    );
    // A statement that cannot be planned fails by itself. MySQL also withholds the plan of a view, but can still judge it.
    this.verdict = found || !MYSQL_FAMILY.includes(database.server.engine) ? 'passed' : 'left to the server';
    if (!found) return;
    const isSmall = ({ role, estimatedRows = Infinity, partitions, tablets }: (typeof found.plan.nodes)[number]) =>
      role !== 'scan' ||
      (estimatedRows >= 0 &&
        estimatedRows <= (reach?.safeRows ?? 0) &&
        [partitions, tablets].every((part) => part?.read === part?.total));
    if (database.server.engine === 'doris') this.memory.set(key, found.rows <= limit && found.plan.nodes.every(isSmall));
    else if (!this.memory.has(key)) this.memory.set(key, false);
    if (found.rows > limit)
      await this.ask(tooCostly(limit, found, found.heaviest && (await tableOf(database, scope, found.heaviest))));
  }

  private async ask(refusal: SluiceError): Promise<void> {
    const { caller, connection, server } = this.database;
    const { source = '', values } = this.suspect!.query;
    const key = JSON.stringify([source, values]);
    if (!this.agreed.has(key)) {
      if (!caller.approveCost) throw refusal;
      const database = this.scope.database ?? server.database;
      const estimate = refusal.message.replace(' It did not run.', '');
      if (!(await caller.approveCost({ connection: connection.name, database, statement: source, values, estimate })))
        throw new SluiceError(refusal.reason, `${refusal.message} The person chose not to run it.`, refusal.details);
    }
    this.agreed.add(key);
    this.verdict = 'passed';
  }
}
