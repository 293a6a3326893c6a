import { createHmac, randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ARGUMENT_INVALID } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';

/** Signs a position together with what it is a position in, so that a cursor cannot silently skip or repeat items. */
export class Cursors {
  private key: string | undefined;

  constructor(private readonly home: string) {}

  sign(position: string, subject: unknown): string {
    const signature = createHmac('sha256', (this.key ??= process.env.SLUICE_CURSOR_SECRET || this.keyFromHome()));
    return `${position}.${signature
      .update(JSON.stringify([position, subject]))
      .digest('hex')
      .slice(0, 16)}`;
  }

  open(cursor: string, subject: unknown): string {
    const position = cursor.slice(0, Math.max(cursor.lastIndexOf('.'), 0));
    if (cursor === this.sign(position, subject)) return position;
    const hint = 'Call again without page.';
    throw new SluiceError(ARGUMENT_INVALID, 'This cursor belongs to other arguments, or the list has changed since.', { hint });
  }

  /** Shared through a file, because each `sluice call` is a new process. */
  private keyFromHome(): string {
    const path = join(this.home, 'cursor.key');
    if (!existsSync(path)) {
      const draft = `${path}.${process.pid}`;
      mkdirSync(this.home, { recursive: true, mode: 0o700 });
      writeFileSync(draft, randomBytes(32).toString('hex'), { mode: 0o600 });
      try {
        linkSync(draft, path);
      } catch (error) {
        if (!existsSync(path)) throw error;
      } finally {
        rmSync(draft);
      }
    }
    return readFileSync(path, 'utf8');
  }
}
