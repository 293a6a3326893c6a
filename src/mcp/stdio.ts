import type { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import { offeredDomains } from '../tools/domains';
import type { Offer } from './edition';
import { createServer } from './server';

const TOOL_LIST_POLL_MS = 500;

/** Serves one client until it closes our input, or `stop` fires. */
export async function serveOverStdio(runtime: Runtime, caller: Caller, stop: AbortSignal, offer: Offer): Promise<void> {
  let server: Server | undefined;
  let offered = offeredDomains(runtime, caller).length;
  const watching = setInterval(() => {
    if (offered !== (offered = offeredDomains(runtime, caller).length)) void server?.sendToolListChanged().catch(() => {});
  }, TOOL_LIST_POLL_MS).unref();
  const handle = serveStdio(() => (server = createServer(runtime, caller, offer)), {
    onerror: (error) => console.error(`sluice: ${error.message}`),
  });
  await new Promise((resolve) => {
    process.stdin.once('end', resolve).once('close', resolve);
    stop.addEventListener('abort', resolve);
  });
  clearInterval(watching);
  await handle.close();
}
