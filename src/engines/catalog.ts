import type { Sql } from '../sql/template';
import type { Server } from './session';

/** Where names are looked up. What is absent means the connection's own default. */
export interface Scope {
  readonly catalog?: string;
  readonly database?: string;
  readonly schema?: string;
}

/** Runs our own statements in one scope, within one call's time limit. */
export interface Reader {
  readonly server: Server;
  readonly scope: Scope;
  select<Row>(template: Sql): Promise<Row[]>;
  /** Several statements in one round trip. */
  selectAll<Rows extends unknown[]>(...templates: { [K in keyof Rows]: Sql }): Promise<{ [K in keyof Rows]: Rows[K][] }>;
}

/** The one catalog of engines that have no such level. */
export const INTERNAL_CATALOG = 'internal';

export type TableType = 'table' | 'view' | 'materialized_view';

export interface Table {
  /** Unique within a database, and opaque outside the engine. */
  id: string;
  catalog: string;
  database: string;
  schema?: string;
  name: string;
  /** The name as a statement in the reader's scope has to spell it. */
  sqlName: string;
  type: TableType;
  rawType: string;
  comment: string | null;
  /** Doris's formats on disk. */
  storageFormat?: string;
  invertedIndexStorageFormat?: string;
}

/** The server's estimates. Null where it has none. */
export interface Size {
  rowCount: number | null;
  dataBytes: number | null;
  indexBytes: number | null;
}

export interface TableColumn {
  name: string;
  type: string;
  nullable: boolean;
  default: string | null;
  comment: string | null;
  /** Such as auto_increment or identity. */
  extra: string;
  enumValues?: string[];
}

export interface Index {
  name: string;
  /** Column names, or the text of expressions. */
  columns: string[];
  unique: boolean;
  primary: boolean;
  type: string;
  /** The condition of a partial index. */
  where?: string;
}

export interface ForeignKey {
  name: string;
  columns: string[];
  /** The `id` and the `sqlName` of the referenced table. */
  targetId: string;
  target: string;
  targetColumns: string[];
}

export interface TableDetail extends Table, Size {
  columns: TableColumn[];
  indexes: Index[];
  foreignKeys: ForeignKey[];
  engine: string | null;
  createdAt: string | null;
  updatedAt: string | null;
  /** What is particular to the engine, such as the partition key. */
  properties: Record<string, string>;
}

export interface Partition extends Size {
  name: string;
}

export interface SchemaVersion {
  /** Differs whenever tables, columns, keys, comments or the account's rights on them differ. */
  readonly fingerprint: string;
  /** Something cheaper that, while it stays the same, proves that the fingerprint does too. */
  readonly shortcut?: string;
}

export interface AccountReview {
  /** Rights beyond reading, in words. Empty when the account is fit for an agent. */
  excess: string[];
  /** The account may not read its own rights, so an empty `excess` proves nothing. */
  unreviewed?: boolean;
  /** Statements that create a read-only account. */
  readOnlyAccount: string[];
}

/** An engine's knowledge of its own metadata. Only what the account may read is ever listed. */
export interface Catalog {
  catalogs(reader: Reader): Promise<{ name: string; type: string; current: boolean }[]>;
  databases(reader: Reader): Promise<string[]>;
  /** Absent on engines with no level between a database and its tables. */
  schemas?(reader: Reader): Promise<string[]>;
  /** A statement that makes the rest of its batch look in this schema first. */
  enterSchema?(name: string): Sql;
  /** Sizes cost more on some engines, so they are null unless asked for. */
  tables(reader: Reader, withSizes: boolean): Promise<(Table & Size)[]>;
  /** The tables that a caller's name may mean, with a lower rank for a better reading. */
  candidates(reader: Reader, name: string): Promise<(Table & { rank: number })[]>;
  /** One table, or without it every table in the scope. */
  describe(reader: Reader, table?: Table): Promise<TableDetail[]>;
  partitions(reader: Reader, table: Table): Promise<Partition[]>;
  schemaVersion(reader: Reader, previous?: SchemaVersion): Promise<SchemaVersion>;
  reviewAccount(reader: Reader): Promise<AccountReview>;
}

export async function onlyInternalCatalog() {
  return [{ name: INTERNAL_CATALOG, type: INTERNAL_CATALOG, current: true }];
}

/** Reads `a.b`, with either part quoted or not. Nothing where the text is not of that form. */
export function splitQualified(text: string): { owner?: string; name: string } | undefined {
  const part = '("(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+)';
  const [, owner, name] = new RegExp(`^(?:${part}\\.)?${part}$`).exec(text.trim()) ?? [];
  const unquote = (word: string) => (/^["`]/.test(word) ? word.slice(1, -1).replaceAll(word[0]!.repeat(2), word[0]!) : word);
  return name === undefined ? undefined : { owner: owner && unquote(owner), name: unquote(name) };
}
