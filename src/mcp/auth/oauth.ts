import { LRUCache } from 'lru-cache';
import { RateLimit } from '../http/limits';
import { invalidToken } from '../http/messages';
import { isSafeUrl, type OAuthSettings, type Service } from '../http/settings';
import { identityOf, type Claims } from './claims';
import { digestOf, OWN_TOKEN_PREFIX, type Verifier } from './identity';
import { verifiedClaims } from './jwt';

const PROVIDER_TIMEOUT_MS = 5000;
/** Keeps a stranger from using us to flood the provider. */
const BAD_TOKENS_A_MINUTE = 300;

/** Tokens of an outside provider: by introspection when we have a client there, and otherwise as JWTs under its keys. */
export async function oauthVerifier(settings: OAuthSettings, resource: string, service: Service): Promise<Verifier> {
  const [oauth, { createRemoteJWKSet }] = await Promise.all([import('oauth4webapi'), import('jose')]);
  const { clientId, clientSecret, audience = resource, cacheSeconds } = settings;
  const issuer = new URL(settings.issuer);
  // Every URL has passed `isSafeUrl`, which lets plain HTTP through only on loopback.
  const options = { [oauth.allowInsecureRequests]: true, signal: () => AbortSignal.timeout(PROVIDER_TIMEOUT_MS) };

  async function discover() {
    let response = await (settings.discoveryUrl
      ? fetch(settings.discoveryUrl, { signal: options.signal(), redirect: 'error' })
      : oauth.discoveryRequest(issuer, options));
    if (response.status === 404) response = await oauth.discoveryRequest(issuer, { ...options, algorithm: 'oauth2' });
    const metadata = await oauth.processDiscoveryResponse(issuer, response);
    const endpoint = clientId ? (settings.introspectionUrl ?? metadata.introspection_endpoint) : metadata.jwks_uri;
    if (!endpoint || !isSafeUrl(endpoint))
      throw new Error(`${issuer} names no ${clientId ? 'introspection_endpoint' : 'jwks_uri'} with https.`);
    return { metadata, endpoint, keys: clientId ? undefined : createRemoteJWKSet(new URL(endpoint)) };
  }
  let provider: ReturnType<typeof discover> | undefined;

  async function claimsOf(token: string): Promise<Claims> {
    const { metadata, endpoint, keys } = await (provider ??= discover()).catch((error: unknown) => {
      provider = undefined;
      throw error;
    });
    if (keys) return verifiedClaims(token, keys, { issuer: metadata.issuer, audience });
    const [server, client] = [{ ...metadata, introspection_endpoint: endpoint }, { client_id: clientId! }];
    const response = await oauth.introspectionRequest(server, client, oauth.ClientSecretBasic(clientSecret!), token, options);
    const claims = await oauth.processIntrospectionResponse(server, client, response);
    const forUs = [claims.aud].flat().includes(audience) && (claims.iss ?? metadata.issuer) === metadata.issuer;
    if (!claims.active || !forUs || /refresh|^id/i.test(claims.token_type ?? '')) throw invalidToken();
    return claims;
  }

  const recent = new LRUCache<string, Claims>({ max: 10_000, ttl: Math.max(cacheSeconds * 1000, 1) });
  const failures = new RateLimit(BAD_TOKENS_A_MINUTE);
  return async (token, address) => {
    if (token.startsWith(OWN_TOKEN_PREFIX)) return undefined;
    let claims = recent.get(digestOf(token));
    if (!claims) {
      const giveBack = failures.take(address);
      claims = await claimsOf(token);
      giveBack();
      if (cacheSeconds > 0) recent.set(digestOf(token), claims);
    }
    if (Number(claims.exp) * 1000 <= Date.now()) throw invalidToken();
    return identityOf('oauth', claims, service);
  };
}
