import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { spelt } from '../../engines/endpoint';
import { messageOf } from '../../errors/sluice-error';
import type { Runtime } from '../../runtime/runtime';
import { createAuthentication } from '../auth/authentication';
import { createEndpoint } from './endpoint';
import { createFront } from './front';
import { healthRoutes } from './health';
import { log, Refusal, sendJson, type Routes } from './messages';
import type { Service, ServiceSettings } from './settings';
import { checkService } from './start-checks';

/** Longer than the minute for which load balancers keep an idle connection, so that they never send on one that we close. */
const KEEP_ALIVE_MS = 75_000;

/** Serves until `stop` fires, and then drains. `runtime` only checks readiness: each identity gets one of its own. */
export async function serveOverHttp(service: Service, runtime: Runtime, stop: AbortSignal): Promise<void> {
  checkService(service);
  const { settings } = service;
  const server = createListener(settings);
  await once(server.listen(settings.port, settings.host), 'listening');
  const { port } = server.address() as AddressInfo;
  const local = `${settings.tlsCert ? 'https' : 'http'}://${spelt({ host: settings.host, port })}`;

  // The port is known only now, and requests that come meanwhile wait.
  const starting = createRouter(service, runtime, new URL(settings.publicUrl ?? local).origin);
  server.on('request', (request, response) => {
    response.once('close', () => stop.aborted && server.closeIdleConnections());
    starting.then(({ route }) => route(request, response)).catch(() => response.destroy());
  });
  const { endpoint } = await starting;
  log(`Serving MCP at ${local}/mcp`);

  if (!stop.aborted) await once(stop, 'abort');
  log('Draining');
  endpoint.endSubscriptions();
  const deadline = setTimeout(() => server.closeAllConnections(), settings.limits.drainSeconds * 1000);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(deadline);
  await endpoint.close();
}

function createListener({ tlsCert, tlsKey }: ServiceSettings): Server {
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: 60_000, maxHeaderSize: 32 * 1024 };
  if (!tlsCert || !tlsKey) return createServer(options);
  try {
    return createSecureServer({ ...options, cert: readFileSync(tlsCert), key: readFileSync(tlsKey) });
  } catch (error) {
    throw new Error(`--tls-cert and --tls-key cannot be used: ${messageOf(error)}`, { cause: error });
  }
}

async function createRouter(service: Service, runtime: Runtime, origin: string) {
  const front = await createFront(service.settings, origin);
  const authentication = await createAuthentication(service, origin);
  const endpoint = createEndpoint(service, authentication);
  const health = healthRoutes(runtime, service);
  const routes: Routes = { ...health, ...authentication.routes };
  for (const path of service.edition.paths) routes[`POST ${path}`] = endpoint.serve;

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, path, search] = /^([^?]*)\??(.*)$/s.exec(request.url!)!;
    const key = `${request.method} ${path!.replace(/(?<=.)\/$/, '')}`;
    const query = new URLSearchParams(search);
    try {
      // An orchestrator probes by a pod's own address, and the answers hold nothing private.
      const address = key in health ? '' : front(request, response);
      if (query.has('access_token') || query.has('token'))
        throw new Refusal(400, 'invalid_request', 'A token never goes in a URL. Send it in the Authorization header.');
      if (routes[key]) return await routes[key]({ request, response, query, address });
      const allowed = ['GET', 'POST'].filter((method) => `${method} ${path}` in routes).join(', ');
      if (!allowed) throw new Refusal(404, 'not_found', 'MCP is served at POST /mcp.');
      response.writeHead(request.method === 'OPTIONS' ? 204 : 405, { allow: allowed }).end();
    } catch (error) {
      if (!(error instanceof Refusal)) log(`${key} failed: ${messageOf(error)}`);
      const refusal = error instanceof Refusal ? error : new Refusal(503, 'temporarily_unavailable', "See the service's log.");
      refuse(response, refusal, authentication.metadataUrl);
    }
  }
  return { route, endpoint };
}

function refuse(response: ServerResponse, { status, code, message, details }: Refusal, metadataUrl: string | undefined): void {
  if (status === 401 || details.scope) {
    const error = code === 'unauthorized' ? undefined : code;
    const fields = Object.entries({ realm: 'sluice', error, scope: details.scope, resource_metadata: metadataUrl });
    const challenge = fields.flatMap(([name, value]) => (value ? `${name}="${value}"` : []));
    response.setHeader('www-authenticate', `Bearer ${challenge.join(', ')}`);
  }
  if (details.retryAfterSeconds) response.setHeader('retry-after', details.retryAfterSeconds);
  sendJson(response, status, { error: code, error_description: message });
}
