import type { RowLimits, RowSet } from '../engines/rows';
import { bytesInHex } from '../engines/wire/cell-readers';
import { LONGEST_PLAIN_BYTES, type PackedRows } from '../engines/wire/packed-rows';
import { ARGUMENT_INVALID } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import type { Caller } from './caller';
import type { Limits } from './connections/settings';

/** No character takes more bytes in UTF-8, and no byte takes more than this many in JSON. */
const [BYTES_A_CHARACTER, JSON_BYTES_A_BYTE] = [4, 6];

const BINARY_TYPE = /^(bytea|blob|(var)?binary|vector|geometry)$/;

const GRID_BYTES = 128 * 1024 * 1024;

/** The byte limit protects a model's context. The person's grid can hold far more. */
export function limitsFor(limits: Limits, { actor }: Caller): Limits {
  return actor === 'person' ? { ...limits, maxBytes: GRID_BYTES } : limits;
}

export function rowLimitsFor(limits: Limits, output: Caller['output'], maxRows: number | undefined): RowLimits {
  return {
    maxRows: within('max_rows', maxRows, limits.defaultRows, limits.maxRows),
    maxBytes: limits.maxBytes,
    maxCellBytes: output === 'text' ? limits.maxCellChars * BYTES_A_CHARACTER : limits.maxBytes,
  };
}

export function timeoutFor(limits: Limits, timeoutMs: number | undefined): number {
  return within('timeout_ms', timeoutMs, limits.defaultTimeoutMs, limits.maxTimeoutMs);
}

function within(name: string, asked: number | undefined, fallback: number, ceiling: number): number {
  if (asked !== undefined && asked > ceiling)
    throw new SluiceError(ARGUMENT_INVALID, `${name} is at most ${ceiling} on this connection.`);
  return asked ?? Math.min(fallback, ceiling);
}

/** The engine's limits count bytes on the wire. This makes them exact for the form in which the rows are shown. */
export function bound(result: RowSet, limits: Limits, output: Caller['output']): RowSet {
  if (result.packed && fits(result.packed, limits)) return result;
  if (output === 'text' && result.bytes * 2 > limits.maxCellChars) cutCells(result, limits.maxCellChars, result.rows.length);
  if (result.bytes * JSON_BYTES_A_BYTE <= limits.maxBytes) return result;

  const sizeOf = (index: number) => Buffer.byteLength(JSON.stringify(result.rows[index])) + 1;
  let bytes = 1;
  const over = result.rows.findIndex((_, index) => (bytes += sizeOf(index)) > limits.maxBytes);
  if (over < 0) return result;
  if (over > 0 || result.rows.length > 1) result.stoppedBy = 'byte_limit';
  result.rows.length = Math.max(over, 1);
  result.cutCells = result.cutCells.filter((cut) => cut.row < result.rows.length);
  for (let chars = limits.maxBytes; over === 0 && sizeOf(0) >= limits.maxBytes && chars > 64;) {
    cutCells(result, (chars = Math.floor(chars * 0.7)), 1);
  }
  return result;
}

/** For a result that had to be read past its row limit. */
export function keepRows(result: RowSet, maxRows: number): void {
  if (result.packed || result.rows.length <= maxRows) return;
  result.rows.length = maxRows;
  result.cutCells = result.cutCells.filter(({ row }) => row < maxRows);
  result.stoppedBy = 'row_limit';
}

function fits({ loose, mostJsonBytes }: PackedRows, { maxBytes, maxCellChars }: Limits): boolean {
  const short = maxCellChars >= LONGEST_PLAIN_BYTES && loose.every(({ text }) => text.length <= maxCellChars);
  return short && mostJsonBytes <= maxBytes;
}

function cutCells(result: RowSet, maxChars: number, rowCount: number): void {
  const known = new Set(result.cutCells.map((cut) => `${cut.row} ${cut.column}`));
  for (let row = 0; row < rowCount; row++) {
    const cells = result.rows[row]!;
    for (let column = 0; column < cells.length; column++) {
      const cell = cells[column];
      if (typeof cell !== 'string' || cell.length <= maxChars) continue;
      const binary = BINARY_TYPE.test(result.columns[column]!.type) && cell.startsWith('0x');
      const bytes = binary ? bytesInHex(cell.length) : Buffer.byteLength(cell);
      if (!known.has(`${row} ${column}`)) result.cutCells.push({ row, column, bytes });
      cells[column] = cell.slice(0, maxChars).replace(/[\uD800-\uDBFF]$/, '');
    }
  }
}
