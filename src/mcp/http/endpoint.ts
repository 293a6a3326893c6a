import { createMcpHandler, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { callTool } from '../../tools/dispatch';
import type { Authentication } from '../auth/authentication';
import { METHOD_SCOPES, within } from '../auth/scopes';
import type { Visit } from '../edition';
import { createServer } from '../server';
import { answerRequestDirectly } from './direct-call';
import { ConcurrencyLimit, RateLimit } from './limits';
import { readJson, Refusal, sendJson, type Exchange } from './messages';
import type { Service } from './settings';
import { Tenants } from './tenants';

/** The protocol sees these alone, so a token goes no further than the check. */
const isProtocolHeader = (name: string) => name === 'accept' || name === 'content-type' || name.startsWith('mcp-');

/** `POST /mcp`. Nothing is kept between requests, so any replica can serve any of them. */
export function createEndpoint(service: Service, authentication: Authentication) {
  const { settings, output, edition, mode } = service;
  const tenants = new Tenants(service.source, service.home);
  const rate = new RateLimit(settings.limits.requestsPerMinute);
  const concurrency = new ConcurrencyLimit(settings.limits.concurrentCalls);
  const subscriptions = new Set<ServerResponse>();
  const handler = createMcpHandler(({ authInfo }) => {
    const { runtime, caller } = authInfo!.extra!.visit as Visit;
    return createServer(runtime, caller, service);
  });

  async function serve({ request, response, address }: Exchange): Promise<void> {
    const gone = new AbortController();
    response.once('close', () => response.writableEnded || gone.abort());
    const identity = await authentication.identify(request, address);
    rate.take(identity.name);
    const leave = concurrency.enter(identity.name);
    try {
      const message = await readJson(request, settings.limits.bodyBytes);
      if (message === undefined) return refuseMessage(response, ProtocolErrorCode.ParseError, 'The body is not JSON.');
      // A batch would pass many calls through the limits as one.
      if (Array.isArray(message)) return refuseMessage(response, ProtocolErrorCode.InvalidRequest, 'Send one message a request.');
      const method = (message as { method?: string } | null)?.method ?? '';
      const scope = METHOD_SCOPES.get(method);
      if (scope && !identity.scopes.has(scope))
        throw new Refusal(403, 'insufficient_scope', `This needs the scope ${scope}.`, { scope });
      if (method === 'subscriptions/listen') subscriptions.add(response);
      if (gone.signal.aborted) return;

      const scopes = within(identity.scopes, edition.scopes);
      const caller = { surface: 'http', identity: identity.name, actor: 'agent', output, scopes, signal: gone.signal } as const;
      const visit: Visit = { runtime: tenants.runtimeOf(identity), caller, mode, edition, call: callTool };
      const answer = await answerRequestDirectly(visit, request.headers, message);
      if (answer) return sendJson(response, 200, answer);

      const headers = Object.entries(request.headers).filter(([name]) => isProtocolHeader(name)) as [string, string][];
      const authInfo = { token: '', clientId: identity.name, scopes: [], extra: { visit } };
      const forwarded = new Request('http://localhost/mcp', { method: 'POST', headers, signal: gone.signal });
      await relay(await handler.fetch(forwarded, { authInfo, parsedBody: message }), response);
    } finally {
      subscriptions.delete(response);
      leave();
    }
  }

  return {
    serve,
    /** These never end by themselves, so a drain does not wait for them. */
    endSubscriptions: () => subscriptions.forEach((response) => response.destroy()),
    close: () => handler.close().then(() => tenants.close()),
  };
}

function refuseMessage(response: ServerResponse, code: number, message: string): void {
  sendJson(response, 400, { jsonrpc: '2.0', id: null, error: { code, message } });
}

async function relay(answer: Response, response: ServerResponse): Promise<void> {
  response.statusCode = answer.status;
  answer.headers.forEach((value, name) => name === 'connection' || response.setHeader(name, value));
  if (answer.headers.get('content-type') !== 'text/event-stream') return void response.end(await answer.text());
  // The only failure is that the client has gone.
  await pipeline(answer.body as unknown as AsyncIterable<Uint8Array>, response).catch(() => {});
}
