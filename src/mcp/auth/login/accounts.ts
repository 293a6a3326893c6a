import { randomUUID } from 'node:crypto';
import { CONNECTION_UNREACHABLE } from '../../../errors/reasons/connections';
import { hasReason } from '../../../errors/sluice-error';
import { Connection } from '../../../runtime/connection';
import type { ConnectionSettings } from '../../../runtime/connections/settings';
import { parseUrl } from '../../../runtime/connections/url';
import { joinUrl, splitUrl } from '../../../runtime/connections/url-parts';
import { log } from '../../http/messages';

export interface Account {
  readonly user: string;
  readonly password: string;
}

/** The same server and rules under another account, with no credential of the service's own left to fall back on. */
export function asAccount({ passwordCommand, ...settings }: ConnectionSettings, { user, password }: Account): ConnectionSettings {
  const parts = splitUrl(settings.url.replace(/^\$\{env:([^}]+)\}/, (_, name: string) => process.env[name] ?? ''));
  const isCredential = (pair: string) => /^(user|password|ssl(cert|key|password))=/i.test(pair.replace(/[-_\s]/g, ''));
  const query = parts.query?.split('&').filter((pair) => !isCredential(pair));
  const account = { user: encodeURIComponent(user), password: encodeURIComponent(password) };
  return { ...settings, url: joinUrl({ ...parts, ...account, query: query?.join('&') }) };
}

/** Whether the server lets this account in because of this password. Throws if the server cannot say. */
export async function passwordHolds(settings: ConnectionSettings, account: Account, home: string): Promise<boolean> {
  // Without a password the drivers would look for one of the service's own.
  if (!/^\P{Cc}{1,256}$/u.test(account.user) || !/^[^\0]{1,1024}$/.test(account.password)) return false;
  if (!(await connects(asAccount(settings, account), home))) return false;
  // Under a `trust` or `ident` rule PostgreSQL takes any password, so getting in proves nothing.
  if (parseUrl(asAccount(settings, account).url).scheme !== 'postgres') return true;
  if (!(await connects(asAccount(settings, { ...account, password: randomUUID() }), home))) return true;
  log(`Sign-in as ${JSON.stringify(account.user)} was refused, because the server does not check that account's password.`);
  return false;
}

async function connects(settings: ConnectionSettings, home: string): Promise<boolean> {
  const connection = new Connection('sign-in', settings, { home });
  try {
    await connection.server();
    return true;
  } catch (error) {
    if (hasReason(error, CONNECTION_UNREACHABLE) && ['name', 'port', 'tls'].includes(String(error.details.cause))) throw error;
    if (hasReason(error, CONNECTION_UNREACHABLE) && error.details.transient) throw error;
    return false;
  } finally {
    await connection.close();
  }
}
