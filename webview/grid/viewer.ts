import { applyEdits, format, parse, type ParseError } from 'jsonc-parser';
import type { GridCell } from '../../src/extension/grid/messages';
import { element, fill } from '../page/dom';
import { iconButton } from '../page/toolkit';

/** Laying out takes time that grows faster than the text. */
const LONGEST_LAID_OUT = 50_000;

/** Shows one cell whole. */
export function showCell(viewer: HTMLElement, name: string, cell: GridCell, copy: (text: string) => void): void {
  const text = String(cell ?? '');
  viewer.hidden = false;
  fill(viewer, [
    element(
      'div',
      { class: 'bar' },
      element('b', { class: 'clipped' }, name),
      element('span', { class: 'muted grow' }, cell === null ? 'NULL' : `${text.length.toLocaleString('en')} characters`),
      iconButton('copy', 'Copy Value', () => copy(text)),
      iconButton('close', 'Close', () => (viewer.hidden = true)),
    ),
    element('pre', { tabindex: 0 }, laidOut(text)),
  ]);
}

/** JSON is indented as text, since parsing it would round its long numbers. */
function laidOut(text: string): string {
  if (!/^\s*[[{]/.test(text) || text.length > LONGEST_LAID_OUT) return text;
  const errors: ParseError[] = [];
  parse(text, errors);
  return errors.length > 0 ? text : applyEdits(text, format(text, undefined, { insertSpaces: true, tabSize: 2 }));
}
