import { addressOf, type Endpoint } from '../../engines/endpoint';
import { unreachable } from '../../engines/unreachable';
import { KeptProcess } from '../tunnels/kept-process';
import type { ConnectionSettings } from './settings';

export type StoredPasswords = (key: string) => PromiseLike<string | undefined>;

const COMMAND_TIMEOUT_MS = 60_000;

/** A stored password belongs to one host, port, user and tunnel, so editing a URL cannot send it elsewhere. */
export function passwordKey(
  endpoint: Endpoint,
  { ssh, tunnelCommand }: Pick<ConnectionSettings, 'ssh' | 'tunnelCommand'> = {},
): string {
  const tunnel = ssh?.host ?? tunnelCommand;
  return `password:${JSON.stringify([endpoint.user, addressOf(endpoint), endpoint.port, ...(tunnel ? [tunnel] : [])])}`;
}

/** Asked for every new session, so that a short-lived token is always fresh. The driver tries `.pgpass` last. */
export async function findPassword(endpoint: Endpoint, settings: ConnectionSettings, stored?: StoredPasswords) {
  if (endpoint.password !== undefined) return endpoint.password;
  if (settings.passwordCommand) return runPasswordCommand(endpoint, settings.passwordCommand);
  return stored?.(passwordKey(endpoint, settings));
}

async function runPasswordCommand(endpoint: Endpoint, command: string | string[]): Promise<string> {
  const running = new KeptProcess({ command });
  let late = false;
  const timer = setTimeout(() => ((late = true), void running.stop()), COMMAND_TIMEOUT_MS);
  const status = await running.ended;
  clearTimeout(timer);
  if (status === 0) return running.output.stdout.replace(/\r?\n$/, '');
  // Its text and its output may hold the secret, so only the way it ended is reported.
  const how = late
    ? 'did not finish in a minute'
    : status === 127
      ? 'names a program that cannot be started'
      : `failed with exit status ${status}`;
  throw unreachable(endpoint, 'password', `passwordCommand ${how}`, 'Run it in a terminal to see why.');
}
