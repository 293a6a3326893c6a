import type { Scope } from '../../engines/catalog';
import { unlessError } from '../../engines/redis/errors';
import { Reading } from '../../engines/redis/reads/reading';
import type { RedisSession } from '../../engines/redis/session';
import { BACKEND_UNAVAILABLE, EXECUTION_FAILED } from '../../errors/reasons/calls';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import { ownCommand } from '../../sql/redis/dialect';
import { textOf, type Bytes } from '../../sql/redis/quoting';
import { checkRedisWrite, type RedisWrite } from '../../sql/writes/redis-verdict';
import { asWriteRefusal } from '../../sql/writes/refusal';
import type { Database } from '../database';
import { rowLimitsFor, timeoutFor } from '../limits';
import type { Masking } from '../masking/masking';
import { mustHide } from '../redis/fragments';
import type { Runtime } from '../runtime';
import { obtainApproval, requireApprover, requireStillAllowed } from './approval';
import { shownReply, type WrittenReply } from './redis-reply';
import { countChanged, outcomeUnknown } from './transaction';

export interface CommandRequest extends Scope {
  readonly command: string;
  readonly timeout_ms?: number;
}

/** Judges one command, shows the person which keys it touches, and sends it once if they agree. */
export async function writeRedis(runtime: Runtime, database: Database, request: CommandRequest): Promise<WrittenReply> {
  const { connection, caller, server, masking } = database;
  const { limits } = connection.settings;
  const write = checked(request.command);
  const { statement, keys } = write;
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
      ...(unmasks(write, masking) ? [`It puts masked values into ${textOf(keys.at(-1)!)}, where agents can read them.`] : []),
    ],
  });
  const rowLimits = rowLimitsFor(limits, caller.output, undefined);
  const most = caller.output === 'text' ? limits.maxCellChars : limits.maxBytes;
  return connection.read(lease, async (leased) => {
    const session = leased as RedisSession;
    const now = await existingOn(session);
    if (now !== existing) throw countChanged(existing, now, 'Nothing ran.');
    const detached = /^(bitfield|setbit)$/.test(statement.text) ? 'fragment' : undefined;
    const hidesAll = await mustHide({ detached, key: keys[0] }, new Reading(session, rowLimits), masking);
    requireStillAllowed(runtime, database);
    const [answer] = await session
      .send([statement], { limits: { valueBytes: limits.maxBytes, wireBytes: limits.maxBytes } })
      .catch((error: unknown) => Promise.reject(outcomeUnknown(error)));
    try {
      return shownReply(unlessError(answer ?? null), write, masking, most, hidesAll);
    } catch (error) {
      // Not even a command that the server turned away is sent again.
      throw hasReason(error, BACKEND_UNAVAILABLE) ? new SluiceError(EXECUTION_FAILED, error.message, error.details) : error;
    }
  });
}

/** Masking goes by a key's name, so a value loses it under another. */
function unmasks({ keys, sources }: RedisWrite, { rules }: Masking): boolean {
  const isMasked = (key: Bytes) => rules?.redisKey(textOf(key)) === 'masked';
  return sources.some(isMasked) && !isMasked(keys.at(-1)!);
}

function checked(command: string) {
  try {
    return checkRedisWrite(command);
  } catch (error) {
    throw asWriteRefusal(error);
  }
}
