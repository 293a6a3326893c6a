import { CONNECTION_NOT_FOUND, CONNECTION_REQUIRED } from '../errors/reasons/connections';
import { SluiceError } from '../errors/sluice-error';
import { AuditLog } from './audit';
import type { Caller } from './caller';
import { Connection, type Surroundings } from './connection';
import type { ConnectionSettings, ConnectionSource } from './connections/settings';
import { Cursors } from './cursors';
import { Pause } from './pause';
import { RunningCalls } from './running-calls';
import { StoredAnswers } from './stored-answers';

/** The settings that can change under open sessions. Any other change makes a new route, which shares nothing with the old. */
const routeOf = ({ access, allowFunctions, limits, mask, maxScanRows, databases, ...route }: ConnectionSettings) =>
  JSON.stringify(route);

type Viewer = Pick<Caller, 'actor' | 'confinedTo'>;

/** A set of named connections and all the state that is kept about them. */
export class Runtime {
  readonly audit: AuditLog;
  readonly cursors: Cursors;
  readonly pause: Pause;
  readonly running: RunningCalls;
  readonly answers = new StoredAnswers();
  private readonly open = new Map<string, Connection>();
  private applied: ReadonlyMap<string, ConnectionSettings> | undefined;

  constructor(
    private readonly source: ConnectionSource,
    readonly surroundings: Surroundings,
  ) {
    this.audit = new AuditLog(surroundings.home);
    this.pause = new Pause(surroundings.home);
    this.running = new RunningCalls(this.pause);
    this.cursors = new Cursors(surroundings.home);
  }

  /** The connections that this caller may know of. */
  connections(caller: Viewer): Connection[] {
    this.follow(this.source.current());
    return this.openTo(caller);
  }

  /**
   * The passwords to hide in a call's statement and error. None is of a connection that the caller may not use, as hiding it
   * would confirm a guess. Another connection's plain word, such as `test`, would only spoil the names that hold it.
   */
  secretsFor(caller: Viewer, own: Connection | undefined): Set<string> {
    const others = this.openTo(caller).flatMap(({ secrets }) => [...secrets].filter((secret) => !/^[a-z]{1,8}$/.test(secret)));
    return new Set([...(own?.secrets ?? []), ...others]);
  }

  /** To an agent, a connection that is not granted looks like one that does not exist. */
  connection(name: string | undefined, caller: Viewer & Pick<Caller, 'defaultConnection'>): Connection {
    const known = this.connections(caller);
    // An active connection that is not granted must not quietly become another one.
    const wanted = name ?? caller.defaultConnection;
    const found = wanted === undefined && known.length === 1 ? known[0] : known.find((connection) => connection.name === wanted);
    if (found) return found;

    const connections = known.map((connection) => connection.name);
    const hint =
      connections.length > 0
        ? `Pass connection as one of: ${connections.join(', ')}.`
        : 'Ask the person to grant agent access in the Databases view, or to set "access": "read" in connections.json.';
    if (name !== undefined)
      throw new SluiceError(CONNECTION_NOT_FOUND, `No connection "${name}" is granted to agents.`, { hint, connections });
    const none = connections.length === 0 ? 'No connection is granted to agents.' : 'There are several connections.';
    throw new SluiceError(CONNECTION_REQUIRED, wanted ? 'The active connection is not granted to agents.' : none, {
      hint,
      connections,
    });
  }

  /** Forgets a connection's sessions and all that was learnt through them, as after a new password. */
  async reset(name: string): Promise<void> {
    const connection = this.open.get(name);
    if (connection) this.open.set(name, new Connection(name, connection.settings, this.surroundings));
    await connection?.close();
  }

  /** Ends every session, and with it every statement that still runs. */
  async close(): Promise<void> {
    await Promise.all([...this.open.values()].map((connection) => connection.close()));
    this.audit.close();
  }

  private openTo({ actor, confinedTo }: Viewer): Connection[] {
    const granted = [...this.open.values()].filter(({ settings }) => actor === 'person' || settings.access !== 'none');
    return confinedTo ? granted.filter(({ name }) => name === confinedTo.connection) : granted;
  }

  private follow(settingsByName: ReadonlyMap<string, ConnectionSettings>): void {
    if (settingsByName === this.applied) return;
    this.applied = settingsByName;
    for (const [name, connection] of this.open) {
      const settings = settingsByName.get(name);
      if (settings && routeOf(settings) === routeOf(connection.settings)) connection.settings = settings;
      else if (this.open.delete(name)) void connection.close();
    }
    for (const [name, settings] of settingsByName) {
      if (!this.open.has(name)) this.open.set(name, new Connection(name, settings, this.surroundings));
    }
  }
}
