import type { IncomingMessage } from 'node:http';
import { invalidToken, log, Refusal, sendJson, type Routes } from '../http/messages';
import type { Service } from '../http/settings';
import { withConnections, type Identity, type Verifier } from './identity';
import { jwtVerifier } from './jwt';
import { databaseLogin } from './login/routes';
import { oauthVerifier } from './oauth';
import { fullScopes, impliedScopes } from './scopes';
import { ownTokens } from './static-tokens';
import { ensureFirstToken, firstTokenPath } from './token-file';

export interface Authentication {
  identify(request: IncomingMessage, address: string): Promise<Identity>;
  readonly routes: Routes;
  /** Where a client that was refused learns how to sign in. */
  readonly metadataUrl?: string;
}

const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Every configured way to sign in. `origin` is the service's address as its clients know it. */
export async function createAuthentication(service: Service, origin: string): Promise<Authentication> {
  const { settings, home, edition, otherTokens } = service;
  if (settings.noAuth) {
    const anyone = { name: 'anonymous', ...withConnections('all'), scopes: impliedScopes([]) };
    return { identify: async () => anyone, routes: {} };
  }
  const { jwt, oauth } = settings;
  if (!jwt && !oauth && !settings.databaseLogin && !otherTokens) await ensureFirstToken(home);
  const first = firstTokenPath(home);
  if (first) log(`The token "local", for every granted connection, is in ${first}. Send it as "Authorization: Bearer <token>".`);

  const resource = `${origin}/mcp`;
  const scopes = [...(edition.scopes ?? fullScopes())].filter((scope) => !scope.startsWith('child:discover:'));
  const login = settings.databaseLogin && (await databaseLogin(settings.databaseLogin, origin, scopes, service));
  const verifiers: (Verifier | undefined)[] = [
    ownTokens(home),
    otherTokens,
    login?.verify,
    jwt && (await jwtVerifier(jwt, service)),
    oauth && (await oauthVerifier(oauth, resource, service)),
  ];
  async function identify({ headers }: IncomingMessage, address: string): Promise<Identity> {
    const token = /^(?:Bearer|Token) +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (!token) throw new Refusal(401, 'unauthorized', 'Send a token as "Authorization: Bearer <token>".');
    for (const verify of verifiers) {
      const identity = await verify?.(token, address);
      if (identity) return identity;
    }
    throw invalidToken();
  }
  if (!oauth && !login) return { identify, routes: {} };

  const metadata = {
    resource,
    authorization_servers: [oauth?.issuer ?? origin],
    bearer_methods_supported: ['header'],
    scopes_supported: [...new Set([...(oauth?.requiredScopes ?? []), ...(login?.offered ?? scopes).map(edition.outward)])],
  };
  const routes: Routes = { ...login?.routes };
  for (const path of [METADATA_PATH, `${METADATA_PATH}/mcp`])
    routes[`GET ${path}`] = ({ response }) => sendJson(response, 200, metadata);
  return { identify, routes, metadataUrl: `${origin}${METADATA_PATH}/mcp` };
}
