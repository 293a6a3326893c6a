import type { Scope } from '../../engines/catalog';
import { unlessError } from '../../engines/redis/errors';
import { asText, type TextReply } from '../../engines/redis/replies';
import type { RedisSession } from '../../engines/redis/session';
import { BACKEND_UNAVAILABLE, EXECUTION_FAILED } from '../../errors/reasons/calls';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import { ownCommand } from '../../sql/redis/dialect';
import { checkRedisWrite } from '../../sql/writes/redis-verdict';
import { asWriteRefusal } from '../../sql/writes/refusal';
import type { Database } from '../database';
import { timeoutFor } from '../limits';
import type { Runtime } from '../runtime';
import { obtainApproval, requireApprover } from './approval';
import { countChanged, outcomeUnknown } from './transaction';

export interface CommandRequest extends Scope {
  readonly command: string;
  readonly timeout_ms?: number;
}

/** These answer with what the key held. */
const GIVES_VALUES = /^(set|get\w+|[lrs]pop|zpopm..|lmove|rpoplpush|incr\w*|decr\w*|hincr\w+|bitfield|json\.numincrby)$/;

/** Judges one command, shows the person which keys it touches, and sends it once if they agree. */
export async function writeRedis(runtime: Runtime, database: Database, request: CommandRequest): Promise<TextReply> {
  const { connection, caller, server, masking } = database;
  const { limits } = connection.settings;
  const { statement, keys } = checked(request.command);
  requireApprover(database);
  const scope = database.callerScope(request);
  const lease = { scope, timeoutMs: timeoutFor(limits, request.timeout_ms), signal: caller.signal };
  const existingOn = async (session: RedisSession) =>
    (await session.send(keys.map((key) => ownCommand(['EXISTS', key])))).filter((reply) => reply === 1).length;

  const existing = await connection.read(lease, (session) => existingOn(session as RedisSession));
  await obtainApproval(runtime, database, {
    database: scope.database ?? server.database,
    statement: request.command,
    values: [],
    effects: [
      `It touches ${keys.length} key(s), of which ${existing} exist now (counted).`,
      `${server.product} cannot roll this back: it takes effect as it runs.`,
    ],
  });
  const reply = await connection.read(lease, async (session) => {
    const now = await existingOn(session as RedisSession);
    if (now !== existing) throw countChanged(existing, now, 'Nothing ran.');
    const replyLimits = { valueBytes: limits.maxCellChars, wireBytes: limits.maxBytes };
    const [answer] = await (session as RedisSession)
      .send([statement], { limits: replyLimits })
      .catch((error: unknown) => Promise.reject(outcomeUnknown(error)));
    try {
      return asText(unlessError(answer ?? null));
    } catch (error) {
      // Not even a command that the server turned away is sent again.
      throw hasReason(error, BACKEND_UNAVAILABLE) ? new SluiceError(EXECUTION_FAILED, error.message, error.details) : error;
    }
  });

  const [key, field] = [keys[0], statement.text.startsWith('h') ? statement.values[2] : undefined].map((bytes) =>
    bytes === undefined ? undefined : Buffer.from(String(bytes), 'latin1').toString(),
  );
  const masked = (value: TextReply): TextReply =>
    Array.isArray(value) ? value.map(masked) : masking.redisValue(key!, field, value);
  return GIVES_VALUES.test(statement.text) && !(statement.text === 'set' && reply === 'OK') ? masked(reply) : reply;
}

function checked(command: string) {
  try {
    return checkRedisWrite(command);
  } catch (error) {
    throw asWriteRefusal(error);
  }
}
