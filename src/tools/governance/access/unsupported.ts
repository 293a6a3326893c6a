import { EVIDENCE_UNSUPPORTED } from '../../../errors/reasons/operations';
import { SluiceError } from '../../../errors/sluice-error';
import type { AccessArguments } from '../analyze-data-access-patterns';

/** Counters cannot be divided in a way that the server did not count them. */
export function notCounted({ group_by, table }: AccessArguments): SluiceError {
  const keys = table === undefined || group_by === 'hour' ? group_by : `${group_by} and table`;
  const message = `The server's counters are not kept by ${keys}.`;
  return new SluiceError(EVIDENCE_UNSUPPORTED, message, { hint: 'Group by object.' });
}
