import { messageOf } from '../../../errors/sluice-error';
import { RateLimit } from '../../http/limits';
import { invalidToken, log, readBody, readJson, Refusal, sendJson, type Exchange, type Routes } from '../../http/messages';
import type { LoginSettings, Service } from '../../http/settings';
import { digestOf, withConnections, type Verifier } from '../identity';
import { ceilingOf, exactScopes } from '../scopes';
import { asAccount, passwordHolds, type Account } from './accounts';
import { findClient, GRANT_TYPES, mayRedirect, register } from './clients';
import { createGrants, type SignIn } from './grants';
import { sendSignInPage } from './page';

const FORM_BYTES = 16 * 1024;
const FAILURES_A_MINUTE = { address: 20, user: 5 };

const formOf = async ({ request }: Exchange) => Object.fromEntries(new URLSearchParams(await readBody(request, FORM_BYTES)));

/** An OAuth server whose users are the database's accounts. */
export async function databaseLogin(login: LoginSettings, origin: string, allScopes: string[], service: Service) {
  const { default: OAuth } = await import('@node-oauth/oauth2-server');
  const { source, home, edition } = service;
  const ceiling = ceilingOf(login.scopes ?? allScopes);
  const offered = allScopes.filter((scope) => ceiling.has(scope));
  const holds = async (account: Account) => {
    const settings = source.current().get(login.connections[0]!);
    return settings !== undefined && passwordHolds(settings, account, home);
  };
  const grants = createGrants(holds);
  const server = new OAuth({
    model: grants.model,
    accessTokenLifetime: login.accessTokenSeconds,
    refreshTokenLifetime: login.refreshTokenSeconds,
    authorizationCodeLifetime: 60,
    allowEmptyState: true,
    requirePKCE: true,
    requireClientAuthentication: { authorization_code: false, refresh_token: false },
  });
  const [byAddress, byUser] = [new RateLimit(FAILURES_A_MINUTE.address), new RateLimit(FAILURES_A_MINUTE.user)];

  function requireOurResource({ resource }: Record<string, string>): void {
    if (resource && ![origin, `${origin}/mcp`].includes(resource.replace(/\/$/, '')))
      throw new Refusal(400, 'invalid_target', `Tokens from here are only for ${origin}/mcp.`);
  }

  /** Checked before anyone is asked for a password. A fault is shown here, since the client's address may be anyone's. */
  function pageFor(query: Record<string, string>) {
    const client = findClient(query.client_id ?? '');
    const redirectUri = query.redirect_uri ?? client?.redirectUris?.[0] ?? '';
    if (!client || !mayRedirect(redirectUri, client)) throw new Refusal(400, 'invalid_client', 'Unknown client or redirect_uri.');
    if (
      query.response_type !== 'code' ||
      query.code_challenge_method !== 'S256' ||
      !/^[\w-]{43}$/.test(query.code_challenge ?? '')
    )
      throw new Refusal(400, 'invalid_request', 'Use response_type=code, with a PKCE code_challenge by S256.');
    const allowed = login.redirectUris;
    if (allowed && !mayRedirect(redirectUri, { ...client, redirectUris: allowed }))
      throw new Refusal(400, 'invalid_client', 'This service does not allow that redirect_uri.');
    requireOurResource(query);
    const asked = query.scope?.trim() ? query.scope.split(' ').map(edition.inward) : offered;
    const scopes = asked.filter((scope) => ceiling.has(scope)).map(edition.outward);
    if (scopes.length === 0) throw new Refusal(400, 'invalid_scope', 'None of these scopes is offered.');
    return { clientName: client.name as string | undefined, redirectUri, connections: login.connections, scopes };
  }

  async function signIn(exchange: Exchange): Promise<void> {
    const { response, address } = exchange;
    const query = Object.fromEntries(exchange.query);
    const page = pageFor(query);
    const { user = '', password = '' } = await formOf(exchange);
    const account: SignIn = { user: user.trim(), password };
    const again = (status: number, problem: string) => sendSignInPage(response, status, { ...page, user, problem });
    try {
      const attempts = [byAddress.take(address), byUser.take(account.user)];
      if (!(await holds(account))) return again(401, 'The database refused this user and password.');
      for (const giveBack of attempts) giveBack();
    } catch (error) {
      if (!(error instanceof Refusal)) log(`A sign-in failed: ${messageOf(error)}`);
      return error instanceof Refusal
        ? again(429, 'Too many attempts. Wait a minute.')
        : again(503, 'The database cannot be reached.');
    }
    const request = new OAuth.Request({ method: 'GET', headers: {}, query: { ...query, scope: page.scopes.join(' ') } });
    const answer = new OAuth.Response();
    await server.authorize(request, answer, { authenticateHandler: { handle: () => account } }).catch(asRefusal);
    const location = new URL(answer.get('location'));
    location.searchParams.set('iss', origin);
    response.writeHead(303, { location: location.href, 'cache-control': 'no-store' }).end();
  }

  async function issueTokens(exchange: Exchange): Promise<void> {
    const body = await formOf(exchange);
    requireOurResource(body);
    const headers = exchange.request.headers as Record<string, string>;
    const answer = new OAuth.Response();
    await server.token(new OAuth.Request({ method: 'POST', headers, query: {}, body }), answer).catch(asRefusal);
    sendJson(exchange.response, 200, answer.body);
  }

  function asRefusal(error: unknown): never {
    throw error instanceof OAuth.OAuthError && error.code < 500 ? new Refusal(400, error.name, error.message) : error;
  }

  const metadata = {
    issuer: origin,
    authorization_endpoint: `${origin}/oauth/authorize`,
    token_endpoint: `${origin}/oauth/token`,
    revocation_endpoint: `${origin}/oauth/revoke`,
    registration_endpoint: `${origin}/oauth/register`,
    response_types_supported: ['code'],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: ['none'],
    authorization_response_iss_parameter_supported: true,
    scopes_supported: offered.map(edition.outward),
  };
  const routes: Routes = {
    'GET /.well-known/oauth-authorization-server': ({ response }) => sendJson(response, 200, metadata),
    'POST /oauth/register': async ({ request, response }) =>
      sendJson(response, 201, register(await readJson(request, FORM_BYTES))),
    'GET /oauth/authorize': ({ response, query }) => sendSignInPage(response, 200, pageFor(Object.fromEntries(query))),
    'POST /oauth/authorize': signIn,
    'POST /oauth/token': issueTokens,
    async 'POST /oauth/revoke'(exchange) {
      grants.end((await formOf(exchange)).token ?? '');
      sendJson(exchange.response, 200, {});
    },
  };

  const verify: Verifier = async (token) => {
    const kept = await grants.model.getAccessToken(token);
    if (!kept) return undefined;
    const account = kept.user as SignIn;
    if (account.ended) throw invalidToken();
    const { connections } = withConnections(login.connections);
    return {
      name: `database:${account.user}`,
      route: digestOf(account.password),
      connections: (all) => new Map([...connections(all)].map(([name, settings]) => [name, asAccount(settings, account)])),
      scopes: exactScopes((kept.scope ?? []).map(edition.inward)),
    };
  };
  return { routes, verify, offered };
}
