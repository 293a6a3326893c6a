import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { fileStamp } from '../files/shared-file';
import { editConnections, readConnections } from './file';
import { connectionSchema, type Access, type ConnectionEntry, type ConnectionSettings, type ConnectionSource } from './settings';
import { tightened } from './tightening';

/** Lets the editor's windows tell each other what the person has confirmed: one digest for each connection. */
export interface Confirmations {
  get(name: string): string | undefined;
  set(name: string, digest: string | undefined): void;
}

export interface Loosening {
  name: string;
  /** Absent for a new connection. */
  inForce?: ConnectionSettings;
  wanted: ConnectionSettings;
}

const digestOf = (settings: ConnectionSettings) => createHash('sha256').update(JSON.stringify(settings)).digest('hex');

/**
 * The connections file as a running Sluice applies it. Agents can edit files, so after the first reading a tightening takes
 * effect at once, and a loosening only when the person confirms it.
 */
export class ConnectionStore implements ConnectionSource {
  private stamp: string | undefined;
  private onDisk = new Map<string, ConnectionSettings>();
  private inForce: Map<string, ConnectionSettings> | undefined;
  private waiting: Loosening[] = [];

  constructor(
    readonly path: string,
    private readonly confirmations: Confirmations = new Map(),
  ) {}

  /** Throws while the file cannot be read, since it may hold a tightening. */
  current(): ReadonlyMap<string, ConnectionSettings> {
    const stamp = fileStamp(this.path);
    if (stamp !== this.stamp) {
      this.onDisk = readConnections(this.path);
      this.stamp = stamp;
      this.apply();
    } else if (this.waiting.length > 0) this.apply();
    return this.inForce!;
  }

  loosenings(): readonly Loosening[] {
    this.current();
    return this.waiting;
  }

  /** Confirms exactly what the person was shown. If the file has changed since, that waits in turn. */
  confirm({ name, wanted }: Loosening): void {
    this.confirmations.set(name, digestOf(wanted));
  }

  async add(name: string, entry: ConnectionEntry): Promise<void> {
    await editConnections(this.path, [name], entry);
    this.confirm({ name, wanted: connectionSchema.parse(entry) });
  }

  /** Changes the access alone: whatever else waits for confirmation goes on waiting. */
  async setAccess(name: string, access: Access): Promise<void> {
    await editConnections(this.path, [name, 'access'], access);
    const settings = this.current().get(name);
    if (!settings) return;
    this.inForce!.set(name, { ...settings, access });
    this.confirm({ name, wanted: { ...settings, access } });
    this.apply();
  }

  remove(name: string): Promise<void> {
    return editConnections(this.path, [name], undefined);
  }

  private apply(): void {
    const before = this.inForce ?? this.onDisk;
    this.inForce = new Map();
    this.waiting = [];
    for (const [name, wanted] of this.onDisk) {
      const old = before.get(name);
      const confirmed = this.confirmations.get(name) === digestOf(wanted);
      const inForce = confirmed ? wanted : old && tightened(old, wanted);
      if (inForce) this.inForce.set(name, inForce);
      if (!isDeepStrictEqual(inForce, wanted)) this.waiting.push({ name, inForce, wanted });
    }
    // Otherwise an old confirmation would let an agent undo a later tightening.
    for (const [name, old] of before) {
      if (this.confirmations.get(name) === digestOf(old) && !isDeepStrictEqual(old, this.inForce.get(name))) {
        this.confirmations.set(name, undefined);
      }
    }
  }
}
