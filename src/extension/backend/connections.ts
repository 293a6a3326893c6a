import type { Server } from '../../engines/session';
import { Connection } from '../../runtime/connection';
import type { ConnectionSettings } from '../../runtime/connections/settings';
import { admitAgent, connectionNamed, runtime, surroundings } from './state';

const factsOf = ({ engine, product, version, database, currentCatalog, catalog }: Server) => ({
  engine,
  product,
  version,
  database,
  currentCatalog,
  hasSchemas: catalog.schemas !== undefined,
});

export type ServerFacts = ReturnType<typeof factsOf>;

const server = async (connection: string, signal: AbortSignal) => factsOf(await connectionNamed(connection).server(signal));

export const connectionMethods = {
  server,
  serverForAgent: (connection: string, signal: AbortSignal) => (admitAgent(), server(connection, signal)),

  /** Reaches a server that has no connection yet. */
  async tryConnecting({ settings, password }: { settings: ConnectionSettings; password?: string }, signal: AbortSignal) {
    const storedPasswords = async (key: string) => password ?? surroundings.storedPasswords(key);
    const trial = new Connection('trial', settings, { ...surroundings, storedPasswords });
    try {
      return factsOf(await trial.server(signal));
    } finally {
      await trial.close();
    }
  },

  reset: (connection: string) => runtime.reset(connection),

  /** `exit` ends only this thread. Unlike being terminated, it runs the handlers that stop child processes. */
  close: (): Promise<void> => runtime.close().then(() => process.exit()),
};
