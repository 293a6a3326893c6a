import { fileStamp } from '../../runtime/files/shared-file';
import { invalidToken } from '../http/messages';
import { digestOf, withConnections, type Identity, type Verifier } from './identity';
import { impliedScopes } from './scopes';
import { readTokens, tokensPath } from './token-file';

export interface StaticToken {
  readonly digest: string;
  readonly identity: Identity;
  /** In milliseconds since 1970. A revoked token has 0. */
  readonly validUntil: number;
}

/** A file is looked at for every request, so a revocation holds from the next one. While it cannot be read, nobody gets in. */
export function staticTokens(path: string, read: () => StaticToken[]): Verifier {
  const index = () => ({ stamp: fileStamp(path), tokens: new Map(read().map((token) => [token.digest, token])) });
  let known = index();
  return (token) => {
    if (fileStamp(path) !== known.stamp) known = index();
    const found = known.tokens.get(digestOf(token)) ?? known.tokens.get(digestOf(token, 'sha512'));
    if (found && !(found.validUntil > Date.now())) throw invalidToken();
    return found?.identity;
  };
}

export function ownTokens(home: string): Verifier {
  return staticTokens(tokensPath(home), () =>
    readTokens(home).map(({ name, digest, connections, scopes, expires_at, revoked_at }) => ({
      digest,
      identity: { name: `token:${name}`, ...withConnections(connections), scopes: impliedScopes(scopes) },
      validUntil: revoked_at ? 0 : expires_at ? Date.parse(expires_at) : Infinity,
    })),
  );
}
