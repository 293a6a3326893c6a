import { randomUUID } from 'node:crypto';
import type { EngineName } from '../../../engines/session';
import { SluiceError } from '../../../errors/sluice-error';
import { Connection } from '../../../runtime/connection';
import type { ConnectionSettings } from '../../../runtime/connections/settings';
import { partsOfUrl } from '../../../runtime/connections/url';
import { joinUrl } from '../../../runtime/connections/url-parts';
import { log } from '../../http/messages';

/** The causes of a failure that are the server's word on the account. */
const REFUSALS = ['password', 'database', 'server'];

export interface Account {
  readonly user: string;
  readonly password: string;
}

/** The same server and rules under another account, with no credential of the service's own left to fall back on. */
export function asAccount({ passwordCommand, ...settings }: ConnectionSettings, { user, password }: Account): ConnectionSettings {
  const parts = partsOfUrl(settings.url);
  const isCredential = (pair: string) => /^(user|password|ssl(cert|key|password))=/i.test(pair.replace(/[-_\s]/g, ''));
  const query = parts.query?.split('&').filter((pair) => !isCredential(pair));
  const account = { user: encodeURIComponent(user), password: encodeURIComponent(password) };
  return { ...settings, url: joinUrl({ ...parts, ...account, query: query?.join('&') }) };
}

/** Whether the server lets this account in because of this password. Throws if the server cannot say. */
export async function passwordHolds(settings: ConnectionSettings, account: Account, home: string): Promise<boolean> {
  // Without a password the drivers would look for one of the service's own.
  if (!/^\P{Cc}{1,256}$/u.test(account.user) || !/^[^\0]{1,1024}$/.test(account.password)) return false;
  const engine = await attempt(asAccount(settings, account), home);
  if (engine instanceof SluiceError) return false;
  if (engine === 'mysql' || engine === 'mariadb') return true;
  // PostgreSQL under a `trust` or `ident` rule, and Doris with `skip_localhost_auth_check`, take any password.
  const control = await attempt(asAccount(settings, { ...account, password: randomUUID() }), home);
  if (control instanceof SluiceError) return control.details.cause === 'password' || Promise.reject(control);
  log(`Sign-in as ${JSON.stringify(account.user)} was refused, because the server does not check that account's password.`);
  return false;
}

/** The server's engine, or its refusal. */
async function attempt(settings: ConnectionSettings, home: string): Promise<EngineName | SluiceError> {
  const connection = new Connection('sign-in', settings, { home });
  try {
    return (await connection.server()).engine;
  } catch (error) {
    if (error instanceof SluiceError && !error.details.transient && REFUSALS.includes(String(error.details.cause))) return error;
    throw error;
  } finally {
    await connection.close();
  }
}
