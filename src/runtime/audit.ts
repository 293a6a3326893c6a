import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Scope } from '../engines/catalog';
import { AUDIT_UNAVAILABLE } from '../errors/reasons/calls';
import { messageOf, SluiceError } from '../errors/sluice-error';

export interface AuditStart {
  request_id: string;
  surface: string;
  identity: string;
  connection?: string;
  /** `domain.child`, or the domain alone for a manifest. */
  child: string;
  statement?: string;
  /** The catalog, database and schema that the arguments name. */
  scope?: Scope;
  table?: string;
}

export interface AuditEnd {
  request_id: string;
  outcome: 'ok' | 'refused' | 'cancelled' | 'error';
  reason_code?: string;
  /** Only Sluice's own words: a server's message may quote a value. */
  message?: string;
  row_count?: number;
  duration_ms: number;
}

export const AUDIT_FILE = 'audit.jsonl';
const ROTATED_FILE = /^audit-.*\.jsonl$/;

/** JSON Lines. Each line is one append, which the system keeps whole, so processes share the file with no lock. */
export class AuditLog {
  readonly path: string;
  private file: { descriptor: number; inode: number } | undefined;

  constructor(
    private readonly home: string,
    private readonly rotation = { bytes: 16 * 1024 * 1024, keep: 20 },
  ) {
    this.path = join(home, AUDIT_FILE);
  }

  /** Throws if the line cannot be written. The call must then not run. */
  start(entry: AuditStart): void {
    try {
      this.followRotation();
      this.append({ time: new Date().toISOString(), event: 'start', pid: process.pid, ...entry });
    } catch (error) {
      this.close();
      throw new SluiceError(
        AUDIT_UNAVAILABLE,
        `The audit log ${this.path} cannot be written, so nothing ran: ${messageOf(error)}`,
      );
    }
  }

  /** The work is done by now, so a failure here stops only the next call. */
  end(entry: AuditEnd): void {
    try {
      this.append({ time: new Date().toISOString(), event: 'end', ...entry });
    } catch {
      this.close();
    }
  }

  close(): void {
    if (this.file) closeSync(this.file.descriptor);
    this.file = undefined;
  }

  private append(entry: object): void {
    const line = Buffer.from(`${JSON.stringify(entry)}\n`);
    if (writeSync((this.file ??= this.open()).descriptor, line) < line.length) throw new Error('the disk is full');
  }

  private open() {
    mkdirSync(this.home, { recursive: true, mode: 0o700 });
    const descriptor = openSync(this.path, 'a+', 0o600);
    const { ino, size } = fstatSync(descriptor);
    // A full disk may have left half a line, which must not swallow the next one.
    const last = Buffer.from('\n');
    if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
    if (last.toString() !== '\n') writeSync(descriptor, '\n');
    return { descriptor, inode: ino };
  }

  /** Rotated files get unique names, so two processes that rotate at once lose nothing. */
  private followRotation(): void {
    const stat = statSync(this.path, { throwIfNoEntry: false });
    if (stat?.ino !== this.file?.inode) this.close();
    if (!stat || stat.size < this.rotation.bytes) return;
    this.close();
    const stamp = `${new Date().toISOString().replace(/[-:.]/g, '')}-${process.pid}-${stat.ino}`;
    try {
      renameSync(this.path, join(this.home, `audit-${stamp}.jsonl`));
    } catch {
      // Another process was first, or on Windows holds the file. The next call tries again.
      return;
    }
    const rotated = readdirSync(this.home).filter((name) => ROTATED_FILE.test(name));
    for (const name of rotated.sort().slice(0, -this.rotation.keep)) rmSync(join(this.home, name), { force: true });
  }
}
