import type { SluiceError } from '../../errors/sluice-error';
import { mysqlDialect } from '../../sql/mysql/dialect';
import type { Sql } from '../../sql/template';
import type { Endpoint } from '../endpoint';
import { toRecords, type RowSet } from '../rows';
import { normaliseVersion, type Server, type Session, type Step } from '../session';
import { connectionLost, type Channel } from '../wire/channel';
import { WHOLE } from '../wire/exchange';
import { commandsFor } from './binding';
import { mysqlCatalog } from './catalog';
import { statementError } from './errors';
import { QUIT, sendCommands, type Command } from './exchange';
import { vetFunctions } from './function-gate';
import { firstRow, openChannel } from './link';

const SAFEGUARDS = [
  // GROUP_CONCAT cuts its value at 1 KiB by default, and says so only in a warning.
  'SET NAMES utf8mb4, autocommit = 1, group_concat_max_len = 33554432, wait_timeout = 28800',
  // START TRANSACTION READ ONLY would still let DROP and TRUNCATE through.
  'SET SESSION TRANSACTION READ ONLY',
];

/** Tells one server from another behind a shared address. */
const INSTANCE = "CONCAT_WS(' ', @@hostname, @@port, @@server_id)";
const NO_LIMIT = '18446744073709551615';
const KILL_TIMEOUT_MS = 3000;

interface Identity {
  sql_mode: string | null;
  account: string;
  db: string | null;
  thread: number;
  instance: string;
  read_only: number | string;
  folds: number | string;
}

export class MysqlSession implements Session {
  /** The limits in force on the server. They travel only when they change. */
  private appliedLimits: string | undefined;
  /** A stored function can change the session, so the safeguards are sent again after one. */
  private tainted = false;
  /** An approved write whose socket dies is left to finish or roll back by itself. */
  private writing = false;
  private readonly openedAt = performance.now();
  private closing: Promise<void> | undefined;

  private constructor(
    readonly server: Server,
    private readonly channel: Channel,
    private readonly endpoint: Endpoint,
    private readonly identity: Identity,
  ) {}

  static async open(channel: Channel, endpoint: Endpoint, engine: 'mysql' | 'mariadb', version: string): Promise<MysqlSession> {
    const identity = await firstRow<Identity>(
      channel,
      ...SAFEGUARDS,
      `SELECT @@sql_mode AS sql_mode, CURRENT_USER() AS account, DATABASE() AS db, CONNECTION_ID() AS thread,
        ${INSTANCE} AS instance, @@global.read_only AS read_only, @@lower_case_table_names AS folds`,
    );
    const server: Server = {
      engine,
      product: engine === 'mysql' ? 'MySQL' : 'MariaDB',
      version: normaliseVersion(version),
      deploymentMode: /^(0|OFF)$/.test(String(identity.read_only)) ? 'primary' : 'replica',
      user: identity.account,
      database: identity.db ?? undefined,
      foldsDatabaseNames: Number(identity.folds) > 0,
      dialect: mysqlDialect(engine, identity.sql_mode ?? '', normaliseVersion(version)),
      catalog: mysqlCatalog,
    };
    return new MysqlSession(server, channel, endpoint, identity);
  }

  get usable(): boolean {
    return this.channel.usable;
  }

  async run(steps: readonly Step[], timeoutMs: number): Promise<RowSet[]> {
    const select = async <Row>(template: Sql) =>
      toRecords<Row>((await this.send([{ statement: this.server.dialect.build(template), limits: WHOLE }], timeoutMs))[0]!);
    const calling = steps.filter((step) => step.statement.calls.length > 0);
    for (const { statement } of calling) await vetFunctions(statement, select);
    try {
      return await this.send(steps, timeoutMs);
    } finally {
      this.tainted ||= calling.length > 0;
    }
  }

  async runUnguarded(step: Step): Promise<RowSet> {
    this.writing = true;
    const { failure, results } = await sendCommands(this.channel, commandsFor(step, this.server));
    if (failure) throw statementError(failure, step.statement);
    // With RETURNING, MariaDB sends the rows in place of their number.
    return { affectedRows: results[0]!.rows.length, ...results[0]! };
  }

  close(reason?: SluiceError): Promise<void> {
    return (this.closing ??= this.stop(reason));
  }

  private async send(steps: readonly Step[], timeoutMs: number): Promise<RowSet[]> {
    const commands: (Command & { step?: Step })[] = [];
    if (this.tainted) {
      commands.push(...SAFEGUARDS.map((text) => ({ text })));
      this.appliedLimits = undefined;
    }
    for (const step of steps) {
      // SHOW CREATE heeds no limit, so it need not change those in force.
      const text = step.optional && step.statement.text.startsWith('SHOW CREATE') ? undefined : this.limitsFor(step, timeoutMs);
      if (text && text !== this.appliedLimits) commands.push({ text: (this.appliedLimits = text) });
      commands.push(...commandsFor(step, this.server).map((command) => ({ ...command, step, optional: step.optional })));
    }
    this.tainted = false;
    const { failure, spoiled, results } = await sendCommands(this.channel, commands);
    if (!failure || !spoiled) return results;
    const { step } = commands[failure.index]!;
    if (!step) this.channel.retire();
    throw statementError(failure, step?.statement);
  }

  private limitsFor({ statement, limits, scanLimit }: Step, timeoutMs: number): string {
    // Under EXPLAIN the setting would change the plan that is shown.
    const rows = statement.kind === 'explain' || limits.maxRows === Infinity ? NO_LIMIT : limits.maxRows + 1;
    const time =
      this.server.engine === 'mariadb'
        ? `max_statement_time = ${timeoutMs / 1000}`
        : `max_execution_time = ${Math.ceil(timeoutMs)}`;
    return `SET SESSION sql_select_limit = ${rows}, max_join_size = ${scanLimit ?? NO_LIMIT}, ${time}`;
  }

  private async stop(reason: SluiceError | undefined): Promise<void> {
    this.channel.retire(reason ?? connectionLost('it was closed'));
    // Closing the socket alone leaves the statement running until it next writes.
    if (this.channel.busy && (this.channel.open || !this.writing)) await this.kill().catch(() => {});
    this.channel.destroy(QUIT);
  }

  /** On the same instance the thread id can only be ours, unless the server has restarted, which would close our socket. */
  private async kill(): Promise<void> {
    const killer = await openChannel(this.endpoint);
    const deadline = setTimeout(() => killer.destroy(QUIT), KILL_TIMEOUT_MS);
    try {
      const { instance } = await firstRow<Identity>(killer, `SELECT ${INSTANCE} AS instance`);
      if (instance === this.identity.instance && (this.channel.open || (await this.predatesUs(killer))))
        await firstRow(killer, `KILL ${Number(this.identity.thread)}`);
    } finally {
      clearTimeout(deadline);
      killer.destroy(QUIT);
    }
  }

  /** The server counts its uptime in whole seconds, so it may be one too high. */
  private async predatesUs(killer: Channel): Promise<boolean> {
    const { Value: uptime } = await firstRow<{ Value: string }>(killer, "SHOW GLOBAL STATUS LIKE 'Uptime'");
    return Number(uptime) - 1 >= (performance.now() - this.openedAt) / 1000;
  }
}
