import type { SluiceError } from '../../errors/sluice-error';
import { argumentsOf, ownCommand } from '../../sql/redis/dialect';
import type { CheckedStatement } from '../../sql/statement';
import type { Endpoint } from '../endpoint';
import type { RowSet } from '../rows';
import type { Server, Session, Step } from '../session';
import { connectionLost } from '../wire/channel';
import { unlessError } from './errors';
import { openLink, type Link } from './link';
import { asList, asText, ErrorReply, type Reply } from './replies';
import type { ReplyLimits } from './reply-reader';

export interface RedisNode {
  /** `host:port`. */
  readonly address: string;
  readonly role: 'primary' | 'replica';
  /** The cluster's name for it. */
  readonly id?: string;
}

export interface Route {
  /** The address of the node to ask. Default: the connection's own. Either way, a key that lives elsewhere is followed. */
  readonly node?: string;
  readonly limits?: ReplyLimits;
}

const MOST_REDIRECTS = 5;

/** One server, or a whole cluster, with a link to each node that has been needed so far. */
export class RedisSession implements Session {
  private readonly links = new Map<string, Link>();
  private readonly home: string;
  private ended: SluiceError | undefined;

  constructor(
    readonly server: Server,
    private readonly endpoint: Endpoint,
    link: Link,
  ) {
    this.links.set((this.home = `${endpoint.host}:${endpoint.port}`), link);
  }

  get usable(): boolean {
    return !this.ended && this.links.get(this.home)!.open;
  }

  /** For commands made with the `sql` tag. The reply is the one cell `value`, as JSON if it is an array. */
  async run(steps: readonly Step[]): Promise<RowSet[]> {
    return (await this.send(steps.map((step) => step.statement))).map((reply) => {
      const value = asText(unlessError(reply));
      const rows = [[Array.isArray(value) ? JSON.stringify(value) : value]];
      return { columns: [{ name: 'value', type: 'string' }], rows, cutCells: [], bytes: 0 };
    });
  }

  /** A reply for each command, in one round trip for each node that is involved. An error is a reply like any other. */
  async send(commands: readonly CheckedStatement[], { node = this.home, limits }: Route = {}): Promise<Reply[]> {
    const replies: Reply[] = [];
    const queue = [{ node, asking: false, redirects: 0, indexes: [...commands.keys()] }];
    for (let batch; (batch = queue.shift());) {
      const { asking, redirects, indexes } = batch;
      if (indexes.length === 0) continue;
      const sent = indexes.flatMap((index) => [...(asking ? [['ASKING']] : []), argumentsOf(commands[index]!)]);
      const answers = (await (await this.linkTo(batch.node)).send(sent, limits)).filter((_, at) => !asking || at % 2 === 1);
      for (const [at, reply] of answers.entries()) {
        replies[indexes[at]!] = reply;
        const [, kind, target] = (reply instanceof ErrorReply && /^(MOVED|ASK) \d+ (\S+)$/.exec(reply.message)) || [];
        if (!target || redirects >= MOST_REDIRECTS) continue;
        const next = { node: this.completed(target), asking: kind === 'ASK', redirects: redirects + 1, indexes: [] as number[] };
        const waiting = queue.find((other) => other.node === next.node && other.asking === next.asking);
        (waiting ?? queue[queue.push(next) - 1]!).indexes.push(indexes[at]!);
      }
    }
    return replies;
  }

  /** Every node that serves slots, sorted by address; or the one server. */
  async nodes(): Promise<RedisNode[]> {
    const { deploymentMode } = this.server;
    if (deploymentMode !== 'cluster') return [{ address: this.home, role: deploymentMode === 'replica' ? 'replica' : 'primary' }];
    const [ranges] = await this.send([ownCommand(['CLUSTER', 'SLOTS'])]);
    const nodes = new Map<string, RedisNode>();
    for (const range of asList(asText(unlessError(ranges)))) {
      for (const [index, node] of asList(range).slice(2).entries()) {
        const [host, port, id] = asList(node);
        const address = this.completed(`${host ?? ''}:${port}`);
        nodes.set(address, { address, role: index === 0 ? 'primary' : 'replica', id: String(id) });
      }
    }
    return [...nodes.values()].sort((a, b) => (a.address < b.address ? -1 : 1));
  }

  /** The nodes among which the keys are shared out. */
  async shards(): Promise<string[]> {
    const nodes = await this.nodes();
    return nodes.filter((node) => node.role === 'primary' || nodes.length === 1).map((node) => node.address);
  }

  /** Redis cannot stop a command that has started, so only commands of bounded cost are ever sent. */
  async close(reason = connectionLost('it was closed')): Promise<void> {
    this.ended ??= reason;
    for (const link of this.links.values()) link.close(reason);
  }

  /** A node that names no host is on the one that we reached. */
  private completed(address: string): string {
    return address.replace(/^\??(?=:\d+$)/, this.endpoint.host);
  }

  private async linkTo(address: string): Promise<Link> {
    if (!this.ended && !this.links.get(address)?.open) {
      const colon = address.lastIndexOf(':');
      const other = { socket: undefined, host: address.slice(0, colon), port: Number(address.slice(colon + 1)) };
      this.links.set(address, (await openLink({ ...this.endpoint, ...(address !== this.home && other) })).link);
    }
    if (!this.ended) return this.links.get(address)!;
    await this.close();
    throw this.ended;
  }
}
