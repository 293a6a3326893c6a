import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../engines/catalog';
import type { Endpoint } from '../engines/endpoint';
import { openSession } from '../engines/open-session';
import type { Server, Session } from '../engines/session';
import { connectionLost } from '../engines/wire/channel';
import { BACKEND_UNAVAILABLE, OBJECT_NOT_FOUND, PERMISSION_DENIED, TIMEOUT } from '../errors/reasons/calls';
import { CONNECTION_UNREACHABLE } from '../errors/reasons/connections';
import { hasReason, SluiceError } from '../errors/sluice-error';
import { cancelled, unlessCancelled } from './cancellation';
import { Snapshot } from './capabilities/snapshot';
import { Passwords, type StoredPasswords } from './connections/password';
import type { ConnectionSettings } from './connections/settings';
import { parseUrl } from './connections/url';
import { Pool } from './pool';
import { SchemaCache } from './schema/schema-cache';
import { Tunnels } from './tunnels/tunnels';

export interface Surroundings {
  readonly home: string;
  readonly storedPasswords?: StoredPasswords;
  /** What to say when a server wants a password and none is known here. */
  readonly missingPasswordHint?: string;
}

export interface SessionRequest {
  readonly scope: Scope;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

/** The server should end a statement itself. This much later we do, for a server that cannot or a network gone silent. */
const TIMEOUT_GRACE_MS = 400;
/** How long a server that was there a moment ago gets to come back. */
const RESTART_WAIT_MS = 3000;

/** One named connection: a route to a server as one account, with everything that is learnt along that route. */
export class Connection {
  readonly snapshot = new Snapshot();
  readonly schemas = new SchemaCache();
  /** The passwords known so far, to be kept out of every message. */
  readonly secrets: Set<string>;
  private readonly passwords: Passwords;
  private readonly pool: Pool;
  private known: Server | undefined;
  private identifying: Promise<Server> | undefined;
  private tunnels: Tunnels | undefined;
  private closed = false;
  private lastAnswerAt = -Infinity;

  constructor(
    readonly name: string,
    public settings: ConnectionSettings,
    private readonly surroundings: Surroundings,
  ) {
    // Each session of the sample is a whole server.
    const size = () => (/^sample:/i.test(this.settings.url) ? 1 : this.settings.limits.poolSize);
    this.pool = new Pool(size, (key) => this.open(key === '' ? {} : JSON.parse(key)));
    this.passwords = new Passwords(settings, surroundings.storedPasswords);
    this.secrets = this.passwords.known;
  }

  /** Puts the password among the `secrets` before any session opens. Opening one reports a failure. */
  async learnPassword(signal: AbortSignal | undefined): Promise<void> {
    await unlessCancelled(this.passwords.current(), signal).catch(() => {});
  }

  /** What the server was when a session last opened, if one ever has. */
  get knownServer(): Server | undefined {
    return this.known;
  }

  server(signal?: AbortSignal): Server | Promise<Server> {
    if (this.known) return this.known;
    this.identifying ??= this.withSession({ scope: {}, timeoutMs: 10_000 }, async (session) => session.server).finally(
      () => (this.identifying = undefined),
    );
    return unlessCancelled(this.identifying, signal);
  }

  /** For reads, which can safely run twice: a session lost on the way costs no failure. */
  async read<T>(request: SessionRequest, work: (session: Session) => Promise<T>): Promise<T> {
    try {
      return await this.withSession(request, work);
    } catch (error) {
      if (!hasReason(error, BACKEND_UNAVAILABLE)) throw error;
      this.pool.dropIdle();
      return this.withSession(request, work);
    }
  }

  /** Lends a session to `work`, and ends it if the caller cancels or the time runs out. */
  async withSession<T>({ scope, timeoutMs, signal }: SessionRequest, work: (session: Session) => Promise<T>): Promise<T> {
    if (signal?.aborted) throw cancelled();
    const { session, release } = await this.pool.acquire(this.keyOf(scope), timeoutMs, signal);
    const abort = () => void session.close(cancelled());
    const watchdog = setTimeout(
      () => void session.close(new SluiceError(TIMEOUT, 'No answer came.')),
      timeoutMs + TIMEOUT_GRACE_MS,
    );
    signal?.addEventListener('abort', abort);
    try {
      if (signal?.aborted) throw cancelled();
      const result = await work(session);
      this.lastAnswerAt = performance.now();
      return result;
    } catch (error) {
      if (!hasReason(error, TIMEOUT)) throw error;
      if (!session.usable) this.pool.dropIdle();
      const hint = 'Narrow the query, check its plan with explain_query, or raise timeout_ms.';
      throw new SluiceError(TIMEOUT, `The time limit of ${timeoutMs} ms ended the statement.`, { hint });
    } finally {
      clearTimeout(watchdog);
      signal?.removeEventListener('abort', abort);
      release();
    }
  }

  /** The MySQL family reads an account's rights when a session opens, so only a new session sees a new grant. */
  renewSessions(): void {
    this.pool.dropIdle();
  }

  /** Cancelling a statement needs its tunnel, so the tunnels go last. */
  async close(): Promise<void> {
    this.closed = true;
    await this.pool.close();
    await this.tunnels?.close();
  }

  /** Sessions are pooled by where they look up bare names. The connection's own place has the empty key. */
  private keyOf({ catalog, database }: Scope): string {
    const current = this.known?.currentCatalog;
    if (current !== undefined && (catalog ?? current) !== current) return JSON.stringify({ catalog, database });
    return database === undefined || database === this.known?.database ? '' : JSON.stringify({ database });
  }

  private dial(endpoint: Endpoint): Promise<Session> {
    const attempt = (tunnel?: Endpoint['tunnel']) => openSession({ ...endpoint, tunnel }, this.surroundings.home);
    return this.tunnels ? this.tunnels.through(attempt) : attempt();
  }

  private async open(place: Scope): Promise<Session> {
    const elsewhere = place.catalog !== undefined || place.database !== undefined;
    const endpoint = parseUrl(this.settings.url);
    const password = await this.passwords.current();
    const { ssh, tunnelCommand } = this.settings;
    if (this.closed) throw connectionLost('Sluice closed it');
    if (ssh ?? tunnelCommand) this.tunnels ??= new Tunnels(this.settings, endpoint);
    const restarting = performance.now() - this.lastAnswerAt < 60_000;
    for (const deadline = performance.now() + (restarting ? RESTART_WAIT_MS : 0); ; await sleep(100)) {
      try {
        const session = await this.dial({ ...endpoint, password, ...(elsewhere && { database: undefined, ...place }) });
        if (!elsewhere) this.known = session.server;
        return session;
      } catch (error) {
        if (!hasReason(error, CONNECTION_UNREACHABLE)) throw error;
        if (elsewhere && error.details.cause === 'database') {
          const reason = /denied/.test(error.message) ? PERMISSION_DENIED : OBJECT_NOT_FOUND;
          throw new SluiceError(reason, error.message, { hint: 'db_catalog.list_databases names the databases.' });
        }
        if (!password && error.details.cause === 'password')
          error.details.hint = this.surroundings.missingPasswordHint ?? error.details.hint;
        if (error.details.transient && performance.now() < deadline) continue;
        this.lastAnswerAt = -Infinity;
        throw error;
      }
    }
  }
}
