import { invalidToken, Refusal } from '../http/messages';
import type { Service } from '../http/settings';
import { withConnections, type Identity } from './identity';
import { ceilingOf, exactScopes, impliedScopes, within } from './scopes';

export type Claims = Record<string, unknown>;

/** The identity of a verified token: its subject, with the connections of the first rule that its claims match. */
export function identityOf(kind: 'jwt' | 'oauth', claims: Claims, { settings, edition }: Service): Identity {
  const subject = claims.sub ?? claims.client_id;
  // A token that is bound to a key must not work for whoever merely holds it.
  if (typeof subject !== 'string' || !subject || claims.cnf) throw invalidToken();
  const rule = settings.identities.find(({ match }) =>
    Object.entries(match).every(([name, wanted]) => [claimAt(claims, name)].flat().includes(wanted)),
  );
  if (!rule) throw new Refusal(403, 'access_denied', 'The token is valid, but this service has no identity for it.');
  const held = [claims.scope, claims.scp, claims.permissions]
    .flat()
    .flatMap((scopes) => (typeof scopes === 'string' ? scopes.split(' ') : []))
    .map(edition.inward);
  const lacking = kind === 'oauth' && settings.oauth?.requiredScopes.find((scope) => !held.includes(edition.inward(scope)));
  if (lacking) throw new Refusal(403, 'insufficient_scope', `This service needs the scope ${lacking}.`, { scope: lacking });
  const scopes = kind === 'oauth' ? exactScopes(held) : impliedScopes(held);
  return {
    name: `${kind}:${subject}`,
    ...withConnections(rule.connections),
    scopes: within(scopes, rule.scopes && ceilingOf(rule.scopes)),
  };
}

/** A claim's own name may hold dots, as a URL does. Otherwise they lead into an object. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((value, key) => (value as Claims | undefined)?.[key], claims);
}
