import type { Scope, TableColumn, TableDetail } from '../../engines/catalog';
import { POSTGRES_FAMILY, type Server } from '../../engines/session';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SEARCH_UNSUPPORTED } from '../../errors/reasons/search';
import { SluiceError } from '../../errors/sluice-error';
import type { QueryRequest } from '../../runtime/database';
import { identifier, joined, sql, type Sql } from '../../sql/template';
import { writtenOut } from '../../sql/written-out';
import type { Context } from '../child';
import { sameWord } from '../evidence/records';
import { consult } from '../evidence/sources';
import { columnOf, fullName, subjectOf } from '../evidence/subjects';
import type { Subject } from './arguments';
import { indexesOn, kindOf, namesOf } from './columns';
import type { SearchEngine, SearchIndex, VectorEngine } from './engine';
import { dorisSearch } from './engines/doris';
import { mysqlSearch } from './engines/mysql';
import { postgresSearch } from './engines/postgres';

export interface Select {
  readonly items: readonly Sql[];
  readonly where?: readonly Sql[];
  readonly groupBy?: Sql;
  readonly order?: readonly Sql[];
  readonly limit?: number;
  readonly hint?: Sql;
  readonly tuning?: QueryRequest['tuning'];
}

export function engineFor({ engine }: Server): SearchEngine {
  return POSTGRES_FAMILY.includes(engine) ? postgresSearch : engine === 'doris' ? dorisSearch : mysqlSearch;
}

export const badArgument = (message: string, hint?: string) => new SluiceError(ARGUMENT_INVALID, message, { hint });

/** The table that one call searches. */
export class Target {
  readonly server: Server;
  readonly engine: SearchEngine;
  readonly scope: Scope;

  private constructor(
    readonly context: Context,
    readonly table: TableDetail,
    readonly indexes: readonly SearchIndex[],
  ) {
    this.server = context.database.server;
    this.engine = engineFor(this.server);
    this.scope = { catalog: table.catalog, database: table.database };
  }

  static async of(context: Context, args: Subject): Promise<Target> {
    const table = await subjectOf(context, args);
    const indexes = await consult(context, 'search_indexes', () => engineFor(context.database.server).indexes(context, [table]));
    return new Target(context, table, indexes);
  }

  get vectors(): VectorEngine {
    const { engine, product, version = '4' } = this.server;
    if (this.engine.vectors && (engine !== 'doris' || parseInt(version) >= 4)) return this.engine.vectors;
    throw new SluiceError(SEARCH_UNSUPPORTED, `Vector search needs pgvector or Doris 4, and this is ${product} ${version}.`);
  }

  get primaryKey(): TableColumn[] {
    const names = this.table.indexes.find((index) => index.primary)?.columns ?? [];
    const key = names.flatMap((name) => this.table.columns.filter((column) => column.name === name));
    return key.length === names.length ? key : [];
  }

  kindOf(column: TableColumn) {
    return kindOf(column, this.server.engine, this.indexes);
  }

  column(name: string): TableColumn {
    return columnOf(this.table, name, ARGUMENT_INVALID);
  }

  /** Without a name, the only one that has an index, or else the only one. */
  vectorColumn(name: string | undefined): TableColumn {
    const all = this.table.columns.filter((column) => this.kindOf(column) === 'embedding');
    const indexed = all.filter((column) => indexesOn(column.name, this.indexes, 'vector').length > 0);
    const [column, other] = name !== undefined ? [this.column(name)] : indexed.length > 0 ? indexed : all;
    if (column && !other && all.includes(column)) return column;
    const hint =
      all.length > 0 ? `Embedding columns: ${namesOf(all)}.` : 'list_searchable_columns finds the tables that have one.';
    if (other) throw badArgument(`${this.table.sqlName} has several embedding columns, so one must be named.`, hint);
    throw badArgument(
      column ? `${column.name} is ${column.type}, not a vector.` : `${this.table.sqlName} has no embedding column.`,
      hint,
    );
  }

  textColumn(name: string): TableColumn {
    const searchable = (column: TableColumn) =>
      /^(text|tsvector)$/.test(this.kindOf(column) ?? '') || indexesOn(column.name, this.indexes, 'text').length > 0;
    const column = this.column(name);
    if (searchable(column)) return column;
    const hint = `Text columns: ${namesOf(this.table.columns.filter(searchable)) || 'none'}.`;
    throw badArgument(`${column.name} is ${column.type}, not text.`, hint);
  }

  shownColumns(names: readonly string[] | undefined): TableColumn[] {
    if (names) return [...new Set(names.map((name) => this.column(name)))];
    return this.table.columns.filter((column) => this.kindOf(column) !== 'embedding');
  }

  /** A name for a column of ours that none of the table's has. */
  alias(name: string): string {
    return this.table.columns.some((column) => sameWord(column.name, name)) ? this.alias(`_${name}`) : name;
  }

  /** A search runs as the caller's own SQL would, so the guard, the cost gate, masking and the limits all apply to it. */
  request({ items, where = [], groupBy, order = [], limit, hint, tuning }: Select): QueryRequest {
    const clauses = [
      sql`SELECT`,
      hint,
      sql`${joined(items)} FROM ${fullName(this.context, this.table)}`,
      where.length > 0 && sql`WHERE ${joined(where, sql` AND `)}`,
      groupBy && sql`GROUP BY ${groupBy}`,
      order.length > 0 && sql`ORDER BY ${joined(order)}`,
      limit !== undefined && sql`LIMIT ${limit}`,
    ];
    const statement = joined(
      clauses.flatMap((clause) => clause || []),
      sql` `,
    );
    return { ...this.scope, sql: writtenOut(this.server.dialect, statement), tuning };
  }
}

export const named = (columns: readonly TableColumn[]) => columns.map(({ name }) => identifier(name));
