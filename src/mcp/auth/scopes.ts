import { DOMAINS } from '../../tools/domains';
import { childScope } from '../../tools/scopes';

const OPERATIONS = ['tool:list', 'resource:list', 'resource:read', 'prompt:list', 'prompt:get'];

/** The scope that each protocol method needs. The others, such as `initialize`, need only a valid token. */
export const METHOD_SCOPES = new Map([
  ['tools/list', 'tool:list'],
  ['tools/call', 'tool:list'],
  ['resources/list', 'resource:list'],
  ['resources/templates/list', 'resource:list'],
  ['resources/read', 'resource:read'],
  ['prompts/list', 'prompt:list'],
  ['prompts/get', 'prompt:get'],
]);

const childScopes = (right: 'discover' | 'call') =>
  DOMAINS.flatMap((domain) => domain.children.map((child) => childScope(right, domain, child)));

/** Enough to do everything. */
export const fullScopes = () => [...OPERATIONS, 'semantic:read', ...childScopes('call')];

export const unknownScopes = (scopes: readonly string[]) => {
  const known = new Set([...fullScopes(), ...childScopes('discover')]);
  return scopes.filter((scope) => !known.has(scope));
};

/** An OAuth caller has what it holds and no more. A call implies discovery, and the semantic domain needs `semantic:read`. */
export function exactScopes(held: readonly string[]): Set<string> {
  const usable = held.filter((scope) => held.includes('semantic:read') || !/^child:\w+:db_semantic:/.test(scope));
  return new Set(usable.flatMap((scope) => [scope, scope.replace(/^child:call:/, 'child:discover:')]));
}

/** Any other caller is narrowed only by the kinds of scope that it holds. Children alone open no resources, which show tables. */
export function impliedScopes(held: readonly string[]): Set<string> {
  const children = held.filter((scope) => scope.startsWith('child:'));
  const operations = held.filter((scope) => /^(tool|resource|prompt):/.test(scope));
  return exactScopes([
    'semantic:read',
    ...(children.length > 0 ? children : childScopes('call')),
    ...(operations.length > 0 ? operations : children.length > 0 ? ['tool:list'] : OPERATIONS),
  ]);
}

/** A limit in the service file. A child that it does not name is never implied, even if it names none. */
export const ceilingOf = (named: readonly string[]) => exactScopes([...named, 'tool:list', 'semantic:read']);

export function within(scopes: ReadonlySet<string>, ceiling: ReadonlySet<string> | undefined): ReadonlySet<string> {
  return ceiling ? new Set([...scopes].filter((scope) => ceiling.has(scope))) : scopes;
}
