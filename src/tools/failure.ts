import { INTERNAL_ERROR } from '../errors/reasons/calls';
import { messageOf, SluiceError, type ErrorCode, type ErrorDetails } from '../errors/sluice-error';
import type { Availability } from '../runtime/capabilities/availability';
import { withoutSecrets } from '../sql/secrets';
import type { Domain } from './child';
import { shortName } from './manifest';
import { escapeText } from './text/escape';
import { signatureOf, type JsonSchema } from './text/signature';

export interface Failure {
  code: ErrorCode;
  message: string;
  retryable: boolean;
  details: ErrorDetails & { rediscover: boolean; reason_code: string; status_code: number };
}

const REDISCOVER: readonly ErrorCode[] = ['CHILD_TOOL_NOT_FOUND', 'CHILD_MANIFEST_STALE', 'CHILD_CAPABILITY_UNAVAILABLE'];
const LONGEST_MESSAGE = 2000;

export function unavailable(child: string, { reason_code, limitations = [], remedy }: Availability): SluiceError {
  const reason = { name: reason_code, code: 'CHILD_CAPABILITY_UNAVAILABLE', status: 503, meaning: '' } as const;
  return new SluiceError(reason, [`${child} cannot be called on this connection.`, ...limitations].join(' '), {
    hint: remedy,
    remedy,
  });
}

/** The message ends with the hint, because many hosts show a model nothing else. */
export function toFailure(thrown: unknown, domain: Domain, secrets: Iterable<string> = []): Failure {
  const error = thrown instanceof SluiceError ? thrown : new SluiceError(INTERNAL_ERROR, `Sluice failed: ${messageOf(thrown)}`);
  const { code, name, status, retryable = false } = error.reason;
  const { missing, transient, ...details } = error.details;
  const clean = (text: string) => withoutSecrets(text, secrets).slice(0, LONGEST_MESSAGE);
  const message = clean(error.message);
  // A remedy is our own text, and may have to spell out a setting that looks like a secret.
  const hint = details.hint && (details.remedy ? details.hint : clean(details.hint));
  return {
    code,
    message: hint ? `${message}${/[.!?]$/.test(message) ? '' : '.'} ${hint}` : message,
    retryable,
    details: {
      rediscover: REDISCOVER.includes(code),
      ...details,
      hint,
      reason_code: name.replace('*', shortName(domain).toUpperCase()),
      status_code: status,
    },
  };
}

export function renderFailure({ code, message, retryable, details }: Failure): string {
  const codes = code === details.reason_code ? code : `${code} (${details.reason_code})`;
  const schema = details.input_schema ? `\n# arguments: ${signatureOf(details.input_schema as JsonSchema)}` : '';
  return `# Error ${codes}${retryable ? ', retryable' : ''}: ${escapeText(message)}${schema}`;
}
