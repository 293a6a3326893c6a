import { READ_ONLY_VIOLATION } from '../../errors/reasons/calls';
import { WRITE_REFUSED } from '../../errors/reasons/safety';
import { hasReason, SluiceError } from '../../errors/sluice-error';

const ONLY_CHANGES =
  'db_write changes rows, tables, views and indexes, one statement at a time. ' +
  'Accounts, grants, settings, files and stored code are for the person to change.';

export function notAChange(what: string, hint = ONLY_CHANGES): SluiceError {
  return new SluiceError(WRITE_REFUSED, `Refused: ${what}.`, { hint });
}

export const isARead = () => new SluiceError(WRITE_REFUSED, 'Refused: this only reads.', { hint: 'Send it to db_query.' });

/** The read guard judges the expressions inside a write. Its refusals are then the write's. */
export function asWriteRefusal(error: unknown): unknown {
  if (!hasReason(error, READ_ONLY_VIOLATION)) return error;
  const nested = / is not a read\.$/.test(error.message);
  const message = error.message.replace(/ is not a read\.$/, ' inside another write.');
  return new SluiceError(WRITE_REFUSED, message, { ...error.details, ...(nested && { hint: ONLY_CHANGES }) });
}
