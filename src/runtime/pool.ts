import type { Session } from '../engines/session';
import { connectionLost } from '../engines/wire/channel';
import { POOL_EXHAUSTED } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import { unlessCancelled } from './cancellation';

const LONGEST_WAIT_MS = 10_000;
const SPARE_LIFETIME_MS = 60_000;

export interface Lease {
  readonly session: Session;
  release(): void;
}

/** A bounded set of sessions, each opened under a key such as its database. Callers wait in turn, for a bounded time. */
export class Pool {
  /** The most recently used is last. */
  private idle: { session: Session; key: string }[] = [];
  private readonly leased = new Set<Session>();
  private readonly closing = new Set<Promise<void>>();
  private readonly waiting = new Set<() => void>();
  /** Callers that hold a place: they have a session or are opening one. */
  private holders = 0;
  private closed = false;
  private readonly sweeper = setInterval(() => this.dropSpares(), SPARE_LIFETIME_MS).unref();

  constructor(
    private readonly size: () => number,
    private readonly open: (key: string) => Promise<Session>,
  ) {}

  async acquire(key: string, waitMs: number, signal?: AbortSignal): Promise<Lease> {
    if (this.holders < this.size()) this.holders++;
    else await this.waitForPlace(Math.min(waitMs, LONGEST_WAIT_MS), signal);
    const warm = this.takeIdle(key);
    if (warm) return this.lease(warm, key);

    if (this.holders + this.idle.length > this.size()) this.discard(this.idle.shift()?.session);
    const opening = this.open(key).then((session) => this.lease(session, key));
    try {
      const lease = await unlessCancelled(opening, signal);
      if (this.closed) throw connectionLost('Sluice closed it');
      return lease;
    } catch (error) {
      opening.then(
        (lease) => lease.release(),
        () => this.freePlace(),
      );
      throw error;
    }
  }

  /** When one session has been lost, its idle siblings most likely have too. */
  dropIdle(): void {
    for (const { session } of this.idle.splice(0)) this.discard(session);
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.sweeper);
    this.dropIdle();
    for (const session of this.leased) this.discard(session, connectionLost('Sluice closed it'));
    await Promise.all(this.closing);
  }

  private takeIdle(key: string): Session | undefined {
    for (;;) {
      const index = this.idle.findLastIndex((entry) => entry.key === key);
      const session = index < 0 ? undefined : this.idle.splice(index, 1)[0]!.session;
      if (!session || session.usable) return session;
      this.discard(session);
    }
  }

  private lease(session: Session, key: string): Lease {
    this.leased.add(session);
    const release = () => {
      this.leased.delete(session);
      if (session.usable && !this.closed) this.idle.push({ session, key });
      else this.discard(session);
      this.freePlace();
    };
    return { session, release };
  }

  private async waitForPlace(waitMs: number, signal: AbortSignal | undefined): Promise<void> {
    const { promise: place, resolve: admit, reject } = Promise.withResolvers<void>();
    this.waiting.add(admit);
    const message = `All ${this.size()} connections to the server stayed busy for ${waitMs} ms.`;
    const timer = setTimeout(
      () => reject(new SluiceError(POOL_EXHAUSTED, message, { hint: 'Try again when a query has ended.' })),
      waitMs,
    );
    try {
      await unlessCancelled(place, signal);
    } catch (error) {
      // The place may have been handed over in the same tick.
      if (!this.waiting.delete(admit)) this.freePlace();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private freePlace(): void {
    const [next] = this.waiting;
    if (!next) return void this.holders--;
    this.waiting.delete(next);
    next();
  }

  /** One session for the default database, and the last one used, stay open so that a query after a pause is one round trip. */
  private dropSpares(): void {
    const kept = [this.idle.findLast((entry) => entry.key === ''), this.idle.at(-1)];
    for (const entry of this.idle) if (!kept.includes(entry)) this.discard(entry.session);
    this.idle = this.idle.filter((entry) => kept.includes(entry));
  }

  private discard(session: Session | undefined, reason?: SluiceError): void {
    const done = session?.close(reason);
    if (done) this.closing.add(done);
    void done?.then(() => this.closing.delete(done));
  }
}
