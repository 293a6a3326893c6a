import { createHash, randomBytes } from 'node:crypto';
import type { ConnectionSettings } from '../../runtime/connections/settings';

export type Connections = ReadonlyMap<string, ConnectionSettings>;

/** Who a request comes from, and what it may reach. */
export interface Identity {
  /** As the audit log shows it. Limits are counted by it. */
  readonly name: string;
  /** Differs whenever `connections` would, so that two routes never share a session. */
  readonly route: string;
  /** Its own connections, made from the service's. */
  connections(all: Connections): Connections;
  readonly scopes: ReadonlySet<string>;
}

/** Gives nothing for a token that is not of its kind, and throws for one of its kind that does not hold. */
export type Verifier = (token: string, address: string) => Identity | undefined | Promise<Identity | undefined>;

/** Starts every token that Sluice makes, so that none is ever sent to an outside provider. */
export const OWN_TOKEN_PREFIX = 'sluice_';

export const newToken = () => OWN_TOKEN_PREFIX + randomBytes(32).toString('base64url');

export const digestOf = (secret: string, algorithm = 'sha256') =>
  `${algorithm}:${createHash(algorithm).update(secret).digest('hex')}`;

/** A name that the service does not have gives nothing, never another connection. */
export function withConnections(names: readonly string[] | 'all'): Pick<Identity, 'route' | 'connections'> {
  return {
    route: JSON.stringify(names),
    connections: (all) => (names === 'all' ? all : new Map([...all].filter(([name]) => names.includes(name)))),
  };
}

export function requireStrong(secret: string, what: string): void {
  if (secret.length >= 32 && new Set(secret).size >= 10 && !/change.?me|your.?(secret|token)|placeholder/i.test(secret)) return;
  throw new Error(`${what} is too weak. It needs 32 or more random characters, as from: openssl rand -hex 32`);
}
