import { exactInteger, type Cell } from '../rows';

export interface CellReader {
  (buffer: Buffer, start: number, end: number): Cell;
  /** The size of a value, where it is not the size on the wire. */
  valueBytes?: (wireBytes: number) => number;
}

/** How many bytes a text of this length stands for, as two marks and then hexadecimal digits. */
export const bytesInHex = (length: number) => length / 2 - 1;

let viewed: Buffer | undefined;
let view = '';

/** Decoding costs about the same for a short cell as for a whole chunk, so ASCII cells are sliced from one decoded chunk. */
export function readText(buffer: Buffer, start: number, end: number): string {
  if (end - start > 128) return buffer.toString('utf8', start, end);
  for (let at = start; at < end; at++) if (buffer[at]! > 0x7f) return buffer.toString('utf8', start, end);
  if (viewed !== buffer) view = (viewed = buffer).toString('latin1');
  return view.slice(start, end);
}

export const readInteger: CellReader = (buffer, start, end) => {
  // Fifteen characters always fit a double.
  if (end - start > 15) return exactInteger(readText(buffer, start, end));
  const negative = buffer[start] === 0x2d;
  let value = 0;
  for (let at = negative ? start + 1 : start; at < end; at++) {
    const digit = buffer[at]! - 0x30;
    if (digit < 0 || digit > 9) return readText(buffer, start, end);
    value = value * 10 + digit;
  }
  return negative ? -value : value;
};

export const readFloat: CellReader = (buffer, start, end) => {
  const text = readText(buffer, start, end);
  const value = Number(text);
  return Number.isFinite(value) ? value : text;
};
