import { failed, invalid, retryable, type Reason } from '../sluice-error';

export const ARGUMENT_INVALID = invalid('*_ARGUMENT_INVALID', 'An argument breaks its schema or a limit.');
export const READ_ONLY_VIOLATION = invalid('QUERY_READ_ONLY_VIOLATION', 'The statement is not one harmless read.');
export const SYNTAX_ERROR = failed('QUERY_SYNTAX_ERROR', 400, 'The statement does not parse.');
export const PERMISSION_DENIED = failed('*_PERMISSION_DENIED', 403, 'The database account lacks a right.');
export const OBJECT_NOT_FOUND = failed('*_OBJECT_NOT_FOUND', 404, 'No such database, table, column or function.');
export const EXECUTION_FAILED = failed('*_EXECUTION_FAILED', 502, 'The server reported another error.');
export const BACKEND_UNAVAILABLE = retryable('*_BACKEND_UNAVAILABLE', 503, 'The connection to the server was lost.');
export const POOL_EXHAUSTED = retryable('POOL_EXHAUSTED', 503, 'Every pooled connection stayed busy for the whole wait.');
export const CANCELLED = failed('QUERY_CANCELLED', 499, 'The caller cancelled the call.');
export const RESULT_EXPIRED = failed('RESULT_NOT_FOUND', 404, 'The stored answer is older than ten minutes, or never existed.');
export const AUDIT_UNAVAILABLE = failed('AUDIT_UNAVAILABLE', 503, 'The audit log cannot be written, so the call did not run.');
export const INTERNAL_ERROR = failed('INTERNAL_ERROR', 500, 'A fault in Sluice itself.');

export const TIMEOUT: Reason = {
  ...retryable('QUERY_TIMEOUT', 504, 'The time limit ended the statement.'),
  code: 'CHILD_EXECUTION_TIMEOUT',
};
export const CHILD_NOT_FOUND: Reason = {
  name: 'CHILD_TOOL_NOT_FOUND',
  code: 'CHILD_TOOL_NOT_FOUND',
  status: 404,
  meaning: 'No such child, or the caller may not see it.',
};
export const MANIFEST_STALE: Reason = {
  name: 'CHILD_MANIFEST_STALE',
  code: 'CHILD_MANIFEST_STALE',
  status: 409,
  meaning: 'The manifest_version sent is not the current one.',
};
export const RESULT_INVALID: Reason = {
  name: 'CHILD_RESULT_INVALID',
  code: 'CHILD_RESULT_INVALID',
  status: 500,
  meaning: 'The result broke its own schema.',
};
