import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { promisify } from 'node:util';
import { addressOf, type Endpoint } from '../../engines/endpoint';
import { unreachable } from '../../engines/unreachable';
import type { ConnectionSettings } from './settings';

export type StoredPasswords = (key: string) => PromiseLike<string | undefined>;

const COMMAND_TIMEOUT_MS = 60_000;

/** A stored password belongs to one host, port and user, so editing a URL cannot send it elsewhere. */
export function passwordKey(endpoint: Endpoint): string {
  return `password:${JSON.stringify([endpoint.user, addressOf(endpoint), endpoint.port])}`;
}

/** Asked for every new session, so that a short-lived token is always fresh. The driver tries `.pgpass` last. */
export async function findPassword(endpoint: Endpoint, settings: ConnectionSettings, stored?: StoredPasswords) {
  if (endpoint.password !== undefined) return endpoint.password;
  if (settings.passwordCommand) return runPasswordCommand(endpoint, settings.passwordCommand);
  return stored?.(passwordKey(endpoint));
}

async function runPasswordCommand(endpoint: Endpoint, command: string | string[]): Promise<string> {
  const [program, ...args] = [command].flat();
  // The workspace is no place to run from: an agent can put programs there.
  const options = { shell: typeof command === 'string', cwd: homedir(), timeout: COMMAND_TIMEOUT_MS, windowsHide: true };
  try {
    const running = promisify(execFile)(program!, args, options);
    running.child.stdin?.end();
    return (await running).stdout.replace(/\r?\n$/, '');
  } catch (error) {
    // Its text and its output may hold the secret, so only the way it ended is reported.
    const { code, killed } = error as { code?: number | string; killed?: boolean };
    const how = killed ? 'did not finish in a minute' : `failed with ${typeof code === 'number' ? 'exit status ' : ''}${code}`;
    throw unreachable(endpoint, 'password', `passwordCommand ${how}`, 'Run it in a terminal to see why.');
  }
}
