import { parentPort, workerData } from 'node:worker_threads';
import { WORKSPACE_UNTRUSTED } from '../../errors/reasons/connections';
import { SluiceError } from '../../errors/sluice-error';
import type { Caller } from '../../runtime/caller';
import type { Surroundings } from '../../runtime/connection';
import type { ConnectionSettings } from '../../runtime/connections/settings';
import { Database } from '../../runtime/database';
import { localIdentity } from '../../runtime/local-identity';
import { paused } from '../../runtime/pause';
import { Runtime } from '../../runtime/runtime';
import type { EditorMethods } from '../backend-thread';
import { fromThrown, Link, type Methods, type Thrown } from './link';

/** What the person has decided. The editor sends it ahead of any message that follows a change. */
export interface Standing {
  /** The settings in force, or why the file cannot be read. */
  readonly connections: ReadonlyMap<string, ConnectionSettings> | Thrown;
  readonly active: string | undefined;
  readonly paused: boolean;
  readonly trusted: boolean;
}

/** The part of a `Caller` that the editor chooses. */
export type Asker = Pick<Caller, 'surface' | 'actor' | 'output' | 'pageChars' | 'confinedTo'>;

let standing: Standing;

export const offered: Methods = {
  inform(latest: Standing) {
    standing = latest;
    // This ends the sessions of a connection that is gone or has moved.
    if (!('message' in latest.connections)) runtime.connections(PERSON);
  },
};
export const editor = new Link<EditorMethods>(parentPort!, offered);

export const surroundings = {
  home: workerData as string,
  storedPasswords: (key: string) => editor.ask('storedPassword', key),
} satisfies Surroundings;

export const runtime = new Runtime({ current: connectionsInForce }, surroundings);

export const PERSON: Asker = { surface: 'editor', actor: 'person', output: 'json' };

export function callerOf(asker: Asker, signal?: AbortSignal): Caller {
  const { actor } = asker;
  return {
    ...asker,
    identity: localIdentity(),
    signal,
    defaultConnection: standing.active,
    approveWrite: (question) => editor.ask('approveWrite', { actor, question }),
    ...(actor === 'agent' && { admit: admitAgent, approveCost: (question) => editor.ask('approveCost', question) }),
  };
}

export const connectionNamed = (name: string | undefined) => runtime.connection(name, callerOf(PERSON));

/** For the person's views of the catalog. */
export async function databaseOf(name: string): Promise<Database> {
  const connection = connectionNamed(name);
  return new Database(connection, await connection.server(), callerOf(PERSON));
}

function connectionsInForce(): ReadonlyMap<string, ConnectionSettings> {
  if ('message' in standing.connections) throw fromThrown(standing.connections);
  return standing.connections;
}

export function admitAgent(): void {
  if (standing.paused) throw paused();
  if (standing.trusted) return;
  const hint = 'Ask the person whether to trust this folder.';
  throw new SluiceError(WORKSPACE_UNTRUSTED, 'Database tools are off in an untrusted workspace.', { hint });
}
