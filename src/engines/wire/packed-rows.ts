import type { Cell } from '../rows';
import { readFloat, readInteger, readText, type CellReader } from './cell-readers';

/** A cell that may need masking, cutting or escaping, and so is kept as a string of its own. */
export interface LooseCell {
  readonly column: number;
  text: string;
}

export const LONGEST_PLAIN_BYTES = 96;

/** `APART` stands for the next loose cell. */
const [APART, TAB, NEWLINE, HASH, POINT, ZERO, BACKSLASH] = [0x00, 0x09, 0x0a, 0x23, 0x2e, 0x30, 0x5c];
const NULL = '\\N';

const allowing = (allows: (byte: number) => boolean) => Uint8Array.from({ length: 256 }, (_, byte) => Number(allows(byte)));
// No quote, so no JSON key. Every character beyond ASCII that can hide or reorder text starts with C2, E2 or F3.
const PLAIN_TEXT = allowing((byte) => byte >= 0x20 && ![0x22, BACKSLASH, 0x7f, 0xc2, 0xe2, 0xf3].includes(byte));
const NUMERALS = allowing((byte) => byte === POINT || (byte >= ZERO && byte <= ZERO + 9));

/** Whether a number that is written in numerals alone has no padding, and too few digits to be rounded or get an exponent. */
function isShortestForm(reader: CellReader, source: Buffer, start: number, end: number): boolean {
  const length = end - start;
  if (length === 0 || length > 15) return false;
  if (reader === readInteger) return source[start]! > ZERO || length === 1;
  const leads = source[start]! > ZERO || (source[start] === ZERO && source[start + 1] === POINT && length <= 8);
  return reader === readFloat && leads && source[end - 1]! > ZERO;
}

/**
 * Rows as tab-separated bytes, each after a line break. Most cells are short and plain, and go from the wire into an answer's
 * text with no value ever made of them.
 */
export class PackedRows {
  /** Whoever adds a row counts it, once it is whole and stays. */
  length = 0;
  loose: LooseCell[] = [];
  private bytes = Buffer.allocUnsafe(2048);
  private size = 0;
  private rowStart = { size: 0, loose: 0 };
  private readonly isText: boolean[];

  constructor(private readonly readers: readonly CellReader[]) {
    this.isText = readers.map((reader) => reader === readText);
  }

  /** Never less than the rows take as JSON. */
  get mostJsonBytes(): number {
    const punctuation = this.length * 2 * (this.readers.length + 1) + 1;
    return this.loose.reduce((bytes, { text }) => bytes + text.length * 6, this.size + punctuation);
  }

  /** Whether any cell but the loose ones holds this text. */
  holds(text: string): boolean {
    return this.bytes.subarray(0, this.size).includes(text);
  }

  beginRow(): void {
    const needed = this.size + 1 + this.readers.length * (LONGEST_PLAIN_BYTES + 1);
    if (needed > this.bytes.length) this.bytes.copy((this.bytes = Buffer.allocUnsafe(needed * 4)), 0, 0, this.size);
    this.rowStart.size = this.size;
    this.rowStart.loose = this.loose.length;
    this.bytes[this.size++] = NEWLINE;
  }

  dropRow(): void {
    this.size = this.rowStart.size;
    this.loose.length = this.rowStart.loose;
  }

  /** Takes a cell as the server wrote it, if that is just how its value is shown. */
  copy(column: number, source: Buffer, start: number, end: number): boolean {
    const isText = this.isText[column];
    const verbatim = isText
      ? end - start <= LONGEST_PLAIN_BYTES && source[start] !== HASH
      : isShortestForm(this.readers[column]!, source, start, end);
    if (!verbatim) return false;
    const { bytes } = this;
    const allowed = isText ? PLAIN_TEXT : NUMERALS;
    let { size } = this;
    if (column > 0) bytes[size++] = TAB;
    for (let at = start; at < end; at++) {
      if (allowed[(bytes[size++] = source[at]!)] === 0) return false;
    }
    this.size = size;
    return true;
  }

  add(column: number, cell: Cell): void {
    const { bytes } = this;
    if (column > 0) bytes[this.size++] = TAB;
    if (typeof cell === 'string') {
      bytes[this.size++] = APART;
      this.loose.push({ column, text: cell });
      return;
    }
    const text = cell === null ? NULL : String(cell);
    for (let at = 0; at < text.length; at++) bytes[this.size++] = text.charCodeAt(at);
  }

  /** Puts `mark`, which must be plain ASCII, in place of all but the NULLs of these columns. */
  replace(columns: ReadonlySet<number>, mark: string): void {
    const { bytes, size } = this;
    const replaced = this.readers.map((_, column) => columns.has(column));
    const next = Buffer.allocUnsafe(size + this.length * columns.size * mark.length);
    let [to, column, skipping] = [0, 0, false];
    for (let at = 0; at < size; at++) {
      const byte = bytes[at]!;
      if (byte === TAB || byte === NEWLINE) {
        next[to++] = byte;
        column = byte === TAB ? column + 1 : 0;
        skipping = replaced[column]! && !(at + 1 < size && bytes[at + 1] === BACKSLASH);
        if (skipping) for (let index = 0; index < mark.length; index++) next[to++] = mark.charCodeAt(index);
      } else if (!skipping) next[to++] = byte;
    }
    [this.bytes, this.size] = [next, to];
    this.loose = this.loose.filter((cell) => !replaced[cell.column]);
    for (const column of columns) this.isText[column] = true;
  }

  /** Each row after a line break, with `\N` for NULL and each loose cell as `show` gives it. */
  lines(show: (cell: LooseCell) => string): string {
    const text = this.bytes.toString('utf8', 0, this.size);
    if (this.loose.length === 0) return text;
    return text.split('\0').reduce((shown, part, index) => shown + show(this.loose[index - 1]!) + part);
  }

  unpack(): Cell[][] {
    const lines = this.bytes.toString('utf8', 0, this.size).split('\n').slice(1);
    let next = 0;
    const valueOf = (text: string, column: number): Cell =>
      text === '\0' ? this.loose[next++]!.text : text === NULL ? null : this.isText[column] ? text : JSON.parse(text);
    return lines.map((line) => (this.readers.length === 0 ? [] : line.split('\t').map(valueOf)));
  }
}
