import { addressOf, type Endpoint } from '../../engines/endpoint';
import { fromPasswordFile } from '../../engines/postgres/password-file';
import { unreachable } from '../../engines/unreachable';
import { KeptProcess } from '../tunnels/kept-process';
import type { ConnectionSettings } from './settings';
import { parseUrl } from './url';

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

/** Finds a connection's password, and remembers each one that it has had, to keep them out of every message. */
export class Passwords {
  readonly known = new Set<string>();
  private lookingUp: Promise<string | undefined> | undefined;

  constructor(
    private readonly settings: ConnectionSettings,
    private readonly stored?: StoredPasswords,
  ) {
    try {
      this.note(parseUrl(settings.url));
    } catch {
      // Opening a session says what is wrong with the URL.
    }
  }

  /** Looked up afresh, so that a short-lived token is valid. Sessions that open together share one lookup. */
  current(): Promise<string | undefined> {
    return (this.lookingUp ??= this.lookUp().finally(() => setImmediate(() => (this.lookingUp = undefined))));
  }

  private async lookUp(): Promise<string | undefined> {
    const { url, passwordCommand } = this.settings;
    const endpoint = parseUrl(url);
    const password =
      endpoint.password ??
      (await (passwordCommand
        ? runPasswordCommand(endpoint, passwordCommand)
        : this.stored?.(passwordKey(endpoint, this.settings))));
    this.note({ ...endpoint, password });
    // The driver reads `.pgpass` itself, and reports a fault in it, only if the server asks for a password.
    if (password === undefined && endpoint.scheme === 'postgres')
      this.note({ ...endpoint, password: await fromPasswordFile(endpoint).catch(() => undefined) });
    return password;
  }

  /** Hiding a very short password, or one that equals the user's name, would only point at it. */
  private note({ password, user, database }: Endpoint): void {
    if (password && password.length > 3 && password !== user && password !== database) this.known.add(password);
  }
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
