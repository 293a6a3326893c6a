import { once } from 'node:events';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { editorsFolder, onMessage, send, type AttachedCall } from './messages';

export type Relayed = { answer: unknown } | 'no editor' | 'editor gone';

/** Hands calls to the running editor. It looks for one at every call, since editors open and close. */
export class EditorLink {
  private socket: Promise<Socket | undefined> | undefined;
  private readonly waiting = new Map<number, (outcome: Relayed) => void>();
  private lastId = 0;

  constructor(private readonly home: string) {}

  async relay(call: AttachedCall, signal?: AbortSignal): Promise<Relayed> {
    const socket = await (this.socket ??= this.findEditor());
    if (!socket) this.socket = undefined;
    if (!socket || socket.destroyed || signal?.aborted) return 'no editor';
    const id = ++this.lastId;
    const cancel = () => send(socket, { id });
    signal?.addEventListener('abort', cancel);
    try {
      return await new Promise((resolve) => {
        this.waiting.set(id, resolve);
        send(socket, { id, call });
      });
    } finally {
      this.waiting.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  }

  private async findEditor(): Promise<Socket | undefined> {
    const folder = editorsFolder(this.home);
    const paths = (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
    const notices = await Promise.all(
      paths.map(async (path) => ({ path, time: (await stat(path).catch(() => undefined))?.mtimeMs ?? 0 })),
    );
    for (const { path } of notices.sort((a, b) => b.time - a.time)) {
      const address = await readFile(path, 'utf8').catch(() => '');
      if (!address) continue;
      try {
        return await this.open(address);
      } catch {
        // An editor that crashed leaves its notice behind.
        await rm(path, { force: true });
      }
    }
    return undefined;
  }

  private async open(address: string): Promise<Socket> {
    // Once an editor has gone, another user could put a socket at its old path.
    if (process.getuid && (await stat(address)).uid !== process.getuid()) throw new Error('Not our socket');
    const socket = connect({ path: address });
    await once(socket, 'connect');
    onMessage(socket, ({ id, answer }) => this.waiting.get(id)?.({ answer }));
    return socket.on('close', () => {
      this.socket = undefined;
      this.waiting.forEach((resolve) => resolve('editor gone'));
    });
  }
}
