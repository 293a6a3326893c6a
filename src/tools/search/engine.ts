import type { TableColumn, TableDetail } from '../../engines/catalog';
import type { QueryRequest } from '../../runtime/database';
import type { Sql } from '../../sql/template';
import type { Context } from '../child';
import type { Row } from '../evidence/records';
import type { Metric } from './arguments';
import type { Target } from './target';

export interface SearchIndex {
  readonly tableId: string;
  readonly name: string;
  readonly kind: 'text' | 'vector';
  /** As the server names it, such as gin, FULLTEXT or ANN. */
  readonly type: string;
  readonly columns: readonly string[];
  readonly properties: Readonly<Record<string, string>>;
  readonly comment?: string;
  /** What is indexed, where that is not a bare column. */
  readonly expression?: string;
  /** The condition of a partial index. */
  readonly where?: string;
  /** The text search configuration, parser or analyzer. */
  readonly language?: string;
  readonly metric?: Metric;
  readonly dimension?: number;
}

export interface TextQuery {
  readonly columns: readonly TableColumn[];
  readonly text: string;
  readonly syntax: 'websearch' | 'plain' | 'phrase' | 'phrase_prefix';
  /** One term is enough. Never set for a query with a phrase or a negation. */
  readonly any: boolean;
  readonly language?: string;
}

export interface TextMatch {
  readonly condition: Sql;
  /** Higher is better. Absent where the server has no scores. */
  readonly score?: Sql;
  readonly language?: string;
}

export interface VectorQuery {
  readonly column: TableColumn;
  /** Numbers, or the text of a sparse vector. */
  readonly vector: readonly number[] | string;
  readonly metric: Metric;
  readonly index?: SearchIndex;
  readonly limit: number;
  readonly ef_search?: number;
  readonly probes?: number;
  /** Keeps the planner from preferring an exact scan. */
  readonly forceIndex?: boolean;
}

export interface Nearness {
  /** The distance, or the inner product itself. */
  readonly value: Sql;
  /** An order that an index can serve, where it is not that of `value`. */
  readonly order?: Sql;
  readonly hint?: Sql;
  readonly tuning?: QueryRequest['tuning'];
  /** The settings that `hint` or `tuning` make. */
  readonly settings: Readonly<Record<string, string | number>>;
  /** The same measure, spelled so that no index can serve an order by it. */
  readonly exact: { readonly value: Sql };
}

export interface VectorEngine {
  /** Gives the terms of any query on the column, having read what they depend on just once. */
  prepare(target: Target, column: TableColumn): Promise<(query: VectorQuery) => Nearness>;
  /** Whether an approximate index would give this statement's order. */
  usesIndex(target: Target, request: QueryRequest, index: SearchIndex | undefined): Promise<boolean>;
  /** The values of ef_search or probes that are worth measuring. */
  ladder(index: SearchIndex | undefined): { ef_search?: number[]; probes?: number[] };
  /** What tells one row from every other. Nothing where only all of its values do. */
  rowKey(target: Target): Promise<Sql[] | undefined>;
  dimensionOf(column: TableColumn): Sql;
  digest(algorithm: 'md5' | 'sha256', text: Sql): Sql;
  readonly random: Sql;
}

/** What differs from engine to engine in a search. */
export interface SearchEngine {
  indexes(context: Context, tables: readonly TableDetail[]): Promise<SearchIndex[]>;
  match(target: Target, query: TextQuery): Promise<TextMatch> | TextMatch;
  buildTasks?(target: Target): Promise<Row[]>;
  readonly vectors?: VectorEngine;
}
