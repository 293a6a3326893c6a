import type { SluiceError } from '../errors/sluice-error';
import type { CheckedStatement, Dialect } from '../sql/statement';
import type { Catalog } from './catalog';
import type { RowLimits, RowSet } from './rows';

export type EngineName = 'postgres' | 'cloudberry' | 'mysql' | 'mariadb' | 'doris' | 'redis';

export const POSTGRES_FAMILY: readonly EngineName[] = ['postgres', 'cloudberry'];
export const MYSQL_FAMILY: readonly EngineName[] = ['mysql', 'mariadb'];
export const SQL_ENGINES: readonly EngineName[] = [...POSTGRES_FAMILY, ...MYSQL_FAMILY, 'doris'];

/** What a server said of itself when the session opened, and the rules that follow from it. */
export interface Server {
  readonly engine: EngineName;
  /** The product's own name, such as "PostgreSQL". */
  readonly product: string;
  /** `X.Y.Z`, or nothing when the server's text cannot be read. */
  readonly version: string | undefined;
  /** The version of the PostgreSQL underneath Cloudberry or Greenplum. */
  readonly baseVersion?: string;
  readonly deploymentMode: string;
  readonly user: string;
  readonly database: string | undefined;
  /** The catalog that bare names are in, on an engine that has more than one. */
  readonly currentCatalog?: string;
  /** `Shop` and `shop` are one database, as under MySQL's `lower_case_table_names`. */
  readonly foldsDatabaseNames?: boolean;
  readonly dialect: Dialect;
  readonly catalog: Catalog;
}

export interface Step {
  readonly statement: CheckedStatement;
  readonly limits: RowLimits;
  /** On Doris: fetch the rows over Flight SQL, or run to the end under the profiler and keep no row. */
  readonly mode?: 'flight' | 'profile';
  /** A quick look at the catalog. Where a server runs on past an error, its failure only leaves its result empty. */
  readonly optional?: boolean;
  /** Where the server can, it refuses to start a statement that it expects to read more rows than this. */
  readonly scanLimit?: number;
  /** On MySQL, which runs on past an error: unless an earlier step made this variable true, fail and quote `otherwise`. */
  readonly onlyIf?: { readonly variable: `@${string}`; readonly otherwise: string };
}

/** One connection to a server, used by one call at a time. */
export interface Session {
  readonly server: Server;
  /** False once the session may not run anything more. */
  readonly usable: boolean;
  /** Runs the steps read-only, in order and in one round trip. The server enforces the time limit.
   * Steps after one that a limit stopped may have no result. */
  run(steps: readonly Step[], timeoutMs: number): Promise<RowSet[]>;
  /** Runs one statement with no read-only mode around it. Only an approved write uses this, and closes the session after. */
  runUnguarded?(step: Step): Promise<RowSet>;
  /** Ends the session and whatever it runs on the server. A run in progress fails with `reason`. Never rejects. */
  close(reason?: SluiceError): Promise<void>;
}

export function normaliseVersion(text: string): string | undefined {
  const [, major, minor = 0, patch = 0] = /(\d+)(?:\.(\d+))?(?:\.(\d+))?/.exec(text) ?? [];
  return major && `${Number(major)}.${Number(minor)}.${Number(patch)}`;
}
