import { unlessError } from '../../engines/redis/errors';
import { asText, type TextReply } from '../../engines/redis/replies';
import type { RedisNode, RedisSession } from '../../engines/redis/session';
import { CANCELLED, TIMEOUT } from '../../errors/reasons/calls';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import { ownCommand } from '../../sql/redis/dialect';
import { bytesOf } from '../../sql/redis/quoting';
import type { Database } from '../database';
import { timeoutFor } from '../limits';

export interface RedisRequest {
  /** The database's number. Default: the connection's. */
  readonly database?: string | number;
  readonly timeout_ms?: number;
}

export interface NodeAnswer extends RedisNode {
  readonly reply?: TextReply;
  /** In place of the reply, from a node that refused or could not be reached. */
  readonly error?: SluiceError;
}

/** Lends a Redis session to `work`, under the call's time limit and cancelling. */
export function withRedis<T>(database: Database, request: RedisRequest, work: (session: RedisSession) => Promise<T>): Promise<T> {
  const { connection, caller } = database;
  const scope = database.callerScope({ database: request.database?.toString() });
  const timeoutMs = timeoutFor(connection.settings.limits, request.timeout_ms);
  return connection.read({ scope, timeoutMs, signal: caller.signal }, (session) => work(session as RedisSession));
}

/** One of our own reads, such as `['INFO', 'memory']`, on the connection's node or on the one at `node`. */
export function askRedis(database: Database, command: readonly string[], request: RedisRequest & { node?: string } = {}) {
  return withRedis(database, request, (session) => ask(session, command, request.node));
}

/** The same on every node of a cluster, or on the one server. One node's failure does not spoil the others' answers. */
export function askEveryNode(database: Database, command: readonly string[], request: RedisRequest = {}): Promise<NodeAnswer[]> {
  return withRedis(database, request, async (session) => {
    const asking = (await session.nodes()).map((node) =>
      ask(session, command, node.address).then(
        (reply) => ({ ...node, reply }),
        (error: unknown) =>
          error instanceof SluiceError && !hasReason(error, CANCELLED, TIMEOUT) ? { ...node, error } : Promise.reject(error),
      ),
    );
    return Promise.all(asking);
  });
}

async function ask(session: RedisSession, command: readonly string[], node?: string): Promise<TextReply> {
  const [reply] = await session.send([ownCommand(command.map(bytesOf))], { node });
  return asText(unlessError(reply));
}
