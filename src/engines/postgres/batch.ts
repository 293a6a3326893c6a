import { serialize } from 'pg-protocol/dist/serializer';
import type { SluiceError } from '../../errors/sluice-error';
import type { Scalar } from '../../sql/statement';
import type { RowLimits } from '../rows';
import type { Channel } from '../wire/channel';
import { PostgresExchange, type ServerError } from './exchange';

export interface Command {
  readonly text: string;
  readonly values?: readonly Scalar[];
  readonly reusable?: boolean;
  /** Present when the rows are wanted. */
  readonly limits?: RowLimits;
  /** Suspends the portal after this many rows. */
  readonly portalRows?: number;
  readonly explainFailure?: (error: ServerError) => SluiceError | undefined;
}

const MOST_PREPARED = 200;
const DESCRIBE = serialize.describe({ type: 'P' });

/** Sends commands by the extended protocol, which refuses stacked statements, all in one write. */
export class Batcher {
  /** Off until the server is known to be ours alone: behind a pooler the next transaction may get another backend. */
  keepsPrepared = false;
  /** Before version 12 an exact float comes with more digits than it needs. */
  padsFloats = false;
  private readonly prepared = new Map<string, string>();
  private named = 0;

  constructor(private readonly channel: Channel) {}

  async send(commands: readonly Command[]): Promise<PostgresExchange> {
    const messages: Buffer[] = [];
    const parsing: [text: string, name: string][] = [];
    for (const { text, values = [], reusable, limits, portalRows } of commands) {
      let name = reusable ? this.prepared.get(text) : undefined;
      if (name === undefined) {
        name = reusable && this.keepsPrepared && this.prepared.size < MOST_PREPARED ? `sluice_${this.named++}` : '';
        parsing.push([text, name]);
        messages.push(serialize.parse({ name, text }));
      }
      messages.push(serialize.bind({ statement: name, values: values.map((value) => (value === null ? null : String(value))) }));
      if (limits) messages.push(DESCRIBE);
      messages.push(serialize.execute({ rows: portalRows }));
    }
    messages.push(serialize.sync());
    const exchange = new PostgresExchange(
      commands.map((command) => command.limits),
      this.padsFloats,
    );
    await this.channel.send(Buffer.concat(messages), exchange);
    for (const [text, name] of parsing.slice(0, exchange.parsed)) if (name) this.prepared.set(text, name);
    return exchange;
  }
}
