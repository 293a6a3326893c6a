import type { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Caller } from '../caller';

export interface AttachedCall {
  tool: string;
  input: unknown;
  output: Caller['output'];
}

/** One JSON object a line. A message with only an id cancels that call. */
export interface Message {
  id: number;
  call?: AttachedCall;
  answer?: unknown;
}

/** Each open editor window has a file here that names its socket. The newest was focused last. */
export const editorsFolder = (home: string) => join(home, 'editors');

export function send(socket: Socket, message: Message): void {
  socket.write(`${JSON.stringify(message)}\n`);
}

export function onMessage(socket: Socket, receive: (message: Message) => void): void {
  // A broken socket closes, which both sides handle.
  const lines = createInterface({ input: socket.on('error', () => {}) }).on('error', () => {});
  lines.on('line', (line) => {
    try {
      receive(JSON.parse(line));
    } catch {
      socket.destroy();
    }
  });
}
