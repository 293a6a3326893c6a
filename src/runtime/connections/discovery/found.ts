import { fromJdbc } from '../jdbc';
import { parseUrl } from '../url';
import { joinUrl, splitUrl, withoutPassword } from '../url-parts';

/** A connection that a workspace's file describes. It is only ever offered. */
export interface Found {
  /** The variable or the service. */
  readonly name: string;
  /** Without a password. */
  readonly url: string;
  readonly password?: string;
}

export interface Parts {
  readonly scheme: string;
  readonly host?: string;
  readonly port?: string;
  readonly user?: string;
  readonly password?: string;
  readonly database?: string;
}

export function fromParts(name: string, { scheme, host = 'localhost', port, user, password, database }: Parts): Found[] {
  const [encodedUser, path] = [user, database].map((part) => (part ? encodeURIComponent(part) : undefined));
  const address = (host.startsWith('/') ? encodeURIComponent(host) : host) + (port ? `:${port}` : '');
  return fromUrl(name, joinUrl({ scheme, user: encodedUser, address, path }), { password });
}

/** Nothing for text that is not a URL of ours, or of a framework's spelling of one. `account` fills in what the URL lacks. */
export function fromUrl(name: string, text: string, account: Pick<Parts, 'user' | 'password'> = {}): Found[] {
  // A workspace must not be able to send one of the editor's own variables to a host of its choice.
  if (/\$\{/.test(text)) return [];
  try {
    const parts = splitUrl(fromJdbc(text).replace(/^(postgres(?:ql)?|mysql|mariadb)(?:2|\+\w+)(?=:)/, '$1'));
    const { url, password } = withoutPassword(
      joinUrl({ ...parts, user: parts.user ?? (account.user && encodeURIComponent(account.user)) }),
    );
    return parseUrl(url).scheme === 'sample' ? [] : [{ name, url, password: password || account.password || undefined }];
  } catch {
    return [];
  }
}
