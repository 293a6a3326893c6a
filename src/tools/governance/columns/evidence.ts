import type { TableColumn, TableDetail } from '../../../engines/catalog';
import type { Sql } from '../../../sql/template';
import type { Context } from '../../child';
import type { Fields } from '../../evidence/records';

export const MOST_SAMPLED_ROWS = 100_000;

/** How an engine knows its columns. */
export interface ColumnEvidence {
  /** What the server has recorded, by column name. Any value in it has passed the mask. */
  statistics(context: Context, table: TableDetail, columns: TableColumn[]): Promise<Map<string, Fields>>;
  /** What to select FROM, for about `ratio` of the rows and a bounded amount of work. */
  sample(context: Context, table: TableDetail, columns: Sql, ratio: number): { rows: Sql; ratio: number; method: string };
  distinct(column: Sql): Sql;
  /** The statement that gathers statistics. */
  analyze(context: Context, table: TableDetail, columns: string[]): string;
}

/** The ratio, lowered until the sample of a large table is within bounds. */
export const bounded = (ratio: number, { rowCount }: TableDetail) =>
  Number(Math.min(ratio, MOST_SAMPLED_ROWS / Math.max(rowCount ?? 0, 1)).toPrecision(3));
