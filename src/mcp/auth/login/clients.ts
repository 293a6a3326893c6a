import type { Client } from '@node-oauth/oauth2-server';
import * as z from 'zod';
import { Refusal } from '../../http/messages';
import { isSafeUrl } from '../../http/settings';

export const GRANT_TYPES = ['authorization_code', 'refresh_token'];

/** A web address with TLS or on loopback, or an application's own scheme such as `vscode:`. */
function isRedirectUri(uri: string): boolean {
  if (!URL.canParse(uri) || uri.includes('#')) return false;
  return isSafeUrl(uri) || !/^(https?|wss?|ftp|javascript|vbscript|data|file|blob|about):$/.test(new URL(uri).protocol);
}

const registrationSchema = z.object({
  client_name: z.string().max(100).optional(),
  redirect_uris: z.array(z.string().max(300).refine(isRedirectUri)).min(1).max(10),
});

/** Anyone may register, so nothing is stored: the id holds the registration, outlives a restart, and cannot fill our memory. */
export function register(request: unknown) {
  const { data } = registrationSchema.safeParse(request);
  if (!data) throw new Refusal(400, 'invalid_client_metadata', 'redirect_uris must use https, loopback or an app scheme.');
  const client_id = Buffer.from(JSON.stringify(data)).toString('base64url');
  return { ...data, client_id, grant_types: GRANT_TYPES, response_types: ['code'], token_endpoint_auth_method: 'none' };
}

export function findClient(id: string): Client | undefined {
  try {
    const { client_name, redirect_uris } = registrationSchema.parse(JSON.parse(Buffer.from(id, 'base64url').toString()));
    return { id, name: client_name, redirectUris: redirect_uris, grants: GRANT_TYPES };
  } catch {
    return undefined;
  }
}

/** Exact, but for a loopback port, which a desktop application picks anew each time (RFC 8252). */
export function mayRedirect(uri: string, client: Client): boolean {
  const portless = (text: string) => text.replace(/^(http:\/\/(?:localhost|127\.0\.0\.1|\[::1\])):\d+(?=\/|$)/, '$1');
  return URL.canParse(uri) && [client.redirectUris ?? []].flat().some((known) => portless(known) === portless(uri));
}
