import { homedir, userInfo } from 'node:os';
import { isLoopback, type Endpoint, type Scheme, type TlsMode, type TlsSettings } from '../../engines/endpoint';
import { badUrl, ENV_REFERENCE, percentDecoded, splitUrl, type UrlParts } from './url-parts';

const SCHEMES = new Map<string, { scheme: Scheme; port: number; user?: string }>([
  ['postgres', { scheme: 'postgres', port: 5432 }],
  ['postgresql', { scheme: 'postgres', port: 5432 }],
  ['mysql', { scheme: 'mysql', port: 3306 }],
  ['mariadb', { scheme: 'mariadb', port: 3306 }],
  ['doris', { scheme: 'doris', port: 9030, user: 'root' }],
  ['redis', { scheme: 'redis', port: 6379, user: 'default' }],
  ['rediss', { scheme: 'redis', port: 6379, user: 'default' }],
  ['sample', { scheme: 'sample', port: 0, user: 'postgres' }],
]);

/** libpq's and MySQL's names, without dashes and underscores. */
const TLS_MODES = new Map<string, TlsMode>(
  Object.entries({
    disable: 'disable',
    disabled: 'disable',
    false: 'disable',
    allow: 'allow',
    prefer: 'prefer',
    preferred: 'prefer',
    require: 'require',
    required: 'require',
    verifyca: 'verify-ca',
    verifyfull: 'verify-full',
    verifyidentity: 'verify-full',
    true: 'verify-full',
  } as const),
);

const plainName = (name: string) => name.trim().toLowerCase().replace(/[-_]/g, '');

/** Reads a connection URL, taking `${env:NAME}` from the environment as it is now. */
export function parseUrl(url: string): Endpoint {
  const parts = partsOfUrl(url);
  const defaults = SCHEMES.get(parts.scheme);
  if (!defaults) throw badUrl(`has the unknown scheme ${parts.scheme}`, `Use one of ${[...SCHEMES.keys()].join(', ')}.`);

  const options: Record<string, string> = Object.create(null);
  for (const [, name, value] of parts.query?.matchAll(/([^&=]+)=([^&]*)/g) ?? []) options[plainName(name!)] = expand(value!);
  // Doris and Redis take further hosts of the same cluster after the first.
  const [address = '', ...others] = /^(doris|redis)$/.test(defaults.scheme)
    ? expand(parts.address).split(',')
    : [expand(parts.address)];
  if (others.length > 0) options.hosts = [...others, options.hosts ?? ''].join();
  const [, bracketed, bare, writtenPort] = /^(?:\[(.*)\]|([^:]*))(?::(.*))?$/.exec(address) ?? [];
  const host = options.host ?? (bracketed || bare || 'localhost');
  const port = Number(options.port ?? (writtenPort || defaults.port));
  if (!Number.isInteger(port) || port < 0 || port > 65535) throw badUrl('has a port that is not a number from 1 to 65535');
  const socket = options.socket ?? options.socketpath ?? options.unixsocket ?? (host.startsWith('/') ? host : undefined);
  const path = expand(parts.path ?? '');
  const [, catalog, database = path] = (defaults.scheme === 'doris' && /^([^.]+)\.(.*)$/.exec(path)) || [];

  return {
    scheme: defaults.scheme,
    host: socket ? 'localhost' : host,
    port,
    socket,
    user: options.user ?? (expand(parts.user ?? '') || defaults.user || userInfo().username),
    password: options.password ?? (expand(parts.password ?? '') || undefined),
    catalog,
    database: options.dbname ?? (database || undefined),
    tls: tlsSettings(options, parts.scheme !== 'rediss' && (socket !== undefined || isLoopback(host))),
    options,
  };
}

/** A variable at the start stands for the whole URL, so it is read before the URL is split. */
export function partsOfUrl(url: string): UrlParts {
  return splitUrl(url.trim().replace(/^\$\{env:([^}]+)\}/, (_, name: string) => fromEnvironment(name)));
}

function tlsSettings(options: Record<string, string>, local: boolean): TlsSettings {
  const file = (path?: string) => path?.replace(/^~(?=[/\\])/, homedir());
  const ca = options.sslrootcert ?? options.sslca;
  const files = {
    caFile: ca === 'system' ? undefined : file(ca),
    certFile: file(options.sslcert),
    keyFile: file(options.sslkey),
    keyPassword: options.sslpassword,
  };
  const written = options.sslmode ?? options.ssl;
  if (written === undefined) return { ...files, mode: local && !ca && !files.certFile ? 'allow' : 'verify-full' };
  const mode = TLS_MODES.get(plainName(written));
  if (!mode) throw badUrl(`has the unknown TLS mode "${written}"`, 'Use disable, prefer, require, verify-ca or verify-full.');
  return { ...files, mode };
}

/** What comes from the environment is taken as it is, never decoded. */
function expand(written: string): string {
  return written
    .split(ENV_REFERENCE)
    .map((piece, index) => (index % 2 === 1 ? fromEnvironment(piece) : percentDecoded(piece)))
    .join('');
}

function fromEnvironment(name: string): string {
  const value = process.env[name];
  if (value === undefined)
    throw badUrl(`needs the environment variable ${name}, which is not set`, 'Set it where Sluice is started.');
  return value;
}
