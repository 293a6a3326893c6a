export type ErrorCode =
  | 'CHILD_TOOL_NOT_FOUND'
  | 'CHILD_MANIFEST_STALE'
  | 'CHILD_CAPABILITY_UNAVAILABLE'
  | 'CHILD_ARGUMENTS_INVALID'
  | 'CHILD_CONFIRMATION_REQUIRED'
  | 'CHILD_EXECUTION_TIMEOUT'
  | 'CHILD_EXECUTION_FAILED'
  | 'CHILD_RESULT_INVALID';

/** Why a call failed. A name that starts with `*_` takes the domain's prefix, as in `QUERY_PERMISSION_DENIED`. */
export interface Reason {
  readonly name: string;
  readonly code: ErrorCode;
  readonly status: number;
  readonly retryable?: boolean;
  readonly meaning: string;
}

export interface ErrorDetails {
  /** What to do next. */
  hint?: string;
  /** Offset into the caller's SQL, in UTF-16 code units. */
  position?: number;
  /** The SQLSTATE or error number that the server sent. */
  server_code?: string;
  /** The name that could not be found, so that its nearest neighbours can be offered. */
  missing?: { kind: 'table' | 'column'; name: string };
  [field: string]: unknown;
}

/** Every failure that a caller is meant to read. Anything else that is thrown is a fault of ours. */
export class SluiceError extends Error {
  constructor(
    readonly reason: Reason,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }
}

export function hasReason(error: unknown, ...reasons: Reason[]): error is SluiceError {
  return error instanceof SluiceError && reasons.includes(error.reason);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message followed by its hint, for a person. */
export function adviceOf(error: unknown): string {
  const hint = error instanceof SluiceError ? error.details.hint : undefined;
  return hint ? `${messageOf(error)} ${hint}` : messageOf(error);
}

export function invalid(name: string, meaning: string, status = 400): Reason {
  return { name, code: 'CHILD_ARGUMENTS_INVALID', status, meaning };
}

export function failed(name: string, status: number, meaning: string): Reason {
  return { name, code: 'CHILD_EXECUTION_FAILED', status, meaning };
}

export function retryable(name: string, status: number, meaning: string): Reason {
  return { ...failed(name, status, meaning), retryable: true };
}
