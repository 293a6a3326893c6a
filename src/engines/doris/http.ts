import type { IncomingMessage } from 'node:http';
import type { PeerCertificate } from 'node:tls';
import { BACKEND_UNAVAILABLE, CANCELLED, OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../errors/reasons/calls';
import { HTTP_INVALID_RESPONSE } from '../../errors/reasons/doris';
import { hasReason, messageOf, SluiceError } from '../../errors/sluice-error';
import { spelt, type Endpoint } from '../endpoint';
import { placeOf } from '../place';
import { tlsOptions, type TlsOptions } from '../tls';
import { addressesIn, hostsOf, portOf, type Address } from '../hosts';

const MAX_BYTES = 16 * 1024 * 1024;
const MAY_BE_PLAIN = ['disable', 'allow', 'prefer'];
const DEFAULT_TIMEOUT_MS = 15_000;

export interface HttpOptions {
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
}

/** A password that may not cross the network in the clear on one port may not on another, unless the URL says so. */
export function encrypts({ options, tls }: Endpoint, parameter: 'httptls' | 'flighttls'): boolean {
  return options[parameter] ? !/^(false|0|no|off)$/i.test(options[parameter]) : !MAY_BE_PLAIN.includes(tls.mode);
}

/** Where only that port has TLS, the URL's TLS mode says nothing about it, so it is verified in full. */
export function tlsOfOtherPort(endpoint: Endpoint): Promise<TlsOptions> {
  const { tls } = endpoint;
  return tlsOptions(MAY_BE_PLAIN.includes(tls.mode) ? { ...endpoint, tls: { ...tls, mode: 'verify-full' } } : endpoint);
}

/**
 * GET requests to a cluster's FEs and BEs, as the connection's account. The password goes only to the hosts that the URL
 * names, never to one that a server reports, and no redirect is followed.
 */
export class DorisHttp {
  readonly frontends: readonly Address[];
  /** Empty unless the URL has `be_hosts`. */
  readonly backends: readonly Address[];
  readonly #endpoint: Endpoint;
  readonly #secure: boolean;

  constructor(endpoint: Endpoint) {
    const { options } = (this.#endpoint = endpoint);
    this.#secure = encrypts(endpoint, 'httptls');
    const port = portOf(options.httpport ?? (this.#secure ? 8050 : 8030));
    const named = addressesIn(options.httphosts, port);
    this.frontends = named.length > 0 ? named : hostsOf(endpoint).map(({ host }) => ({ host, port }));
    this.backends = addressesIn(options.behosts, options.behttpport ?? 8040);
  }

  /** The `data` of an FE's JSON answer, from the first FE that can be reached. */
  async json(path: string, options?: HttpOptions): Promise<unknown> {
    return dataOf(await this.fromAnyFrontend(path, options));
  }

  async fromAnyFrontend(path: string, options?: HttpOptions): Promise<string> {
    for (const frontend of this.frontends.slice(0, -1)) {
      try {
        return await this.text(frontend, path, options);
      } catch (error) {
        if (!hasReason(error, BACKEND_UNAVAILABLE)) throw error;
      }
    }
    return this.text(this.frontends.at(-1)!, path, options);
  }

  /** The body from one of `frontends` or `backends`. */
  async text(node: Address, path: string, { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: HttpOptions = {}): Promise<string> {
    const where = spelt(node);
    if (![...this.frontends, ...this.backends].some(({ host, port }) => host === node.host && port === node.port)) {
      throw new SluiceError(PERMISSION_DENIED, `${where} is not among the connection's hosts.`);
    }
    const stop = new AbortController();
    const abort = () => stop.abort();
    const timer = setTimeout(abort, signal?.aborted ? 0 : timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      return await bodyOf(await this.request(node, path, stop.signal), where);
    } catch (error) {
      if (error instanceof SluiceError) throw error;
      if (signal?.aborted) throw new SluiceError(CANCELLED, 'The call was cancelled.');
      const why = stop.signal.aborted ? `no answer in ${timeoutMs} ms` : messageOf(error);
      const hint = `Check http_port and be_http_port in the URL${this.#secure ? ', or add http_tls=false for plain HTTP' : ''}.`;
      throw new SluiceError(BACKEND_UNAVAILABLE, `HTTP at ${where} cannot be reached: ${why}.`, { hint });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      abort();
    }
  }

  private async request({ host, port }: Address, path: string, signal: AbortSignal): Promise<IncomingMessage> {
    const { user, password = '' } = this.#endpoint;
    const { get } = this.#secure ? await import('node:https') : await import('node:http');
    const tls = this.#secure ? await tlsOfOtherPort(this.#endpoint) : undefined;
    const { checkServerIdentity } = await import('node:tls');
    const name = tls && {
      checkServerIdentity: (_: string, peer: PeerCertificate) =>
        tls.verifyIdentity ? checkServerIdentity(host, peer) : undefined,
    };
    const place = await placeOf({ ...this.#endpoint, socket: undefined, host, port });
    const route = {
      ...('path' in place ? { socketPath: place.path } : place),
      headers: { host: spelt({ host, port }) },
    };
    const options = { ...route, path, signal, agent: false, auth: `${user}:${password}`, ...tls, ...name };
    return new Promise((resolve, reject) => get(options, resolve).on('error', reject));
  }
}

async function bodyOf(response: IncomingMessage, where: string): Promise<string> {
  const status = response.statusCode ?? 0;
  if (status !== 200) {
    const redirect = status >= 300 && status < 400 ? ', a redirect, which Sluice never follows' : '';
    throw failure(status, `HTTP at ${where} answered ${status}${redirect}.`);
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_BYTES) throw new SluiceError(HTTP_INVALID_RESPONSE, `${where} sent more than 16 MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** An FE reports failures inside HTTP 200, so only `code` 0 is success. */
export function dataOf(body: string): unknown {
  let answer: { code?: unknown; msg?: unknown; data?: unknown } | null;
  try {
    answer = JSON.parse(body);
  } catch {
    throw new SluiceError(HTTP_INVALID_RESPONSE, 'The FE did not answer with JSON.', { hint: 'Check http_port in the URL.' });
  }
  if (String(answer?.code) === '0') return answer!.data;
  const said = [answer?.msg, answer?.data].filter((part) => typeof part === 'string').join(': ');
  // A miss comes as "Bad Request" with the code 403.
  const missing = /not found|no .{0,30}found|not exist|can ?not find/i.test(said);
  throw failure(missing ? 404 : Number(answer?.code), `The FE answered: ${said.slice(0, 300) || 'nothing readable'}`);
}

function failure(status: number, message: string): SluiceError {
  if (status === 401 || status === 403) return new SluiceError(PERMISSION_DENIED, message);
  if (status === 404) return new SluiceError(OBJECT_NOT_FOUND, message);
  return new SluiceError(status > 501 && status < 505 ? BACKEND_UNAVAILABLE : HTTP_INVALID_RESPONSE, message);
}
