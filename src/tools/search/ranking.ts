import type { RowSet } from '../../engines/rows';
import { EXECUTION_FAILED } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import type { QueryRequest } from '../../runtime/database';
import type { Sql } from '../../sql/template';
import { evidenceOf } from '../evidence/sources';
import { badArgument, type Target } from './target';

const DEFAULT_LIMIT = 10;
const WORKING_BYTES = 64 * 1024 * 1024;

/** What a search selects, from which rows, and how its statements are run. */
export interface Selection {
  readonly items: readonly Sql[];
  readonly where: readonly Sql[];
  readonly limit: number;
  run(request: QueryRequest): Promise<RowSet>;
}

/** Rows, best first, with the score in the last column, and the statement that gave them. */
export interface Ranking<Facts> {
  readonly result: RowSet;
  readonly sql: string;
  readonly facts: Facts;
}

export function limitFor({ context }: Target, asked: number | undefined): number {
  const { maxRows } = context.database.connection.settings.limits;
  if (asked !== undefined && asked > maxRows) throw badArgument(`A search gives at most ${maxRows} rows on this connection.`);
  return asked ?? Math.min(DEFAULT_LIMIT, maxRows);
}

/** Runs for an answer: masked and bounded. */
export function shown({ context }: Target, limit: number): Selection['run'] {
  return async (request) => {
    const result = await context.database.query({ ...request, max_rows: limit });
    evidenceOf(context).push({ source: 'search_statement', success: true, rows_observed: result.rows.length });
    return result;
  };
}

/** Runs for our own use: whole and true. Nothing from it may reach an answer unmasked. */
export function unseen({ context }: Target, maxRows: number): Selection['run'] {
  return async (request) => {
    const result = await context.database.unseen(request, { maxRows, maxBytes: WORKING_BYTES, maxCellBytes: WORKING_BYTES });
    if (result.stoppedBy !== 'byte_limit' && result.cutCells.length === 0) return result;
    throw new SluiceError(EXECUTION_FAILED, 'The rows to compare are larger than 64 MiB.', {
      hint: 'Ask for fewer rows or columns.',
    });
  };
}
