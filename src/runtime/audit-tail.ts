import { open, stat, type FileHandle } from 'node:fs/promises';
import { mapInSlices } from '../engines/slices';
import type { AuditEnd, AuditStart } from './audit';

export type StartLine = AuditStart & { event: 'start'; time: string; pid: number };
export type EndLine = AuditEnd & { event: 'end'; time: string };

/** A reader that is further behind than this skips ahead. */
const MOST_BYTES = 4 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Follows the audit log, whichever process writes or rotates it. */
export class AuditTail {
  private file: { handle: FileHandle; inode: number; offset: number } | undefined;

  constructor(private readonly path: string) {}

  /** The whole lines written since the last call. */
  async read(): Promise<(StartLine | EndLine)[]> {
    const inode = (await stat(this.path).catch(() => undefined))?.ino;
    const lines = await this.readOpenFile();
    if (inode === this.file?.inode) return lines;
    await this.close();
    if (inode !== undefined) this.file = { handle: await open(this.path), inode, offset: 0 };
    return [...lines, ...(await this.readOpenFile())];
  }

  async close(): Promise<void> {
    await this.file?.handle.close();
    this.file = undefined;
  }

  private async readOpenFile(): Promise<(StartLine | EndLine)[]> {
    if (!this.file) return [];
    const { size } = await this.file.handle.stat();
    const from = Math.max(size < this.file.offset ? 0 : this.file.offset, size - MOST_BYTES);
    const { buffer, bytesRead } = await this.file.handle.read(Buffer.alloc(size - from), 0, size - from, from);
    const end = buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE) + 1;
    this.file.offset = from + end;
    return (await mapInSlices(buffer.toString('utf8', 0, end).split('\n'), parseAuditLine)).flat();
  }
}

/** Nothing for a line that was cut, by a full disk or by skipping ahead. */
export function parseAuditLine(line: string): (StartLine | EndLine)[] {
  try {
    const entry = line ? JSON.parse(line) : undefined;
    return typeof entry?.request_id === 'string' ? [entry] : [];
  } catch {
    return [];
  }
}
