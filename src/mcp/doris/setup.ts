import { requireStrong } from '../auth/identity';
import { fullScopes } from '../auth/scopes';
import { log } from '../http/messages';
import type { ServiceEntry } from '../http/settings';
import { dorisChildScopes, dorisEdition, inward } from './edition';
import { Environment } from './environment';
import { globalConnection } from './route';
import { dorisTokens } from './tokens';

/** What a Doris MCP Server setup means in Sluice's own terms. `flags` holds the command line under its variables' names. */
export async function readDorisSetup(flags: Record<string, string | undefined>) {
  const env = await Environment.read(flags);
  const cursorSecret = env.text('MCP_STATE_HANDLE_SECRET');
  if (cursorSecret) {
    requireStrong(cursorSecret, 'MCP_STATE_HANDLE_SECRET');
    process.env.SLUICE_CURSOR_SECRET = cursorSecret;
  }
  const connections = new Map([['default', globalConnection(env)]]);
  return {
    transport: env.choice('TRANSPORT', ['stdio', 'http']),
    mode: env.choice('MCP_TOOL_EXPOSURE_MODE', ['hierarchical', 'flat']),
    edition: dorisEdition(env.number('MCP_LIST_PAGE_SIZE', 1000) ?? 100, env.on('DORIS_OAUTH_SEMANTIC_RESOURCES_ENABLED')),
    source: { current: () => connections },
    /** Read only for HTTP, since one `.env` often serves both transports. */
    http: () => ({ entry: serviceEntry(env), otherTokens: env.on('ENABLE_TOKEN_AUTH') ? dorisTokens(env) : undefined }),
  };
}

function serviceEntry(env: Environment): ServiceEntry {
  if (env.on('ENABLE_HTTP_TOKEN_MANAGEMENT')) log('ENABLE_HTTP_TOKEN_MANAGEMENT has no effect. Edit the token file instead.');
  const jwt = env.on('ENABLE_JWT_AUTH') ? jwtEntry(env) : undefined;
  const oauth = env.on('ENABLE_OAUTH_AUTH') ? oauthEntry(env) : undefined;
  const login = env.on('ENABLE_DORIS_OAUTH_AUTH');
  const semantic = env.on('DORIS_OAUTH_SEMANTIC_TOOLS_ENABLED');
  const operations = fullScopes().filter((scope) => !scope.startsWith('child:'));
  const children = dorisChildScopes().filter((scope) => semantic || !scope.includes(':db_semantic:'));
  const rule = { match: {}, connections: ['default'] };
  const host = env.text('SERVER_HOST') ?? 'localhost';
  return {
    host: host === 'localhost' ? '127.0.0.1' : host,
    port: env.number('SERVER_PORT', 65_535, 0),
    publicUrl: login ? env.text('DORIS_OAUTH_BASE_URL') : oauth && env.text('OAUTH_RESOURCE'),
    allowedHosts: env.list('MCP_ALLOWED_HOSTS'),
    allowedOrigins: env.list('MCP_ALLOWED_ORIGINS'),
    trustedProxies: env.on('DORIS_OAUTH_TRUST_PROXY_HEADERS') ? env.list('DORIS_OAUTH_TRUSTED_PROXY_CIDRS') : [],
    limits: { concurrentCalls: env.number('MAX_CONCURRENT_QUERIES') },
    jwt,
    oauth,
    identities: oauth ? [{ ...rule, scopes: [...operations, ...children] }] : jwt ? [rule] : [],
    databaseLogin: login ? loginEntry(env, operations, children) : undefined,
  };
}

function loginEntry(env: Environment, operations: string[], children: string[]): ServiceEntry['databaseLogin'] {
  const listed = env.list('DORIS_OAUTH_CHILD_TOOL_ALLOWLIST').map((item) => `child:call:${inward(item).replace('.', ':')}`);
  const allowed = children.filter((scope) => env.raw('DORIS_OAUTH_CHILD_TOOL_ALLOWLIST') === undefined || listed.includes(scope));
  const redirectUris = env.list('DORIS_OAUTH_ALLOWED_REDIRECT_URIS');
  return {
    connections: ['default'],
    scopes: [...operations, ...(env.on('DORIS_OAUTH_CHILD_TOOLS_ENABLED') ? allowed : [])],
    redirectUris: redirectUris.length > 0 ? redirectUris : undefined,
    accessTokenSeconds: env.number('DORIS_OAUTH_ACCESS_TOKEN_EXPIRE_SECONDS'),
    refreshTokenSeconds: env.number('DORIS_OAUTH_REFRESH_TOKEN_EXPIRE_SECONDS'),
  };
}

function jwtEntry(env: Environment): ServiceEntry['jwt'] {
  const algorithm = env.text('JWT_ALGORITHM') ?? 'RS256';
  return {
    issuer: env.text('JWT_ISSUER') ?? 'doris-mcp-server',
    audience: env.text('JWT_AUDIENCE') ?? 'doris-mcp-client',
    algorithms: [algorithm],
    ...(algorithm.startsWith('HS')
      ? { secret: env.required('JWT_SECRET_KEY', algorithm) }
      : {
          publicKey: env.text('JWT_PUBLIC_KEY_PATH') ?? env.required('JWT_PUBLIC_KEY', 'ENABLE_JWT_AUTH').replaceAll('\\n', '\n'),
        }),
  };
}

function oauthEntry(env: Environment): ServiceEntry['oauth'] {
  return {
    issuer: env.required('OAUTH_ISSUER', 'ENABLE_OAUTH_AUTH'),
    audience: env.text('OAUTH_AUDIENCE') ?? env.text('OAUTH_RESOURCE'),
    clientId: env.text('OAUTH_CLIENT_ID'),
    clientSecret: env.text('OAUTH_CLIENT_SECRET'),
    requiredScopes: env.list('OAUTH_REQUIRED_SCOPE'),
    discoveryUrl: env.text('OAUTH_DISCOVERY_URL'),
    introspectionUrl: env.text('OAUTH_INTROSPECTION_URL'),
  };
}
