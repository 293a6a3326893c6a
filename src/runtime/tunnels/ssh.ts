import { spelt, type Place } from '../../engines/endpoint';
import type { SshSettings } from '../connections/settings';

export interface Hop {
  /** `jump`, `ssh` or `server`, or for a tunnel command `command`. */
  readonly hop: string;
  readonly why: string;
  readonly hint?: string;
}

/** The system's ssh does the work, so its configuration, agent and known hosts all apply. */
export function sshCommand({ host, identityFile, configFile, jump }: SshSettings, local: Place, target: Place): string[] {
  // Nobody could answer a prompt, and a shared master connection would keep the forwarding after we end.
  const options = [
    'BatchMode=yes',
    'ControlMaster=no',
    'ControlPath=none',
    'ServerAliveInterval=15',
    'ConnectTimeout=15',
    'LogLevel=INFO',
  ];
  const flags = Object.entries({ '-F': configFile, '-i': identityFile, '-J': jump }).flatMap(([flag, value]) =>
    value ? [flag, value] : [],
  );
  const destination = /^[^:]*:\d+$|\]:\d+$/.test(host) && !host.startsWith('ssh://') ? `ssh://${host}` : host;
  return [
    'ssh',
    '-N',
    ...options.flatMap((option) => ['-o', option]),
    ...flags,
    '-L',
    `${spelt(local)}:${spelt(target)}`,
    '--',
    destination,
  ];
}

/** Which hop kept ssh from starting, by what it printed. */
export function failedHop({ host }: SshSettings, stderr: string): Hop {
  const lines = stderr
    .split(/\r?\n/)
    .filter((line) => /\w/.test(line) && !/^(@|Warning: Permanently|kex_exchange|Connection closed by UNKNOWN)/.test(line));
  const said = lines.slice(-2).join(' ').slice(0, 400) || 'no answer';
  const hint = `Check that "ssh ${host}" asks nothing in a terminal: the host key must be known, and your key unlocked.`;
  if (/open failed|forwarding failed/.test(stderr))
    return { hop: 'ssh', why: `the jump host cannot reach the SSH host ${host} (${said})`, hint };
  // That is how ssh speaks of a connection that runs through another process.
  if (stderr.includes('UNKNOWN port 65535'))
    return { hop: 'jump', why: `ssh failed at the jump host on the way to ${host} (${said})`, hint };
  return { hop: 'ssh', why: `ssh failed at the SSH host ${host} (${said})`, hint };
}

/** The last hop fails while ssh itself runs on. */
export function refusedForwarding({ host }: SshSettings, stderr: string): Hop | undefined {
  const [, said] = /open failed: (.*)\s*$/.exec(stderr) ?? [];
  const hint = "The URL's host and port are as the SSH host sees them, and its sshd must allow forwarding.";
  return said
    ? { hop: 'server', why: `the SSH host ${host} was reached, but cannot reach the database (${said.trim()})`, hint }
    : undefined;
}
