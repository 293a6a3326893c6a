import { unparse } from 'papaparse';
import type { ExportFormat, GridCell } from '../../src/extension/grid/messages';

/** What a spreadsheet would run. A plain number, such as -1.50, is not that. */
const FORMULA = /^(?![-+]?\d+(\.\d+)?(e[-+]?\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])/i;

const WRITERS: Readonly<Record<ExportFormat, (names: string[], rows: GridCell[][]) => string>> = {
  // Quoting all text keeps an empty string apart from NULL, and a semicolon inside its cell in every locale.
  csv: (names, rows) =>
    `${unparse([names, ...rows], { quotes: (cell: unknown) => typeof cell === 'string', escapeFormulae: FORMULA })}\r\n`,

  json(names, rows) {
    const keys: string[] = [];
    for (const name of names) {
      let key = name;
      for (let number = 2; keys.includes(key) || (key !== name && names.includes(key)); number++) key = `${name}_${number}`;
      keys.push(key);
    }
    // Written by hand, because an object would move a column named "0" to the front.
    const quoted = keys.map((key) => JSON.stringify(key));
    const lines = rows.map((row) => `  {${row.map((cell, column) => `${quoted[column]}: ${JSON.stringify(cell)}`).join(', ')}}`);
    return `[\n${lines.join(',\n')}\n]\n`;
  },

  md(names, rows) {
    const text = (cell: GridCell) =>
      cell === null
        ? '*NULL*'
        : String(cell)
            .replace(/[\\|`*_<>[\]&~$]/g, '\\$&')
            .replace(/\r\n?|\n/g, '<br>');
    const lines = [names.map(text), names.map(() => '---'), ...rows.map((row) => row.map(text))];
    return lines.map((cells) => `| ${cells.join(' | ')} |\n`).join('');
  },
};

export function exportRows(format: ExportFormat, names: string[], rows: GridCell[][]): string {
  return WRITERS[format](names, rows);
}
