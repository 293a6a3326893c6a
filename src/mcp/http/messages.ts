import type { IncomingMessage, ServerResponse } from 'node:http';

export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly query: URLSearchParams;
  /** The client's, as far as listed proxies vouch for it. */
  readonly address: string;
}

/** By method and path, as in `GET /live`. */
export type Routes = Record<string, (exchange: Exchange) => void | Promise<void>>;

/** A request that is answered with an HTTP error, in OAuth's form. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly details: { scope?: string; retryAfterSeconds?: number } = {},
  ) {
    super(message);
  }
}

export const invalidToken = () =>
  new Refusal(401, 'invalid_token', 'The token is unknown, expired, revoked or for another service.');

export const log = (message: string) => console.error(`sluice: ${message}`);

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json').setHeader('cache-control', 'no-store').end(JSON.stringify(body));
}

/** What comes past the limit is dropped as it arrives, so that the client can still read the refusal. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(new Refusal(413, 'body_too_large', `A request body is at most ${maxBytes} bytes.`));
    const brokenOff = () => reject(new Refusal(400, 'invalid_request', 'The request broke off.'));
    if (request.destroyed) return brokenOff();
    if (Number(request.headers['content-length']) > maxBytes) return refuse();
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => ((bytes += chunk.length) > maxBytes ? refuse() : chunks.push(chunk)));
    request.on('end', () => resolve(Buffer.concat(chunks).toString())).on('error', brokenOff);
  });
}

/** Nothing for a body that is not JSON. */
export async function readJson(request: IncomingMessage, maxBytes: number): Promise<unknown> {
  const text = await readBody(request, maxBytes);
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}
