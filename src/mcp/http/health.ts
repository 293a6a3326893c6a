import { version } from '../../../package.json';
import { SluiceError } from '../../errors/sluice-error';
import type { Caller } from '../../runtime/caller';
import { unlessCancelled } from '../../runtime/cancellation';
import { SERVER_ANSWERS } from '../../runtime/capabilities/availability';
import type { Connection } from '../../runtime/connection';
import { Database } from '../../runtime/database';
import type { Runtime } from '../../runtime/runtime';
import { sendJson, type Routes } from './messages';
import type { Service } from './settings';

const TIMEOUT_SECONDS = 2;
/** Anyone may ask, so askers share a check. */
const SHARED_MS = 1000;

/** Ready means that some database answers: one that is down must not take every replica away from the users of the others. */
export function healthRoutes(runtime: Runtime, { edition, settings }: Service): Routes {
  const about = { service: edition.serviceName, version };

  async function answers(connection: Connection, caller: Caller): Promise<void> {
    try {
      await SERVER_ANSWERS.run(new Database(connection, await connection.server(caller.signal), caller));
    } catch (error) {
      // Where users bring their own accounts the service needs none, and a refusal shows that the server is there.
      const refused = error instanceof SluiceError && error.details.cause === 'password';
      if (!refused || !settings.databaseLogin?.connections.includes(connection.name)) throw error;
    }
  }
  async function check(): Promise<unknown> {
    const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    const caller: Caller = { surface: 'http', identity: 'readiness', actor: 'agent', output: 'json', signal };
    return unlessCancelled(Promise.any(runtime.connections(caller).map((connection) => answers(connection, caller))), signal);
  }

  let shared: Promise<boolean> | undefined;
  const alive =
    (status: string): Routes[string] =>
    ({ response }) =>
      sendJson(response, 200, { status, ...about, checks: { process: 'alive' } });
  return {
    'GET /live': alive('alive'),
    ...(edition.healthPath && { [`GET ${edition.healthPath}`]: alive('healthy') }),
    async 'GET /ready'({ response }) {
      shared ??= check()
        .then(
          () => true,
          () => false,
        )
        .finally(() => setTimeout(() => (shared = undefined), SHARED_MS).unref());
      const status = (await shared) ? 'ready' : 'not_ready';
      const checks = { service: 'ready', [edition.databaseWord]: status };
      sendJson(response, status === 'ready' ? 200 : 503, { status, ...about, checks, timeout_seconds: TIMEOUT_SECONDS });
    },
  };
}
