import { randomUUID } from 'node:crypto';
import type { SluiceError } from '../../../errors/sluice-error';
import { quoteName } from '../../../sql/mysql/dialect';
import type { Endpoint } from '../../endpoint';
import { unlessRefused } from '../../refusals';
import type { RowSet } from '../../rows';
import type { Step } from '../../session';
import { WHOLE } from '../../wire/exchange';
import { FlightClient } from './client';
import { readRows } from './rows';

/** Runs checked statements over Flight SQL, in the same place and under the same limits as its SQL session would. */
export class FlightRunner {
  readonly traceId = randomUUID();
  private readonly applied = new Map<string, string | number>();
  private entered = false;

  private constructor(
    private readonly client: FlightClient,
    private readonly endpoint: Endpoint,
  ) {}

  static async create(endpoint: Endpoint, port: number): Promise<FlightRunner> {
    return new FlightRunner(await FlightClient.create(endpoint, port), endpoint);
  }

  async run({ statement, limits }: Step, settings: Record<string, string | number>): Promise<RowSet> {
    if (!this.entered) await this.enter();
    const wanted = { sql_dialect: "'doris'", session_context: `"trace_id:${this.traceId}"`, ...settings };
    for (const [name, value] of Object.entries(wanted)) {
      if (this.applied.get(name) !== value) await this.attempt(`SET ${name} = ${value}`);
      this.applied.set(name, value);
    }
    return readRows(this.client.query(statement.text), limits);
  }

  close(reason?: SluiceError): Promise<void> {
    return this.client.close(reason);
  }

  /** A session that fails to enter its database has none, so a bare name fails and is never read from another. */
  private async enter(): Promise<void> {
    const { catalog, database } = this.endpoint;
    await this.client.signIn();
    const inCatalog = catalog === undefined || (await this.attempt(`SWITCH ${quoteName(catalog)}`));
    if (inCatalog && database !== undefined) await this.attempt(`USE ${quoteName(database)}`);
    this.entered = true;
  }

  private attempt(text: string): Promise<RowSet | undefined> {
    return unlessRefused(readRows(this.client.query(text), WHOLE));
  }
}
