import type { SluiceError } from '../../errors/sluice-error';
import type { CheckedStatement } from '../../sql/statement';
import type { Sql } from '../../sql/template';
import type { Endpoint } from '../endpoint';
import { QUIT } from '../mysql/exchange';
import { vetFunctions } from '../mysql/function-gate';
import { openChannel } from '../mysql/link';
import { toRecords, type RowSet } from '../rows';
import type { Server, Session, Step } from '../session';
import { connectionLost, type Channel } from '../wire/channel';
import { WHOLE } from '../wire/exchange';
import { admitModelCalls } from './ai-estimate';
import { byTraceId, killsByTraceId, type Canceller } from './cancel';
import { ask } from './link';
import { cleanListing } from './listings';
import { optional } from './records';

const KILL_TIMEOUT_MS = 3000;
const ASKS_NO_TABLE = /^(SET |SELECT \w+\(\)$)/;
const NO_ROW_LIMIT = '9223372036854775807';

/** Doris runs every statement in a text and has no read-only mode, so each travels alone and only the guard protects it. */
export class DorisSession implements Session {
  /** The settings in force on the server. They travel only when they change. */
  private readonly applied = new Map<string, string | number>([['sql_select_limit', NO_ROW_LIMIT]]);
  /** One of our own statements has changed the session, so nobody else may get it. */
  private changed = false;
  private closing: Promise<void> | undefined;

  constructor(
    readonly server: Server,
    private readonly channel: Channel,
    /** The very FE that the channel leads to. */
    private readonly frontend: Endpoint,
    private cancel: Canceller | undefined,
  ) {}

  get usable(): boolean {
    return this.channel.usable && !this.changed;
  }

  async run(steps: readonly Step[], timeoutMs: number): Promise<RowSet[]> {
    // The server counts in whole seconds; the runtime's own clock keeps the exact limit.
    await this.set('query_timeout', Math.ceil(timeoutMs / 1000));
    const results: RowSet[] = [];
    for (const { statement, limits, optional: canFail } of steps) {
      await this.admit(statement);
      const limited = statement.kind === 'query' && limits.maxRows !== Infinity;
      // Nothing may come between a query and the question for its id.
      if (!ASKS_NO_TABLE.test(statement.text)) await this.set('sql_select_limit', limited ? limits.maxRows + 1 : NO_ROW_LIMIT);
      if (statement.source === undefined) this.noteChange(statement.text);
      const answer = ask(this.channel, statement.text, limits, statement);
      const result = await (canFail ? optional(answer) : answer);
      results.push(result ? cleanListing(statement, result) : { columns: [], rows: [], cutCells: [], bytes: 0 });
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
  async admit(statement: CheckedStatement): Promise<void> {
    if (statement.calls.length === 0 && !statement.ai) return;
    await this.set('sql_select_limit', NO_ROW_LIMIT);
    const select = async <Row>(template: Sql) =>
      toRecords<Row>(await ask(this.channel, this.server.dialect.build(template).text, WHOLE));
    if (statement.calls.length > 0) await vetFunctions(statement, select);
    if (!statement.ai || statement.kind === 'explain') return;
    const { rows } = await ask(this.channel, `EXPLAIN ${statement.text}`, WHOLE);
    admitModelCalls(
      statement.ai,
      rows.flatMap(([text]) => String(text).split('\n')),
    );
  }

  /** Rows and time are bounded on our side as well, so a server that lacks a setting loses only some efficiency. */
  private async set(name: string, value: string | number): Promise<void> {
    if (this.applied.get(name) === value) return;
    this.applied.set(name, value);
    await optional(ask(this.channel, `SET ${name} = ${value}`, WHOLE));
  }

  private noteChange(text: string): void {
    this.changed ||= /^\s*(SET|USE|SWITCH)\s/i.test(text);
    const traceId = /^SET session_context = 'trace_id:([\w-]+)'$/.exec(text)?.[1];
    if (traceId && killsByTraceId(this.server.version)) this.cancel = byTraceId(traceId);
  }

  private async stop(reason: SluiceError | undefined): Promise<void> {
    this.channel.retire(reason ?? connectionLost('it was closed'));
    if (this.cancel && this.channel.busy && this.channel.open) await this.kill(this.cancel).catch(() => {});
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
