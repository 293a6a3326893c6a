import { randomUUID } from 'node:crypto';
import type { SluiceError } from '../../errors/sluice-error';
import type { CheckedStatement } from '../../sql/statement';
import type { Sql } from '../../sql/template';
import type { Endpoint } from '../endpoint';
import { QUIT } from '../mysql/exchange';
import { vetFunctions } from '../mysql/function-gate';
import { openChannel } from '../mysql/link';
import { unlessRefused } from '../refusals';
import { toRecords, type RowSet } from '../rows';
import type { Server, Session, Step } from '../session';
import { connectionLost, type Channel } from '../wire/channel';
import { WHOLE } from '../wire/exchange';
import { admitModelCalls } from './ai-estimate';
import { byTraceId, killsByTraceId, type Canceller } from './cancel';
import type { FlightRunner } from './flight/runner';
import { ask, askFields, noRows } from './link';
import { cleanListing } from './listings';
import { flightOf } from './server';

const KILL_TIMEOUT_MS = 3000;
const NO_ROW_LIMIT = '9223372036854775807';

/** Doris runs every statement in a text and has no read-only mode, so each travels alone and only the guard protects it. */
export class DorisSession implements Session {
  /** The settings in force on the server. They travel only when they change. */
  private readonly applied = new Map<string, string | number>([['sql_select_limit', NO_ROW_LIMIT]]);
  /** One of our own statements has changed the session, so nobody else may get it. */
  private changed = false;
  private flight: FlightRunner | undefined;
  private inFlight = false;
  private closing: Promise<void> | undefined;

  constructor(
    readonly server: Server,
    private readonly channel: Channel,
    /** The very FE that the channel leads to. */
    private readonly frontend: Endpoint,
    private cancel: Canceller | undefined,
  ) {}

  get usable(): boolean {
    return this.channel.usable && !this.changed && !this.inFlight;
  }

  async run(steps: readonly Step[], timeoutMs: number): Promise<RowSet[]> {
    // The server counts in whole seconds; the runtime's own clock keeps the exact limit.
    const query_timeout = Math.ceil(timeoutMs / 1000);
    await this.set('query_timeout', query_timeout);
    const results: RowSet[] = [];
    for (const step of steps) {
      const { statement, limits, mode } = step;
      await this.admit(statement);
      const limited = statement.kind === 'query' && limits.maxRows !== Infinity && mode !== 'profile';
      const settings = { query_timeout, sql_select_limit: limited ? limits.maxRows + 1 : NO_ROW_LIMIT };
      // SHOW CREATE heeds no limit, so it need not change the one in force.
      if (mode !== 'flight' && !statement.text.startsWith('SHOW CREATE'))
        await this.set('sql_select_limit', settings.sql_select_limit);
      this.changed ||= statement.source === undefined && /^\s*(SET|USE|SWITCH)\s/i.test(statement.text);
      const answer =
        mode === 'flight'
          ? this.overFlight(step, settings)
          : mode
            ? this.profile(statement)
            : ask(this.channel, statement.text, limits, statement);
      results.push(cleanListing(statement, (await (step.optional ? unlessRefused(answer) : answer)) ?? noRows()));
      // A limit has stopped the statement, and the session with it.
      if (!this.channel.usable) break;
    }
    return results;
  }

  async runUnguarded({ statement, limits }: Step): Promise<RowSet> {
    await this.admit(statement);
    await this.set('sql_select_limit', NO_ROW_LIMIT);
    return ask(this.channel, statement.text, limits, statement);
  }

  close(reason?: SluiceError): Promise<void> {
    return (this.closing ??= this.stop(reason));
  }

  /** The checks that need the server. */
  private async admit(statement: CheckedStatement): Promise<void> {
    if (statement.calls.length === 0 && !statement.ai) return;
    await this.set('sql_select_limit', NO_ROW_LIMIT);
    const select = async <Row>(template: Sql) =>
      toRecords<Row>(await ask(this.channel, this.server.dialect.build(template).text, WHOLE));
    if (statement.calls.length > 0) await vetFunctions(statement, select);
    if (!statement.ai || statement.kind === 'explain') return;
    const { rows } = await ask(this.channel, `EXPLAIN ${statement.text}`, WHOLE);
    await admitModelCalls(statement.ai, rows.map(([text]) => text).join('\n'));
  }

  /** Rows and time are bounded on our side as well, so a server that lacks a setting loses only some efficiency. */
  private async set(name: string, value: string | number): Promise<void> {
    if (this.applied.get(name) === value) return;
    this.applied.set(name, value);
    await unlessRefused(ask(this.channel, `SET ${name} = ${value}`, WHOLE));
  }

  private async profile(statement: CheckedStatement): Promise<RowSet> {
    const traceId = randomUUID();
    this.changed = true;
    const traced = await unlessRefused(askFields(this.channel, `SET session_context = "trace_id:${traceId}"`));
    if (traced && killsByTraceId(this.server.version)) this.cancel = byTraceId(traceId);
    await askFields(this.channel, 'SET enable_profile = true');
    await ask(this.channel, statement.text, undefined, statement);
    const [row = {}] = (await unlessRefused(askFields(this.channel, 'SELECT last_query_id()'))) ?? [];
    return { ...noRows(), profile: { traceId, queryId: Object.values(row)[0] } };
  }

  private async overFlight(step: Step, settings: Record<string, string | number>): Promise<RowSet> {
    const { FlightRunner } = await import('./flight/runner');
    this.flight ??= await FlightRunner.create(this.frontend, flightOf(this.server)!.frontend.port);
    if (!this.channel.usable) throw connectionLost('it was closed');
    // Unless it is read to its end, the statement may still be running, and closing the session stops it.
    this.inFlight = true;
    const result = await this.flight.run(step, settings);
    this.inFlight = result.stoppedBy !== undefined;
    return result;
  }

  private async stop(reason: SluiceError | undefined): Promise<void> {
    this.channel.retire(reason ?? connectionLost('it was closed'));
    const cancel = this.channel.busy && this.channel.open ? this.cancel : undefined;
    const cancelFlight = this.inFlight && killsByTraceId(this.server.version) ? byTraceId(this.flight!.traceId) : undefined;
    const killing = [cancel, cancelFlight].map((canceller) => canceller && this.kill(canceller));
    await Promise.allSettled([this.flight?.close(reason), ...killing]);
    this.channel.destroy(QUIT);
  }

  private async kill(cancel: Canceller): Promise<void> {
    const killer = await openChannel({ ...this.frontend, database: undefined });
    const deadline = setTimeout(() => killer.destroy(QUIT), KILL_TIMEOUT_MS);
    await cancel(killer).finally(() => {
      clearTimeout(deadline);
      killer.destroy(QUIT);
    });
  }
}
