import { isLoopback } from '../../engines/endpoint';
import { parseUrl } from '../../runtime/connections/url';
import { requireStrong } from '../auth/identity';
import { unknownScopes } from '../auth/scopes';
import { log } from './messages';
import type { Service } from './settings';

/** Stops the start on whatever is unsafe or contradicts itself, naming every such setting at once. */
export function checkService(service: Service): void {
  const problems = [...networkProblems(service), ...signInProblems(service), ...grantProblems(service)];
  if (problems.length > 0) throw new Error(problems.join('\n        '));
  const { jwt } = service.settings;
  if (jwt?.secret) requireStrong(jwt.secret, 'jwt.secret');
  if (process.env.SLUICE_CURSOR_SECRET) requireStrong(process.env.SLUICE_CURSOR_SECRET, 'SLUICE_CURSOR_SECRET');
}

function* networkProblems({ settings, edition }: Service) {
  const { host, tlsCert, tlsKey, trustedProxies, publicUrl, allowedHosts, allowedOrigins, noAuth } = settings;
  const local = isLoopback(host);
  if (noAuth && !local) yield `--no-auth is refused off loopback, and --host is ${host}.`;
  if (noAuth && (trustedProxies.length > 0 || (publicUrl && !isLoopback(new URL(publicUrl).hostname))))
    yield '--no-auth is refused with --trust-proxy or a --public-url off loopback, which let others in.';
  if (!tlsCert !== !tlsKey) yield '--tls-cert and --tls-key go together.';
  if (!local && !tlsCert && trustedProxies.length === 0) {
    const risk = `On --host ${host}, tokens would cross the network unencrypted. Give --tls-cert and --tls-key, or --trust-proxy.`;
    if (edition.toleratesPlainHttp && !settings.databaseLogin) log(risk);
    else yield risk;
  }
  const unnamed = /^(0\.0\.0\.0|::)$/.test(host) && !publicUrl;
  if (unnamed && (settings.oauth || settings.databaseLogin || (allowedHosts.length === 0 && !edition.toleratesPlainHttp)))
    yield `--host ${host} needs --public-url, the address that clients use.`;
  if ([...allowedHosts, ...allowedOrigins].some((entry) => entry.replace(/:\*$/, '').includes('*')))
    yield 'allowedHosts and allowedOrigins take exact names; * may stand only for a port.';
  if (trustedProxies.some((entry) => /\/0+(\.0)*$/.test(entry))) yield '--trust-proxy must list the proxies, not every address.';
}

function* signInProblems({ settings: { noAuth, jwt, oauth, databaseLogin, identities }, otherTokens }: Service) {
  const ways = Object.entries({ jwt, oauth, databaseLogin, ENABLE_TOKEN_AUTH: otherTokens }).filter(([, way]) => way);
  if (noAuth && ways.length > 0) yield `--no-auth conflicts with ${ways.map(([name]) => name).join(' and ')}.`;
  if (oauth && databaseLogin) yield 'oauth conflicts with databaseLogin: clients can be sent to only one of them.';
  if (jwt && oauth && jwt.issuer === oauth.issuer) yield 'jwt and oauth have the same issuer. Keep one of them.';
  if ((jwt || oauth) && identities.length === 0)
    yield `${jwt ? 'jwt' : 'oauth'} needs identities, which give tokens their connections.`;
  if (!jwt && !oauth && identities.length > 0) yield 'identities match claims, so they need jwt or oauth.';
  if (jwt && [jwt.publicKey, jwt.jwksUrl, jwt.secret].filter(Boolean).length !== 1)
    yield 'jwt takes exactly one of publicKey, jwksUrl and secret.';
  if (jwt?.algorithms?.some((name) => name.startsWith('HS') !== Boolean(jwt.secret)))
    yield 'jwt.algorithms: the HS ones go with secret, and the others with publicKey or jwksUrl.';
  if (oauth && (!oauth.clientId !== !oauth.clientSecret || (oauth.introspectionUrl && !oauth.clientId)))
    yield 'Introspection needs both oauth.clientId and oauth.clientSecret.';
}

function* grantProblems({ settings: { identities, databaseLogin }, source }: Service) {
  const known = source.current();
  for (const { connections, scopes = [] } of [...identities, ...(databaseLogin ? [databaseLogin] : [])]) {
    for (const name of connections)
      if (!known.has(name)) yield `The service file names the connection ${name}, which does not exist.`;
    for (const scope of unknownScopes(scopes)) yield `The service file names the scope ${scope}, which does not exist.`;
  }
  const servers = new Set<string>();
  for (const name of databaseLogin?.connections.filter((name) => known.has(name)) ?? []) {
    const { url, ssh, tunnelCommand } = known.get(name)!;
    const { scheme, socket, host, port } = parseUrl(url);
    if (socket || scheme === 'sample' || scheme === 'redis')
      yield `databaseLogin needs a SQL server over TCP, which ${name} is not.`;
    servers.add(JSON.stringify([host, port, ssh, tunnelCommand]));
  }
  if (servers.size > 1) yield "databaseLogin.connections must be on one server, so that nobody's password goes to another.";
}
