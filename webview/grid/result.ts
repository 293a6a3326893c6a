import type { GridCell, GridHeader } from '../../src/extension/grid/messages';

export interface Sort {
  column: number;
  descending: boolean;
}

/** What the page keeps while it is hidden. */
export interface ViewState {
  id: string;
  filter: string;
  sort?: Sort;
  widths?: number[];
  mode: 'table' | 'line' | 'bar';
}

export interface Result {
  header: GridHeader;
  rows: GridCell[][];
}

const NUMERIC_TYPE = /^((tiny|small|medium|big|large)?int(eger)?|numeric|decimal|real|float|double|oid|bit$)\b/;

export const isNumeric = ({ type }: { type: string }) => NUMERIC_TYPE.test(type) && !type.endsWith('[]');

/** The rows that pass the filter, in the chosen order. NULLs come last either way. */
export function visibleRows({ header, rows }: Result, { filter, sort }: ViewState): GridCell[][] {
  const wanted = filter.toLowerCase();
  const kept = wanted
    ? rows.filter((row) => row.some((cell) => cell !== null && String(cell).toLowerCase().includes(wanted)))
    : rows;
  if (!sort) return kept;
  const compare = isNumeric(header.columns[sort.column]!) ? compareNumbers : new Intl.Collator().compare;
  return kept.toSorted((first, second) => {
    const [a, b] = [first[sort.column], second[sort.column]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return compare(String(a), String(b)) * (sort.descending ? -1 : 1);
  });
}

/** Doubles cannot tell long decimals apart, so a tie is settled on the digits. NaN is the largest, as in PostgreSQL. */
function compareNumbers(a: string, b: string): number {
  const [x, y] = [Number(a), Number(b)];
  if (Number.isNaN(x) || Number.isNaN(y)) return Number(Number.isNaN(x)) - Number(Number.isNaN(y));
  if (x !== y || a === b || /[^\d.-]/.test(a + b)) return x < y ? -1 : Number(x > y);
  const scaled = (text: string) => {
    const [whole, fraction = ''] = text.split('.');
    return BigInt(whole + fraction.padEnd(a.length + b.length, '0'));
  };
  return Number(scaled(a) > scaled(b)) - Number(scaled(a) < scaled(b));
}
