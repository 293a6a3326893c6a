import { CONFIG_INVALID } from '../../errors/reasons/connections';
import { SluiceError } from '../../errors/sluice-error';
import { fromJdbc } from './jdbc';

/** A URL's parts as they were written: still percent-encoded, and with `${env:NAME}` left in. */
export interface UrlParts {
  scheme: string;
  user?: string;
  password?: string;
  address: string;
  path?: string;
  query?: string;
}

export const ENV_REFERENCE = /\$\{env:([^}]+)\}/g;

/** Never quotes the URL, which may hold a password. */
export function badUrl(why: string, hint = 'Write it as scheme://user@host:port/database.'): SluiceError {
  return new SluiceError(CONFIG_INVALID, `The connection URL ${why}.`, { hint });
}

/** People paste passwords that hold `@ # / % :` unescaped, so the account runs to the last `@` outside the parameters. */
export function splitUrl(url: string): UrlParts {
  if (/^sample:\/*$/i.test(url.trim())) return { scheme: 'sample', address: '' };
  const [, scheme, rest = ''] = /^([a-z][a-z0-9+]*):\/\/(.*)$/is.exec(fromJdbc(url).trim()) ?? [];
  if (!scheme)
    throw badUrl(/^\s*jdbc:/i.test(url) ? 'is for a JDBC driver that Sluice does not know' : 'does not start with a scheme');

  const parameters = /[?&](?:user|password|host|socket|ssl[\w-]*|application_name|options)=/i.exec(rest)?.index ?? rest.length;
  const at = rest.lastIndexOf('@', parameters);
  const [, user, password] = at < 0 ? [] : /^((?:\$\{env:[^}]+\}|[^:])*)(?::(.*))?$/s.exec(rest.slice(0, at))!;
  const [, address = '', path, query] = /^([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(rest.slice(at + 1))!;
  return { scheme: scheme.toLowerCase(), user, password, address, path, query };
}

export function joinUrl({ scheme, user, password, address, path, query }: UrlParts): string {
  if (scheme === 'sample') return 'sample:';
  const account = user || password ? `${user ?? ''}${password ? `:${password}` : ''}@` : '';
  return `${scheme}://${account}${address}${path === undefined ? '' : `/${path}`}${query ? `?${query}` : ''}`;
}

/** Text that is not valid percent-encoding, such as `100%`, was meant literally. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Takes a written-out password from a URL, so that the rest can be saved or shown. A `${env:NAME}` reference stays. */
export function withoutPassword(url: string): { url: string; password?: string } {
  if (url.trim().startsWith('${env:')) return { url: url.trim() };
  const parts = splitUrl(url);
  const isLiteral = (text?: string) => text !== undefined && !/^\$\{env:[^}]+\}$/.test(text);
  const pairs = parts.query?.split('&') ?? [];
  const inQuery = pairs.find((pair) => /^password=/i.test(pair) && isLiteral(pair.slice(9)));
  const password = inQuery?.slice(9) ?? (isLiteral(parts.password) ? parts.password : undefined);
  const query = pairs.filter((pair) => pair !== inQuery).join('&');
  return {
    url: joinUrl({ ...parts, query, password: isLiteral(parts.password) ? undefined : parts.password }),
    password: password && percentDecoded(password),
  };
}

export function withParameter(url: string, parameter: string): string {
  const parts = splitUrl(url);
  const key = (pair: string) => pair.split('=')[0]!.toLowerCase().replace(/[-_]/g, '');
  const others = parts.query?.split('&').filter((pair) => key(pair) !== key(parameter)) ?? [];
  return joinUrl({ ...parts, query: [...others, parameter].join('&') });
}
