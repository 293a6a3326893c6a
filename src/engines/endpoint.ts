export type Scheme = 'postgres' | 'mysql' | 'mariadb' | 'doris' | 'redis' | 'sample';

/** libpq's names. `allow` tries without TLS first, and `prefer` with it. */
export type TlsMode = 'disable' | 'allow' | 'prefer' | 'require' | 'verify-ca' | 'verify-full';

export interface TlsSettings {
  readonly mode: TlsMode;
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly keyPassword?: string;
}

export type Place = { readonly host: string; readonly port: number } | { readonly path: string };

/** Where a server is and how to sign in, with every reference resolved. */
export interface Endpoint {
  readonly scheme: Scheme;
  readonly host: string;
  readonly port: number;
  /** A Unix socket: its folder for PostgreSQL, its file for the others. */
  readonly socket?: string;
  readonly user: string;
  readonly password?: string;
  /** Doris's level above the database. */
  readonly catalog?: string;
  readonly database?: string;
  readonly tls: TlsSettings;
  /** Gives the local end of a tunnel to a place. Whatever dials asks `placeOf`. */
  readonly tunnel?: (target: Place) => Promise<Place>;
  /** The URL's parameters, by name in lower case and without dashes or underscores. */
  readonly options: Readonly<Record<string, string>>;
}

export const CONNECT_TIMEOUT_MS = 10_000;
/** Keeps an idle connection known to NATs and firewalls, and finds a peer that has gone. */
export const KEEP_ALIVE_MS = 30_000;

/** Takes an IPv6 address bare, or in brackets as a URL has it. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

export function addressOf({ scheme, socket, host, port }: Endpoint): string {
  if (scheme === 'sample') return 'the embedded sample';
  return socket ?? spelt({ host, port });
}

export function spelt(place: Place): string {
  return 'path' in place ? place.path : `${place.host.includes(':') ? `[${place.host}]` : place.host}:${place.port}`;
}
