import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { editorsFolder, onMessage, send, type AttachedCall } from './messages';

/** Only this user can open the socket: it lies in a private folder, or on Windows is a pipe that only its owner can write. */
export async function listenForAgents(home: string, answer: (call: AttachedCall, signal: AbortSignal) => Promise<unknown>) {
  const server = createServer((socket) => {
    const running = new Map<number, AbortController>();
    socket.on('close', () => running.forEach((controller) => controller.abort()));
    onMessage(socket, ({ id, call }) => {
      if (!call) return running.get(id)?.abort();
      running.set(id, new AbortController());
      answer(call, running.get(id)!.signal)
        .then((result) => send(socket, { id, answer: result }))
        .catch(() => socket.destroy())
        .finally(() => running.delete(id));
    });
  });
  // A socket's path may be only about 100 bytes long, which a home folder can exceed.
  const folder = await mkdtemp(join(tmpdir(), 'sluice-'));
  const address = process.platform === 'win32' ? `\\\\.\\pipe\\sluice-${randomUUID()}` : join(folder, 'editor.sock');
  await once(server.listen(address), 'listening');

  const notice = join(editorsFolder(home), String(process.pid));
  const preferThis = () => writeFile(notice, address, { mode: 0o600 });
  await mkdir(editorsFolder(home), { recursive: true, mode: 0o700 });
  await preferThis();
  return {
    preferThis,
    dispose() {
      server.close();
      for (const path of [notice, folder]) rmSync(path, { recursive: true, force: true });
    },
  };
}
