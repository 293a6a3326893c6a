import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import type { Endpoint } from '../endpoint';
import { PostgresSession } from '../postgres/session';
import type { Session } from '../session';
import { unreachable } from '../unreachable';

/**
 * The sample is PostgreSQL in WebAssembly, in a child process that speaks the protocol over its pipes, so nothing else can
 * reach it. It heeds neither timeouts nor cancel requests: ending the process is the only way to stop a statement.
 */
export async function connectSample(endpoint: Endpoint, home: string): Promise<Session> {
  if ((endpoint.database ?? 'shop') !== 'shop') throw unreachable(endpoint, 'database', 'its only database is shop');
  const child = spawn(process.execPath, [join(__dirname, 'sample-server.mjs'), join(home, 'sample')], {
    stdio: ['pipe', 'pipe', 'inherit'],
    // In the editor, the executable is Electron.
    env: { ELECTRON_RUN_AS_NODE: '1', SystemRoot: process.env.SystemRoot, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    windowsHide: true,
  });
  const stream = Duplex.from({ readable: child.stdout, writable: child.stdin });
  const stop = async () => void child.kill('SIGKILL');
  child.on('error', (error) => stream.destroy(error));
  stream.on('close', stop);
  return PostgresSession.open({ stream, cancel: stop });
}
