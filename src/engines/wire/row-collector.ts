import { rowCount, type Cell, type Column, type CutCell, type RowLimits, type RowSet } from '../rows';
import type { CellReader } from './cell-readers';
import type { PartSink } from './frame-reader';
import { PackedRows } from './packed-rows';

/** How a protocol lays out a row: a few bytes to skip, then each cell after a prefix that gives its length. */
export interface RowFormat {
  readonly leadBytes: number;
  prefixBytes(firstByte: number): number;
  /** Negative for NULL. */
  cellBytes(buffer: Buffer, prefixStart: number): number;
}

/** No number, date or boolean is this long, so only text and binary values are ever cut. */
const NEVER_CUT_BYTES = 96;

/** A result that stays packed until its rows are asked for. */
class PackedRowSet implements RowSet {
  columns: Column[] = [];
  cutCells: CutCell[] = [];
  bytes = 0;
  packed: PackedRows | undefined;
  private unpacked: Cell[][] = [];

  get rows(): Cell[][] {
    if (this.packed) this.rows = this.packed.unpack();
    return this.unpacked;
  }

  set rows(rows: Cell[][]) {
    [this.unpacked, this.packed] = [rows, undefined];
  }
}

/** Builds one result under its limits, cutting cells as they arrive. */
export class RowCollector {
  readonly result: RowSet;
  private readers: readonly CellReader[] = [];

  constructor(
    private readonly format: RowFormat,
    private readonly limits: RowLimits,
  ) {
    this.result = limits.packed ? new PackedRowSet() : { columns: [], rows: [], cutCells: [], bytes: 0 };
  }

  get full(): boolean {
    return this.result.stoppedBy !== undefined;
  }

  describe(columns: Column[], readers: readonly CellReader[]): void {
    this.result.columns = columns;
    this.readers = readers;
    if (this.result instanceof PackedRowSet) this.result.packed = new PackedRows(readers);
  }

  row(buffer: Buffer, start: number): void {
    if (!this.admitsRow()) return;
    const { format, readers, result } = this;
    const { packed } = result;
    const row = new Array<Cell>(packed ? 0 : readers.length);
    packed?.beginRow();
    let at = start + format.leadBytes;
    for (let column = 0; column < readers.length; column++) {
      const bytes = format.cellBytes(buffer, at);
      at += format.prefixBytes(buffer[at]!);
      if (bytes >= 0 && packed?.copy(column, buffer, at, at + bytes)) result.bytes += bytes;
      else {
        const cell = bytes < 0 ? null : this.cell(column, buffer, at, bytes);
        if (packed) packed.add(column, cell);
        else row[column] = cell;
      }
      if (bytes > 0) at += bytes;
    }
    if (!this.keepsRow()) packed?.dropRow();
    else if (packed) packed.length++;
    else result.rows.push(row);
  }

  /** A row that arrives in parts. It is complete as soon as the kept start of its last cell is there. */
  largeRow(): PartSink {
    const row: Cell[] = [];
    let open = this.admitsRow();
    let skip = this.format.leadBytes;
    let held = Buffer.alloc(0);
    // A long cell's parts are joined only once they are all there, since joining each in turn takes quadratic time.
    const waiting: Buffer[] = [];
    let missing = 0;
    const write = (part: Buffer) => {
      if (!open) return;
      const wanted = part.subarray(skip);
      skip = Math.max(0, skip - part.length);
      waiting.push(wanted);
      if ((missing -= wanted.length) > 0) return;
      held = Buffer.concat([held, ...waiting.splice(0)]);
      while (open && held.length > 0) {
        const start = this.format.prefixBytes(held[0]!);
        if (held.length < start) return;
        const bytes = this.format.cellBytes(held, 0);
        missing = start + Math.min(bytes, this.room() + 1) - held.length;
        if (missing > 0) return;
        row.push(bytes < 0 ? null : this.cell(row.length, held, start, bytes));
        const end = start + Math.max(bytes, 0);
        skip = Math.max(0, end - held.length);
        held = held.subarray(end);
        open = row.length < this.readers.length;
        if (!open && this.keepsRow()) this.result.rows.push(row);
      }
    };
    return { write, end() {} };
  }

  private admitsRow(): boolean {
    const { result, limits } = this;
    if (rowCount(result) >= limits.maxRows) result.stoppedBy ??= 'row_limit';
    else if (result.bytes >= limits.maxBytes) result.stoppedBy ??= 'byte_limit';
    return !this.full;
  }

  private room(): number {
    return Math.max(NEVER_CUT_BYTES, Math.min(this.limits.maxCellBytes, this.limits.maxBytes - this.result.bytes));
  }

  private cell(column: number, buffer: Buffer, start: number, bytes: number): Cell {
    let kept = bytes;
    if (bytes > NEVER_CUT_BYTES && bytes > this.room()) {
      this.result.cutCells.push({
        row: rowCount(this.result),
        column,
        bytes: this.readers[column]!.valueBytes?.(bytes) ?? bytes,
      });
      kept = this.room();
      // A cut must not fall inside a UTF-8 sequence.
      for (let steps = 0; steps < 3 && (buffer[start + kept]! & 0xc0) === 0x80; steps++) kept--;
    }
    this.result.bytes += kept;
    return this.readers[column]!(buffer, start, start + kept);
  }

  /** A row that passes the byte limit is dropped, unless it is the first: its cut cells say more than no row does. */
  private keepsRow(): boolean {
    const { result } = this;
    result.bytes += this.readers.length;
    if (result.bytes <= this.limits.maxBytes || rowCount(result) === 0) return true;
    result.stoppedBy = 'byte_limit';
    result.cutCells = result.cutCells.filter((cut) => cut.row < rowCount(result));
    return false;
  }
}
