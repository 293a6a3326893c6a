import type { Cell } from '../../engines/rows';

// Whatever could end a line or a cell, or hide or reorder text: controls, line separators, direction overrides, tag characters.
// eslint-disable-next-line no-control-regex
const SPECIAL = /[\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\udb40]/;
const EACH_SPECIAL = new RegExp(`\udb40[\udc00-\udfff]|${SPECIAL.source}`, 'g');
const SHORT: Readonly<Record<string, string>> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/** A database's text on one line. A backslash always starts an escape of ours. */
export function escapeText(text: string): string {
  return SPECIAL.test(text)
    ? text.replace(EACH_SPECIAL, (char) => SHORT[char] ?? `\\u{${char.codePointAt(0)!.toString(16)}}`)
    : text;
}

export function escapeCell(cell: Cell): string {
  return typeof cell === 'string' ? escapeText(cell) : cell === null ? '\\N' : String(cell);
}

/** Only Sluice's own messages start with `#`. */
export function line(escaped: string): string {
  return escaped.charCodeAt(0) === 0x23 ? `\\${escaped}` : escaped;
}

export function row(cells: readonly Cell[]): string {
  // Most rows need no escaping, and are joined as they are, with no copy made.
  for (const cell of cells) {
    if (cell === null || (typeof cell === 'string' && SPECIAL.test(cell))) return line(cells.map(escapeCell).join('\t'));
  }
  return line(cells.join('\t'));
}

/** For text whose lines are its own, such as a plan. */
export function block(text: string): string {
  return text
    .split('\n')
    .map((part) => line(escapeText(part)))
    .join('\n');
}
