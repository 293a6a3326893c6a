import type { Step } from '../session';
import type { Command } from './batch';
import { statementError } from './errors';
import { gateRefusal, gatesFor } from './function-gate';
import { superuserGate } from './superuser-gate';

const BEGIN: Command = { text: 'BEGIN READ ONLY', reusable: true };
export const ROLLBACK: Command = { text: 'ROLLBACK', reusable: true };
/** A lock taken inside someone's function would outlive the rollback. */
export const UNLOCK: Command = { text: 'SELECT pg_catalog.pg_advisory_unlock_all()', reusable: true };

// Everything is local to the transaction, because a pooler would hand session settings to its next client. Being a query,
// this also locks the read-only mode in. The settings after the first make the server read and write text as we do.
const SETTINGS = `SELECT pg_catalog.set_config('statement_timeout', $1, true),
  pg_catalog.set_config('standard_conforming_strings', 'on', true),
  pg_catalog.set_config('bytea_output', 'hex', true),
  pg_catalog.set_config('extra_float_digits', '3', true)`;

// "$user" in the path follows the role, so it is pinned first. Without row_security off, policies would filter silently.
const SHED_RIGHTS: Command = {
  text: `SELECT pg_catalog.set_config('search_path',
      pg_catalog.replace(pg_catalog.current_setting('search_path'), '"$user"', pg_catalog.quote_ident(current_user)), true),
    pg_catalog.set_config('row_security', 'off', true),
    pg_catalog.set_config('role', 'pg_read_all_data', true)`,
  reusable: true,
};

/** Without it, a statement whose client was killed runs on until its time limit. */
const WATCH_CLIENT = `${SETTINGS}, pg_catalog.set_config('client_connection_check_interval', '1000', true)`;

/** Catalog queries get high cost estimates, and compiling them would take far longer than running them. */
const NO_JIT: Command = { text: 'SET LOCAL jit = off', reusable: true };

/** Before version 11 a new time limit counts only from the next Sync, or from a command that controls the transaction. */
const START_TIMER: Command[] = ['SAVEPOINT timed', 'RELEASE timed'].map((text) => ({ text, reusable: true }));

export interface Traits {
  readonly major: number;
  readonly gatesSuperuser: boolean;
  readonly shedsRights: boolean;
  readonly hasJit: boolean;
  readonly watchesClient: boolean;
}

/** The steps with their safeguards, up to but not including the rollback. */
export function readTransaction(steps: readonly Step[], timeoutMs: number, traits: Traits): Command[] {
  const { major, gatesSuperuser, shedsRights, hasJit, watchesClient } = traits;
  const started = performance.now();
  const commands: Command[] = [
    BEGIN,
    { text: watchesClient ? WATCH_CLIENT : SETTINGS, values: [Math.ceil(timeoutMs)], reusable: true },
  ];
  if (major < 11) commands.push(...START_TIMER);
  const firstOfCaller = steps.find((step) => step.statement.source !== undefined);
  if (hasJit && !firstOfCaller) commands.push(NO_JIT);
  for (const step of steps) {
    const { statement, limits } = step;
    if (shedsRights && step === firstOfCaller) commands.push(SHED_RIGHTS);
    for (const gate of gatesFor(statement)) {
      commands.push({ ...gate, reusable: true, explainFailure: (error) => gateRefusal(statement, error.message) });
    }
    if (gatesSuperuser) commands.push(...superuserGate(statement, shedsRights));
    commands.push({
      text: statement.text,
      values: statement.values,
      reusable: statement.reusable,
      limits,
      portalRows: statement.rowLimited || limits.maxRows === Infinity ? 0 : limits.maxRows + 1,
      // An administrator's cancel has the same code as a timeout, and the message may be in any language.
      explainFailure: (error) => statementError(error, statement, performance.now() - started >= timeoutMs - 1),
    });
  }
  return commands;
}
