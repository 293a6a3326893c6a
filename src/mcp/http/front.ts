import type { IncomingMessage, ServerResponse } from 'node:http';
import { isLoopback } from '../../engines/endpoint';
import { messageOf } from '../../errors/sluice-error';
import { Refusal } from './messages';
import type { ServiceSettings } from './settings';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** Checks where a request comes from and what it was addressed to. Gives the client's address. */
export type Front = (request: IncomingMessage, response: ServerResponse) => string;

export async function createFront(settings: ServiceSettings, ownOrigin: string): Promise<Front> {
  const { default: proxyAddress } = await import('proxy-addr');
  let trusts: (address: string, hop: number) => boolean;
  try {
    trusts = proxyAddress.compile(settings.trustedProxies);
  } catch (error) {
    throw new Error(`--trust-proxy: ${messageOf(error)}.`, { cause: error });
  }
  const anyPort = (name: string) => (/:(\d+|\*)$/.test(name) ? name : `${name}:*`);
  const hosts = matcher([...LOOPBACK, new URL(ownOrigin).hostname, ...settings.allowedHosts].map(anyPort));
  const listedOrigins = matcher(settings.allowedOrigins);
  const localOrigins = isLoopback(new URL(ownOrigin).hostname) ? LOOPBACK.map((name) => `http://${name}:*`) : [];
  const ownOrigins = matcher([ownOrigin, ...localOrigins]);
  const needsProxy = settings.trustedProxies.length > 0 && !settings.tlsCert;

  return (request, response) => {
    const { headers, socket } = request;
    const peer = socket.remoteAddress ?? '';
    const proxied = trusts(peer, 0);
    // The last value is the one that our own proxy wrote.
    const forwarded = (name: string) =>
      proxied ? headers[`x-forwarded-${name}`]?.toString().split(',').at(-1)!.trim() : undefined;
    const scheme = forwarded('proto');
    if (needsProxy && (scheme ? scheme !== 'https' : !isLoopback(peer.replace(/^::ffff:/, ''))))
      throw new Refusal(403, 'https_required', 'Only HTTPS through a listed proxy is served.');
    if (!hosts(forwarded('host') ?? headers.host ?? '')) throw new Refusal(421, 'invalid_host', 'This Host is not served here.');
    const { origin } = headers;
    if (origin !== undefined && listedOrigins(origin)) {
      response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'origin');
      response.setHeader('access-control-allow-headers', headers['access-control-request-headers'] ?? '');
      response.setHeader('access-control-expose-headers', 'www-authenticate, retry-after');
    } else if (origin !== undefined && !ownOrigins(origin))
      throw new Refusal(403, 'invalid_origin', 'This Origin is not allowed.');
    return proxied ? proxyAddress(request, trusts) : peer;
  };
}

/** Entries are exact, but that `:*` stands for any port or none. */
function matcher(entries: readonly string[]): (value: string) => boolean {
  const known = new Set(entries.map((entry) => entry.toLowerCase().replace(/\/$/, '')));
  return (value) =>
    !value.includes('*') && [value, `${value.replace(/:\d+$/, '')}:*`].some((form) => known.has(form.toLowerCase()));
}
