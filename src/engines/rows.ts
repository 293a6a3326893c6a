import type { PackedRows } from './wire/packed-rows';

export type Cell = string | number | boolean | null;

export interface Column {
  name: string;
  type: string;
}

/** A cell of which only the start was kept. */
export interface CutCell {
  row: number;
  column: number;
  /** The size of the whole value. */
  bytes: number;
}

/** What a Doris profile can be found by. */
export interface ProfileIds {
  traceId: string;
  queryId?: string;
}

export interface RowSet {
  columns: Column[];
  rows: Cell[][];
  /** The same rows in the form that a text answer needs. Reading `rows` ends it, so the two never differ. */
  readonly packed?: PackedRows;
  /** The limit that kept further rows out. */
  stoppedBy?: 'row_limit' | 'byte_limit';
  cutCells: CutCell[];
  /** About how many bytes the rows hold. */
  bytes: number;
  /** Where the server says that each column comes from, as table id and column number. Only PostgreSQL's word is good. */
  origins?: ({ table: number; column: number } | undefined)[];
  serverWarnings?: number;
  profile?: ProfileIds;
  /** The rows that a write matched. */
  affectedRows?: number;
}

export interface RowLimits {
  readonly maxRows: number;
  readonly maxBytes: number;
  readonly maxCellBytes: number;
  /** The rows will most likely be shown as text, and never looked at. */
  readonly packed?: boolean;
}

export const rowCount = (result: RowSet): number => (result.packed ?? result.rows).length;

/** Integers beyond 2^53 stay text, with every digit. */
export function exactInteger(text: string): number | string {
  const value = Number(text);
  return Number.isSafeInteger(value) ? value : text;
}

export function toRecords<Row>({ columns, rows }: RowSet): Row[] {
  return rows.map(recordMaker<Row>(columns));
}

export function recordMaker<Row>(columns: readonly Column[]): (row: readonly Cell[]) => Row {
  // Copies of one object share its shape, and take a column named __proto__ like any other.
  const blank: Record<string, Cell | undefined> = Object.fromEntries(columns.map(({ name }) => [name, null]));
  return (row) => {
    const record = { ...blank };
    for (let index = 0; index < columns.length; index++) record[columns[index]!.name] = row[index];
    return record as Row;
  };
}
