import type { CostQuestion, WriteQuestion } from './questions';

/** Who makes a call, and how the answer will be shown. */
export interface Caller {
  /** Where the call came in, for the audit log: `editor`, `chat`, `stdio`, `cli` and so on. */
  readonly surface: string;
  readonly identity: string;
  /** A connection's `access` governs agents. The person, in the editor, can always read. */
  readonly actor: 'agent' | 'person';
  readonly output: 'text' | 'json';
  readonly signal?: AbortSignal;
  /** Used when the call names no connection. */
  readonly defaultConnection?: string;
  /** Narrows an agent to one connection, and to one of its databases. */
  readonly confinedTo?: { readonly connection: string; readonly database?: string };
  /** Exactly what it may discover and call. Without them, everything. */
  readonly scopes?: ReadonlySet<string>;
  /** Longer answers are kept and served in pages of this many characters. */
  readonly pageChars?: number;
  /** Lets a surface refuse a call after it has been audited, by throwing. */
  readonly admit?: () => void;
  /** Puts a statement over `maxScanRows` to the person. Without it, the statement is refused. */
  readonly approveCost?: (question: CostQuestion) => Promise<boolean>;
  /** Puts a write to the person, by a way that no model can answer. Without it, nothing is written. */
  readonly approveWrite?: (question: WriteQuestion) => Promise<boolean>;
}

/** Whether the caller may discover any child of this domain. */
export function knowsDomain({ scopes }: Caller, domain: string): boolean {
  return !scopes || [...scopes].some((scope) => scope.startsWith(`child:discover:${domain}:`));
}
