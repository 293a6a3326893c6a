import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The folder that holds the connections file and the audit log. */
export function sluiceHome(): string {
  return resolve(process.env.SLUICE_HOME || join(homedir(), '.sluice'));
}

export function connectionsPath(home: string): string {
  return join(home, 'connections.json');
}
