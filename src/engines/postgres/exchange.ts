import type { Column, RowLimits } from '../rows';
import { bytesInHex, readFloat, readInteger, readText, type CellReader } from '../wire/cell-readers';
import type { Exchange } from '../wire/channel';
import { BatchExchange } from '../wire/exchange';
import { keepingHead, type FrameFormat, type PartSink } from '../wire/frame-reader';
import type { RowFormat } from '../wire/row-collector';

export const FRAMES: FrameFormat = { headerBytes: 5, payloadBytes: (buffer, at) => buffer.readUInt32BE(at + 1) - 4 };

const ROWS: RowFormat = { leadBytes: 2, prefixBytes: () => 4, cellBytes: (buffer, at) => buffer.readInt32BE(at) };

const readBoolean: CellReader = (buffer, start) => buffer[start] === 0x74;
const readBytea: CellReader = (buffer, start, end) => `0x${buffer.toString('latin1', start + 2, end - ((end - start) % 2))}`;
readBytea.valueBytes = bytesInHex;

/** The shortest number that is the same `real`. */
const readPaddedReal: CellReader = (buffer, start, end) => {
  const value = readFloat(buffer, start, end);
  if (typeof value !== 'number' || value === 0) return value;
  for (let digits = 1; digits < 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === Math.fround(value)) return shorter;
  }
  return value;
};

/** By type id. Every other type is given as the server's text. */
const READERS: Readonly<Record<number, CellReader>> = {
  16: readBoolean,
  17: readBytea,
  20: readInteger,
  21: readInteger,
  23: readInteger,
  26: readInteger,
  700: readFloat,
  701: readFloat,
};

export interface ServerError {
  code: string;
  message: string;
  detail?: string;
  hint?: string;
  position?: string;
  /** The server's own function that raised it. */
  routine?: string;
  /** It came before the server had parsed the command, or bound it if it was prepared. */
  early?: boolean;
}

/** Reads the server's messages up to ReadyForQuery. A column's `type` is left as the type's id, for the session to name. */
export class PostgresExchange extends BatchExchange<ServerError> implements Exchange {
  /** How many Parse messages have succeeded. */
  parsed = 0;
  private lastBegun = -1;

  constructor(
    wanted: readonly (RowLimits | undefined)[],
    private readonly padsFloats: boolean,
  ) {
    super(ROWS, wanted);
  }

  frame(buffer: Buffer, start: number, end: number): void {
    switch (String.fromCharCode(buffer[start - FRAMES.headerBytes]!)) {
      case 'D':
        return this.collectors[this.index]?.row(buffer, start);
      case 'T':
        return this.describe(buffer, start);
      case '1':
        this.lastBegun = this.index;
        return void this.parsed++;
      case '2':
        return void (this.lastBegun = this.index);
      case 'C':
        return this.complete(buffer, start, end);
      case 's':
        return void this.index++;
      case 'E':
        return this.fail(buffer.subarray(start, end));
      case 'Z':
        this.finished = true;
    }
  }

  largeFrame(head: Buffer): PartSink {
    const type = String.fromCharCode(head[0]!);
    const row = type === 'D' ? this.collectors[this.index]?.largeRow() : undefined;
    return row ?? keepingHead((payload) => type === 'E' && this.fail(payload));
  }

  /** A write's tag ends in its number of rows. That of CREATE TABLE AS is SELECT, with no columns. */
  private complete(buffer: Buffer, start: number, end: number): void {
    const collector = this.collectors[this.index++];
    if (!collector || (buffer[start] === 0x53 && collector.result.columns.length > 0)) return;
    const rows = /\d+$/.exec(buffer.toString('latin1', start, end - 1));
    if (rows) collector.result.affectedRows = Number(rows[0]);
  }

  private describe(buffer: Buffer, start: number): void {
    const collector = this.collectors[this.index];
    if (!collector) return;
    const columns: Column[] = [];
    collector.result.origins = [];
    for (let left = buffer.readUInt16BE(start), at = start + 2; left > 0; left--) {
      const nameEnd = buffer.indexOf(0, at);
      const table = buffer.readUInt32BE(nameEnd + 1);
      columns.push({ name: readText(buffer, at, nameEnd), type: String(buffer.readUInt32BE(nameEnd + 7)) });
      collector.result.origins.push(table ? { table, column: buffer.readInt16BE(nameEnd + 5) } : undefined);
      at = nameEnd + 19;
    }
    collector.describe(
      columns,
      columns.map(({ type }) => (this.padsFloats && type === '700' ? readPaddedReal : (READERS[Number(type)] ?? readText))),
    );
  }

  private fail(payload: Buffer): void {
    const entries = payload.toString().split('\0');
    const field = (letter: string) => entries.find((entry) => entry[0] === letter)?.slice(1, 4000);
    const [code = '', message = '', detail, hint, position, routine] = [...'CMDHPR'].map(field);
    this.failure ??= { index: this.index, code, message, detail, hint, position, routine, early: this.lastBegun < this.index };
  }
}
