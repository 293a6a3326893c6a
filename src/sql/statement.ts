import type { Node } from 'libpg-query';
import type { Token } from './mysql/tokens';
import type { Sql } from './template';

export type Scalar = string | number | boolean | null;

/** An object fills `%(name)s`; an array fills the engine's own `$1` or `?`. */
export type Parameters = Readonly<Record<string, Scalar>> | readonly Scalar[];

/** A call that only the server's catalog can judge. */
export interface FunctionCall {
  readonly name: string;
  readonly schema?: string;
  /** `row` and `value` are PostgreSQL's `t.name` and `(x).name`, which call a function when no such field exists. */
  readonly form: 'call' | 'row' | 'value' | 'operator';
  readonly position: number;
}

/** The reading that a guard judged. */
export type Syntax = { readonly tree: Node } | { readonly text: string; readonly tokens: readonly Token[] };

export interface StatementFields {
  /** What the server receives. */
  readonly text: string;
  readonly values: readonly Scalar[];
  /** The caller's SQL as it was given. Absent for our own statements. */
  readonly source?: string;
  /** Masking, the cost gate and the `databases` list work from this. A caller's statement without it is masked whole. */
  readonly syntax?: Syntax;
  /** How far `text` is shifted against `source`, for error positions. */
  readonly offset: number;
  readonly kind: 'query' | 'explain' | 'show' | 'write';
  /** The text itself returns no more rows than the limit that it was checked with. */
  readonly rowLimited: boolean;
  /** The text is the same on every call, so a server may keep it prepared. */
  readonly reusable: boolean;
  readonly calls: readonly FunctionCall[];
  /** Present when the text calls AI functions. The plan must show that it stays within `maxCalls`. */
  readonly ai?: { readonly callsPerRow: number; readonly maxCalls: number };
  /** The `id` of the dialect whose reading of the text was judged. */
  readonly dialect: string;
}

declare const checked: unique symbol;

/** The only thing that an engine runs. Only a guard or the statement builder makes one. */
export type CheckedStatement = StatementFields & { readonly [checked]: true };

export interface CheckOptions {
  parameters?: Parameters;
  /** Judges text whose placeholders have no values yet. */
  unbound?: boolean;
  /** Lets the server stop after this many rows. Absent, the text keeps its own limit or none. */
  rowLimit?: number;
  /** Functions, bare or qualified, that the connection's owner vouches for. */
  allowFunctions?: readonly string[];
  /** Present when the connection allows Doris's AI functions. */
  aiFunctions?: { readonly maxCalls: number };
  /** For the write guard of the MySQL family and Doris: it admits a write, and gives the tokens to be judged as a read. */
  readsInWrite?(tokens: readonly Token[]): Token[];
  /** The database that unqualified names refer to. */
  database?: string;
}

/** One server's reading of SQL text. */
export interface Dialect {
  readonly id: string;
  /** Gives the read-only verdict on a caller's text, or throws the refusal. */
  check(source: string, options?: CheckOptions): CheckedStatement;
  /** Makes one of our own statements. */
  build(template: Sql): CheckedStatement;
  /** Quotes a name only where the server needs it, for text that people and models read. */
  displayName(name: string): string;
}
