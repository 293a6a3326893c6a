import {
  EXECUTION_FAILED,
  OBJECT_NOT_FOUND,
  PERMISSION_DENIED,
  READ_ONLY_VIOLATION,
  SYNTAX_ERROR,
  TIMEOUT,
} from '../../errors/reasons/calls';
import { SluiceError, type ErrorDetails, type Reason } from '../../errors/sluice-error';
import type { CheckedStatement } from '../../sql/statement';
import type { Endpoint } from '../endpoint';
import { tlsFailure, transportFailure, unreachable } from '../unreachable';
import { connectionLost } from '../wire/channel';
import type { ServerError } from './exchange';

const REASONS: readonly [Reason, number[]][] = [
  [PERMISSION_DENIED, [1044, 1045, 1142, 1143, 1227, 1345, 1370]],
  [OBJECT_NOT_FOUND, [1046, 1049, 1051, 1054, 1109, 1146, 1305, 1630]],
  [SYNTAX_ERROR, [1064, 1149]],
  [READ_ONLY_VIOLATION, [1792]],
  [TIMEOUT, [1969, 3024]],
];

/** Shutdown, killed, and closed for idleness. */
const SESSION_ENDED = [1053, 1927, 4031];

export function statementError({ errno, message }: ServerError, statement?: CheckedStatement): SluiceError {
  if (SESSION_ENDED.includes(errno)) return connectionLost(message);
  const details: ErrorDetails = { server_code: String(errno) };
  const [, kind, name] = /^(Table|Unknown column) '(?:.*\.)?(.+?)' (?:doesn't exist|in )/s.exec(message) ?? [];
  if (name) details.missing = { kind: kind === 'Table' ? 'table' : 'column', name };
  if (errno === 1046) details.hint = 'Pass database, or qualify the table name.';
  const near = /near '(.+)' at line \d+$/s.exec(message)?.[1];
  const position = near === undefined ? -1 : (statement?.source?.lastIndexOf(near) ?? -1);
  if (position >= 0) details.position = position;
  return new SluiceError(REASONS.find(([, numbers]) => numbers.includes(errno))?.[0] ?? EXECUTION_FAILED, message, details);
}

export function connectError(endpoint: Endpoint, error: Error & { code?: string; errno?: number }): SluiceError {
  const { code, errno = 0, message } = error;
  if (code === 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED') {
    const hint = 'Use TLS, or on a network that you trust add allowPublicKeyRetrieval=true to the URL.';
    return unreachable(endpoint, 'tls', "without TLS the password needs the server's key, which cannot be verified", hint);
  }
  if (errno === 3159) return tlsFailure(endpoint, `the server wants TLS (${message})`, 'require');
  if (errno === 1044 || errno === 1049)
    return unreachable(endpoint, 'database', message, 'Check the database name and the grants.');
  if (errno === 1045 || errno === 1698) {
    const hint = endpoint.password
      ? 'Check the user name and the password.'
      : 'Store a password in the editor, or give it by ${env:NAME} in the URL or by passwordCommand.';
    return unreachable(endpoint, 'password', message, hint);
  }
  return errno > 1000 ? unreachable(endpoint, 'server', message) : transportFailure(endpoint, error);
}
