import {
  EXECUTION_FAILED,
  OBJECT_NOT_FOUND,
  PERMISSION_DENIED,
  READ_ONLY_VIOLATION,
  SYNTAX_ERROR,
  TIMEOUT,
} from '../../errors/reasons/calls';
import { SluiceError, type ErrorDetails, type Reason } from '../../errors/sluice-error';
import { offsetOfCharacter } from '../../sql/postgres/parser';
import type { CheckedStatement } from '../../sql/statement';
import type { Endpoint } from '../endpoint';
import { tlsFailure, transportFailure, unreachable } from '../unreachable';
import { connectionLost } from '../wire/channel';
import type { ServerError } from './exchange';

const REASONS: Readonly<Record<string, Reason>> = {
  '25006': READ_ONLY_VIOLATION,
  '3F000': OBJECT_NOT_FOUND,
  '42501': PERMISSION_DENIED,
  '42601': SYNTAX_ERROR,
  '42703': OBJECT_NOT_FOUND,
  '42704': OBJECT_NOT_FOUND,
  '42883': OBJECT_NOT_FOUND,
  '42P01': OBJECT_NOT_FOUND,
};

/** The server refused the text before it planned or ran anything, so the message quotes no stored value. */
export class RefusedText extends SluiceError {}

export function statementError(error: ServerError, statement: CheckedStatement | undefined, timedOut: boolean): SluiceError {
  const { code, message, detail, hint } = error;
  if (/^57P0[123]$/.test(code)) return connectionLost(message);
  const details: ErrorDetails = { server_code: code, hint };
  if (statement?.source !== undefined && error.position) {
    const position = offsetOfCharacter(statement.text, Number(error.position) - 1) - statement.offset;
    details.position = Math.min(Math.max(position, 0), statement.source.length);
  }
  const name = /^(?:relation|column) "?(.+?)"? does not exist/.exec(message)?.[1];
  if (name) details.missing = { kind: code === '42703' ? 'column' : 'table', name: name.slice(name.lastIndexOf('.') + 1) };
  if (/affected by row-level security/.test(message)) {
    details.hint =
      'A superuser reads as pg_read_all_data, whose rows the policy would filter unseen. Connect as an ordinary role.';
  }
  if (code === '40001' && /recovery/.test(message)) {
    details.hint = 'The replica had to replay a change from its primary. Send the statement again, or make it shorter.';
  }
  const ofText = error.early && statement?.reusable === false;
  if (ofText && error.routine === 'scanner_yyerror' && statement.source !== undefined) {
    details.hint =
      'PostgreSQL 18 reads this syntax, but this server does not. db_cluster.get_runtime_capabilities gives its version.';
  }
  const reason = code === '57014' && timedOut ? TIMEOUT : (REASONS[code] ?? EXECUTION_FAILED);
  return new (ofText && code === '42601' ? RefusedText : SluiceError)(
    reason,
    detail ? `${message} (${detail})` : message,
    details,
  );
}

export function connectError(endpoint: Endpoint, error: Error & { code?: string; severity?: string }): SluiceError {
  const { code, message } = error;
  if (!error.severity) return transportFailure(endpoint, error);
  if (code === '3D000' || /no such database|permission denied for database/.test(message)) {
    return unreachable(endpoint, 'database', message, 'Check the database name.');
  }
  if (/no encryption|SSL (off|required)/.test(message))
    return tlsFailure(endpoint, `the server wants TLS (${message})`, 'require');
  if (/certificate/.test(message)) return unreachable(endpoint, 'tls', message, 'Check sslcert and sslkey in the URL.');
  if (code?.startsWith('28') || /authentication failed/.test(message)) {
    return unreachable(endpoint, 'password', message, 'Check the user name and the password.');
  }
  return unreachable(endpoint, 'server', message, undefined, { transient: code === '57P03' });
}
