import { exactInteger, type Column } from '../rows';
import { readFloat, readInteger, readText, type CellReader } from '../wire/cell-readers';
import type { RowFormat } from '../wire/row-collector';

/** Length-encoded strings, which make up rows and column definitions alike. */
export const ROWS: RowFormat = {
  leadBytes: 0,
  prefixBytes: (first) => (first < 0xfc ? 1 : first === 0xfc ? 3 : first === 0xfd ? 4 : 9),
  cellBytes(buffer, at) {
    const first = buffer[at]!;
    if (first <= 0xfb) return first === 0xfb ? -1 : first;
    return buffer.readUIntLE(at + 1, first === 0xfc ? 2 : first === 0xfd ? 3 : 6);
  },
};

const BINARY_CHARSET = 63;
const FLAGS = { unsigned: 0x20, binary: 0x80, enum: 0x100, set: 0x800 };

const readHex: CellReader = (buffer, start, end) => `0x${buffer.toString('hex', start, end)}`;
const readBits: CellReader = (buffer, start, end) => exactInteger(BigInt(`0x0${buffer.toString('hex', start, end)}`).toString());

/**
 * A BIT out of an expression comes packed from some functions and as decimal digits from others, and nothing says which.
 * Mostly only one reading fits the width. Where both do, the bytes are given as they came.
 */
function computedBits(width: number): CellReader {
  return (buffer, start, end) => {
    if (!/^\d+$/.test(readText(buffer, start, end))) return readBits(buffer, start, end);
    const fitsPacked = end - start === Math.ceil(width / 8) && buffer[start]! >> (width % 8 || 8) === 0;
    return (fitsPacked ? readHex : readInteger)(buffer, start, end);
  };
}

/** By the protocol's type code: the name, the reader, and the name under the binary character set. */
const TYPES: Readonly<Record<number, [name: string, reader: CellReader, binaryName?: string]>> = {
  0: ['decimal', readText],
  1: ['tinyint', readInteger],
  2: ['smallint', readInteger],
  3: ['int', readInteger],
  4: ['float', readFloat],
  5: ['double', readFloat],
  6: ['null', readText],
  7: ['timestamp', readText],
  8: ['bigint', readInteger],
  9: ['mediumint', readInteger],
  10: ['date', readText],
  11: ['time', readText],
  12: ['datetime', readText],
  13: ['year', readText],
  14: ['date', readText],
  15: ['varchar', readText, 'varbinary'],
  16: ['bit', readBits],
  242: ['vector', readHex],
  245: ['json', readText],
  246: ['decimal', readText],
  253: ['varchar', readText, 'varbinary'],
  254: ['char', readText, 'binary'],
  255: ['geometry', readHex],
};

export function readColumn(buffer: Buffer, start: number, end: number): [Column, CellReader] {
  // Catalog, database, table, original table, name and original name; then MariaDB's own type name, if any.
  const texts: string[] = [];
  const fixed = end - 12;
  for (let at = start; at < fixed - 1;) {
    const bytes = ROWS.cellBytes(buffer, at);
    at += ROWS.prefixBytes(buffer[at]!);
    texts.push(readText(buffer, at, at + bytes));
    at += bytes;
  }
  const name = texts[4]!;
  const flags = buffer.readUInt16LE(fixed + 7);
  const [type, reader, binaryName] = TYPES[buffer[fixed + 6]!] ?? ['text', readText, 'blob'];
  const ownType = texts[6]?.slice(2, 2 + texts[6].charCodeAt(1));

  if (ownType) return [{ name, type: ownType }, reader];
  if (binaryName && buffer.readUInt16LE(fixed) === BINARY_CHARSET) return [{ name, type: binaryName }, readHex];
  if (flags & (FLAGS.enum | FLAGS.set)) return [{ name, type: flags & FLAGS.enum ? 'enum' : 'set' }, reader];
  const stored = texts[5] !== '' && (texts[3] !== '' || texts[2] === '') && !(flags & FLAGS.binary);
  if (reader === readBits && !stored) return [{ name, type }, computedBits(buffer.readUInt32LE(fixed + 2))];
  return [{ name, type: reader === readInteger && flags & FLAGS.unsigned ? `${type} unsigned` : type }, reader];
}
