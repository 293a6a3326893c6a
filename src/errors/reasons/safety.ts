import { failed, invalid, type Reason } from '../sluice-error';

export const TOO_COSTLY = invalid(
  'QUERY_TOO_COSTLY',
  "The statement is estimated to read more rows than the connection's `maxScanRows`.",
  422,
);
export const DATABASE_NOT_ALLOWED = invalid(
  'DATABASE_NOT_ALLOWED',
  "The database is not in the connection's `databases` list.",
  403,
);
export const WRITE_NOT_GRANTED = invalid('WRITE_NOT_GRANTED', 'The connection\'s `access` is not "write".', 403);
export const WRITE_REFUSED = invalid(
  'WRITE_STATEMENT_REFUSED',
  'The statement is not one change to data or to the objects that hold it.',
);
export const WRITE_COUNT_CHANGED = failed(
  'WRITE_COUNT_CHANGED',
  409,
  'The write touched other than the approved number of rows, and was rolled back.',
);
export const WRITE_OUTCOME_UNKNOWN = failed(
  'WRITE_OUTCOME_UNKNOWN',
  502,
  'The write was sent and no answer came. It may have taken effect.',
);

const unconfirmed = (name: string, status: number, meaning: string): Reason => ({
  name,
  code: 'CHILD_CONFIRMATION_REQUIRED',
  status,
  meaning,
});

export const CONFIRMATION_REQUIRED = unconfirmed(
  'CHILD_CONFIRMATION_REQUIRED',
  428,
  'The caller has no way to ask a person, so nothing ran.',
);
export const WRITE_DECLINED = unconfirmed('WRITE_DECLINED', 403, 'The person did not approve the write, so nothing ran.');
