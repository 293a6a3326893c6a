import { isUtf8 } from 'node:buffer';
import type { Part } from '../../engines/redis/reads/reading';
import { ErrorReply, wholeSizes, type Reply } from '../../engines/redis/replies';
import type { Cell } from '../../engines/rows';
import { textOf } from '../../sql/redis/quoting';
import type { Masking } from '../masking/masking';
import { MASKED } from '../masking/rules';

const LABELS = new Set(['key', 'field', 'id', 'index']);

export interface Shown {
  cell: Cell;
  binary?: boolean;
  /** For a value that is cut: its whole size, and how many of its bytes the cell holds. */
  cut?: { bytes: number; shown: number };
}

/** Bytes as text where they are UTF-8, and otherwise as `0x` and hex. At most `most` characters. */
export function show(bytes: Buffer, most = Infinity): Shown {
  const size = wholeSizes.get(bytes) ?? bytes.length;
  // Where only the start was fetched, the last character may be incomplete.
  const end = [0, 1, 2, 3].slice(0, size > bytes.length ? 4 : 1).find((short) => isUtf8(bytes.subarray(0, bytes.length - short)));
  const binary = end === undefined;
  const cell = binary
    ? `0x${bytes.toString('hex', 0, Math.min(bytes.length, Math.max(1, Math.floor(most / 2) - 1)))}`
    : bytes
        .toString('utf8', 0, bytes.length - end)
        .slice(0, most)
        .replace(/[\uD800-\uDBFF]$/, '');
  const shown = binary ? cell.length / 2 - 1 : Buffer.byteLength(cell);
  return { cell, binary, ...(shown < size && { cut: { bytes: size, shown } }) };
}

/** Masks a value that comes from any of `keys`. `hidesAll` is for data whose place, and so whose sensitivity, is not known. */
export const valueMask =
  (masking: Masking, keys: readonly string[], hidesAll: boolean) => (field: string | undefined, value: Cell) =>
    hidesAll && value !== null ? MASKED : keys.reduce<Cell>((rest, key) => masking.redisValue(key, field, rest), value);

/** Masking sees the value before it is cut, and as text even where a stray byte makes it binary. */
export function showMasked(bytes: Buffer, mask: (text: string) => Cell, most: number): Shown {
  const text = bytes.toString();
  const allowed = mask(text);
  if (allowed === text) return show(bytes, most);
  // The text has lost any stray bytes, so what is left of it would not be the value.
  return show(Buffer.from(isUtf8(bytes) ? String(allowed) : MASKED), Math.max(most, MASKED.length));
}

/** One row of an answer, masked. */
export function showRow(row: readonly Reply[], part: Part, masking: Masking, most: number, hidesAll: boolean): Shown[] {
  const label = (name: string, fallback: string | undefined) =>
    part.columns.includes(name) ? String(row[part.columns.indexOf(name)]) : fallback && textOf(fallback);
  const key = label('key', part.key) ?? (part.key === '' ? '' : undefined);
  const masked = valueMask(masking, key === undefined ? [] : [key, ...(part.otherKeys ?? []).map(textOf)], hidesAll);

  function showValue(reply: Reply, field: string | undefined, isLabel: boolean, chars: number): Shown {
    if (reply instanceof ErrorReply) return { cell: reply.message };
    if (Array.isArray(reply)) return show(Buffer.from(JSON.stringify(nested(reply))), chars);
    if (!Buffer.isBuffer(reply)) return { cell: isLabel ? reply : masked(field, reply) };
    return isLabel ? show(reply, chars) : showMasked(reply, (text) => masked(field, text), chars);
  }

  /** Inside an array, whatever stands before a value may be its field's name. */
  function nested(items: readonly Reply[]): unknown[] {
    return items.map((item, at) =>
      Array.isArray(item) ? nested(item) : showValue(item, at % 2 ? String(items[at - 1]) : undefined, false, Infinity).cell,
    );
  }

  return row.map((reply, at) => showValue(reply, label('field', part.field), LABELS.has(part.columns[at]!), most));
}
