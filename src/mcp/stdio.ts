import { ProtocolErrorCode, type Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf } from '../errors/sluice-error';
import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import { callTool } from '../tools/dispatch';
import { offeredDomains } from '../tools/domains';
import { answerDirectly, plainCallIn } from './direct-call';
import type { Offer } from './edition';
import { createServer } from './server';
import { StdioTransport } from './stdio-transport';

const TOOL_LIST_POLL_MS = 500;

const failureOf = (id: unknown, error: unknown) => ({
  jsonrpc: '2.0',
  id,
  error: { code: ProtocolErrorCode.InternalError, message: messageOf(error) },
});

/** Serves one client until it closes our input, or `stop` fires. */
export async function serveOverStdio(runtime: Runtime, caller: Caller, stop: AbortSignal, offer: Offer): Promise<void> {
  const { mode, edition } = offer;
  let server: Server | undefined;
  let offered = offeredDomains(runtime, caller).length;
  const watching = setInterval(() => {
    if (offered !== (offered = offeredDomains(runtime, caller).length)) void server?.sendToolListChanged().catch(() => {});
  }, TOOL_LIST_POLL_MS).unref();
  let era: 'legacy' | 'modern' | undefined;
  const running = new Map<unknown, AbortController>();

  function takeCall(message: unknown): boolean {
    const { method, params } = (message ?? {}) as { method?: unknown; params?: { requestId?: unknown } };
    if (method === 'notifications/cancelled') running.get(params?.requestId)?.abort();
    const call = era && plainCallIn(message);
    if (!call) return false;
    const controller = new AbortController();
    const { signal } = controller;
    const visit = { runtime, caller: { ...caller, signal }, mode, edition, call: offer.call ?? callTool };
    const answering = answerDirectly(visit, call, era === 'modern');
    if (!answering) return false;
    running.set(call.id, controller);
    void answering
      .catch((error) => failureOf(call.id, error))
      .then((answer) => {
        if (!signal.aborted) void transport.send(answer);
        running.delete(call.id);
      });
    return true;
  }

  const transport = new StdioTransport(takeCall);
  const handle = serveStdio((opened) => ((era = opened.era), (server = createServer(runtime, caller, offer))), {
    transport,
    onerror: (error) => console.error(`sluice: ${error.message}`),
  });
  await new Promise((resolve) => {
    process.stdin.once('end', resolve).once('close', resolve);
    stop.addEventListener('abort', resolve);
  });
  clearInterval(watching);
  for (const controller of running.values()) controller.abort();
  await handle.close();
}
