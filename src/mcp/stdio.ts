import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import type { callTool } from '../tools/dispatch';
import { createServer } from './server';

/** Serves one client until it closes our input, or `stop` fires. */
export async function serveOverStdio(runtime: Runtime, caller: Caller, stop: AbortSignal, call?: typeof callTool): Promise<void> {
  const handle = serveStdio(() => createServer(runtime, caller, call), {
    onerror: (error) => console.error(`sluice: ${error.message}`),
  });
  await new Promise((resolve) => {
    process.stdin.once('end', resolve).once('close', resolve);
    stop.addEventListener('abort', resolve);
  });
  await handle.close();
}
