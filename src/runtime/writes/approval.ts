import { CONFIRMATION_REQUIRED, WRITE_DECLINED, WRITE_NOT_GRANTED } from '../../errors/reasons/safety';
import { SluiceError } from '../../errors/sluice-error';
import { unlessCancelled } from '../cancellation';
import type { Database } from '../database';
import { paused } from '../pause';
import type { WriteQuestion } from '../questions';
import type { Runtime } from '../runtime';

export const GRANT_WRITES = 'The person can set "access": "write" for it in connections.json.';

/** `access` governs agents. The person needs only to approve. */
export const mayWrite = ({ caller, connection }: Database) => caller.actor === 'person' || connection.settings.access === 'write';

/** Fails early, before any counting, where nobody could be asked. */
export function requireApprover({ caller }: Database): void {
  if (caller.approveWrite) return;
  const hint = 'Writes need the editor, or an MCP client with elicitation. Give the statement to the person to run.';
  throw new SluiceError(CONFIRMATION_REQUIRED, 'A person must approve each write, and this client cannot ask one. Nothing ran.', {
    hint,
  });
}

/** Returns only if the person agreed, and the same connection is still open to writes. No session is held meanwhile. */
export async function obtainApproval(
  runtime: Runtime,
  database: Database,
  question: Omit<WriteQuestion, 'connection'>,
): Promise<void> {
  const { caller, connection } = database;
  if (!(await unlessCancelled(caller.approveWrite!({ connection: connection.name, ...question }), caller.signal))) {
    throw new SluiceError(WRITE_DECLINED, 'The person did not approve the write. Nothing ran.', {
      hint: 'Do not send it again unless they ask.',
    });
  }
  requireStillAllowed(runtime, database);
}

/** A pause ends running calls only when it is next polled, which an answer could overtake. */
export function requireStillAllowed(runtime: Runtime, database: Database): void {
  const { caller, connection } = database;
  caller.admit?.();
  if (caller.actor === 'agent' && runtime.pause.on) throw paused();
  if (runtime.connection(connection.name, caller) !== connection || !mayWrite(database)) {
    throw new SluiceError(WRITE_NOT_GRANTED, 'The connection was changed while the question was open. Nothing ran.');
  }
}
