export type GridCell = string | number | boolean | null;

export interface GridHeader {
  /** Differs for each result, so that the page knows which its kept state belongs to. */
  id: string;
  statement: string;
  /** The connection and the time taken. */
  origin: string;
  columns: { name: string; type: string }[];
  rowCount: number;
  /** Why rows or cells are missing, if any are. */
  cutNote?: string;
}

/** The header comes first, and then the JSON of the rows in parts, so that no one message is large. */
export type ToGrid = { type: 'header'; header: GridHeader } | { type: 'rows'; id: string; part: ArrayBuffer; last: boolean };

export type ExportFormat = 'csv' | 'json' | 'md';

export type FromGrid = { type: 'ready' } | { type: 'copy'; text: string } | { type: 'save'; text: string; format: ExportFormat };
