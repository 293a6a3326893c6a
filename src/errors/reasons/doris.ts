import { failed, invalid } from '../sluice-error';

export const HTTP_INVALID_RESPONSE = failed('*_HTTP_INVALID_RESPONSE', 502, "A Doris node's HTTP answer cannot be used.");
export const AI_CALL_LIMIT = invalid('QUERY_AI_CALL_LIMIT', "The plan's estimate of model calls is over the cap, or unknown.");
export const PROFILE_NOT_FOUND = failed('QUERY_PROFILE_NOT_FOUND', 404, 'No FE has a profile of that query.');
export const SQL_EVIDENCE_NOT_FOUND = failed(
  'QUERY_SQL_EVIDENCE_NOT_FOUND',
  404,
  'Neither a profile nor the text of that query is kept.',
);
export const ADBC_INTENT_REQUIRED = invalid(
  'ADBC_EXPLICIT_USER_INTENT_REQUIRED',
  'Flight SQL runs only with explicit_adbc: true.',
);
export const ADBC_FAILED = failed('ADBC_EXECUTION_FAILED', 502, 'The rows are at a place that the connection does not allow.');
