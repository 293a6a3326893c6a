import { randomUUID } from 'node:crypto';
import satisfies from 'semver/functions/satisfies';
import { unlessRefused } from '../refusals';
import type { Channel } from '../wire/channel';
import { askFields } from './link';
import { isYes, type Fields } from './records';

/** Stops a session's statement from another connection. Where it cannot be sure of its aim, it does nothing. */
export type Canceller = (killer: Channel) => Promise<unknown>;

export const byTraceId =
  (traceId: string): Canceller =>
  (killer) =>
    askFields(killer, `KILL QUERY "${traceId}"`);

export const killsByTraceId = (version: string | undefined) => version !== undefined && satisfies(version, '~2.1.11 || >=3.0.7');

/** Connection ids collide between FEs, so behind a load balancer `KILL QUERY <number>` alone can stop someone else's query. */
export async function prepareCancelling(channel: Channel, version: string | undefined): Promise<Canceller | undefined> {
  if (killsByTraceId(version)) {
    const traceId = randomUUID();
    if (await unlessRefused(askFields(channel, `SET session_context = "trace_id:${traceId}"`))) return byTraceId(traceId);
  }
  const [connection] = (await unlessRefused(askFields(channel, 'SELECT CONNECTION_ID()'))) ?? [];
  const id = Object.values(connection ?? {})[0];
  const listed = (await unlessRefused(askFields(channel, 'SHOW PROCESSLIST')))?.filter((row) => row.id === id) ?? [];
  const own = listed.length === 1 ? listed[0] : listed.find((row) => isYes(row.currentconnected));
  return own?.host ? byConnection(own) : undefined;
}

/** Kills only if the FE that the killer reached lists this very connection, by its id, its client port and its login time. */
function byConnection(own: Fields): Canceller {
  return async (killer) => {
    const rows = await askFields(killer, 'SHOW PROCESSLIST');
    const [only, ...others] = rows.filter((row) => row.id === own.id);
    const same = only && ['host', 'user', 'logintime', 'fe'].every((field) => only[field] === own[field]);
    if (same && others.length === 0) await askFields(killer, `KILL QUERY ${Number(own.id)}`);
  };
}
