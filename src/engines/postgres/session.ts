import type { Duplex } from 'node:stream';
import { serialize } from 'pg-protocol/dist/serializer';
import type { SluiceError } from '../../errors/sluice-error';
import { loadPostgresDialect } from '../../sql/postgres/dialect';
import { toRecords, type RowSet } from '../rows';
import type { Server, Session, Step } from '../session';
import { Channel, connectionLost } from '../wire/channel';
import { WHOLE } from '../wire/exchange';
import { Batcher, type Command } from './batch';
import { statementError } from './errors';
import { FRAMES, type ServerError } from './exchange';
import { describeServer, IDENTITY, typeNamesWhere, type Identity } from './identify';
import { readTransaction, ROLLBACK, UNLOCK, type Traits } from './read-transaction';

/** A signed-in stream, and the means to stop what runs on it. */
export interface PostgresLink {
  readonly stream: Duplex;
  /** The backend's process id as the handshake gave it. A pooler makes one up. */
  readonly processId?: number;
  /** Asks the server to end the running statement. */
  cancel(): Promise<void>;
}

/** A cancel request that overtakes its statement is lost, so it is repeated while the statement runs on. */
const CANCEL_PAUSES_MS = [20, 100, 400];

export class PostgresSession implements Session {
  server!: Server;
  private readonly channel: Channel;
  private readonly batcher: Batcher;
  private readonly typeNames = new Map<string, string>();
  private traits!: Traits;
  private closing: Promise<void> | undefined;

  private constructor(private readonly link: PostgresLink) {
    this.channel = new Channel(link.stream, FRAMES);
    this.batcher = new Batcher(this.channel);
  }

  static async open(link: PostgresLink): Promise<PostgresSession> {
    const session = new PostgresSession(link);
    try {
      const commands = [IDENTITY, typeNamesWhere('everyday')].map((text) => ({ text, limits: WHOLE }));
      const [[identityRows, types]] = await Promise.all([session.send(commands), loadPostgresDialect()]);
      const identity = toRecords<Identity>(identityRows!)[0]!;
      const major = parseInt(identity.version);
      session.server = describeServer(identity, await loadPostgresDialect(major));
      session.batcher.padsFloats = major < 12;
      session.traits = {
        major,
        gatesSuperuser: identity.superuser && session.server.engine === 'postgres',
        shedsRights: identity.superuser && identity.can_shed,
        hasJit: session.server.engine === 'postgres' && major >= 11,
        // On some other systems the setting is an error.
        watchesClient: major >= 14 && /^PostgreSQL .* on (?!wasm)\S+-linux/.test(identity.banner),
      };
      session.batcher.keepsPrepared = identity.pid === (link.processId ?? identity.pid);
      session.learnTypes(types!);
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  get usable(): boolean {
    return this.channel.usable;
  }

  async run(steps: readonly Step[], timeoutMs: number): Promise<RowSet[]> {
    // Behind a pooler, the unlock would reach a backend that is no longer ours.
    const mayHoldLocks = this.batcher.keepsPrepared && steps.some((step) => step.statement.calls.length > 0);
    const results = await this.send(
      readTransaction(steps, timeoutMs, this.traits),
      mayHoldLocks ? [ROLLBACK, UNLOCK] : [ROLLBACK],
    );
    await this.nameTypes(results);
    return results;
  }

  async runUnguarded({ statement, limits }: Step): Promise<RowSet> {
    const explainFailure = (error: ServerError) => statementError(error, statement, /timeout/.test(error.message));
    const results = await this.send([{ text: statement.text, values: statement.values, limits, explainFailure }]);
    await this.nameTypes(results);
    return results[0]!;
  }

  close(reason?: SluiceError): Promise<void> {
    return (this.closing ??= this.stop(reason));
  }

  private async stop(reason: SluiceError | undefined): Promise<void> {
    // The session is never used again, so a late cancel request cannot hit another statement.
    this.channel.retire(reason ?? connectionLost('it was closed'));
    for (const pause of CANCEL_PAUSES_MS) {
      if (!this.channel.busy) break;
      await this.link.cancel();
      await new Promise((resolve) => setTimeout(resolve, pause));
      // With no reason, rows were arriving, so the statement had started and one request is enough.
      if (!reason) break;
    }
    this.channel.destroy(serialize.end());
  }

  /** After an error the server skips the rest of a batch, so `cleanup` is then sent again on its own. */
  private async send(commands: readonly Command[], cleanup: readonly Command[] = []): Promise<RowSet[]> {
    const { failure, spoiled, results } = await this.batcher.send([...commands, ...cleanup]);
    if (failure && cleanup.length > 0) await this.send(cleanup).catch(() => this.channel.retire());
    if (!failure || !spoiled) return results;
    throw commands[failure.index]?.explainFailure?.(failure) ?? statementError(failure, undefined, false);
  }

  private async nameTypes(results: readonly RowSet[]): Promise<void> {
    const columns = results.flatMap((result) => result.columns);
    const unknown = columns.map((column) => column.type).filter((id) => !this.typeNames.has(id));
    if (unknown.length > 0 && this.usable) {
      const [types] = await this.send([{ text: typeNamesWhere('listed'), values: [`{${unknown.join()}}`], limits: WHOLE }]);
      this.learnTypes(types!);
    }
    for (const column of columns) column.type = this.typeNames.get(column.type) ?? 'unknown';
  }

  private learnTypes({ rows }: RowSet): void {
    for (const [id, name] of rows) this.typeNames.set(String(id), String(name));
  }
}
