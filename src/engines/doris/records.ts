import type { Sql } from '../../sql/template';
import type { Reader } from '../catalog';
import type { Cell } from '../rows';

/** A row by its column names in lower case. Doris's listings gain and lose columns between versions, so any may be absent. */
export type Fields = Partial<Record<string, string>>;

export function toFields(row: Record<string, Cell | undefined>): Fields {
  const present = Object.entries(row).filter(([, cell]) => cell !== null && cell !== undefined);
  return Object.fromEntries(present.map(([name, cell]) => [name.toLowerCase(), String(cell)]));
}

export async function fieldsOf(reader: Reader, template: Sql): Promise<Fields[]> {
  return (await reader.select<Record<string, Cell>>(template)).map(toFields);
}

export const isYes = (text: string | undefined) => /^(yes|true|1)$/i.test(text ?? '');

/** Doris writes -1 for a figure that it does not know. */
export function countOf(text: string | undefined): number | null {
  return text && Number(text) >= 0 ? Number(text) : null;
}

/** A size such as `9.690 MB`. */
export function bytesOf(text: string | undefined): number | null {
  const [, amount, unit = ''] = /^([\d.]+)\s*(?:([KMGTP])?B)?$/i.exec(text?.trim() ?? '') ?? [];
  return amount ? Math.round(Number(amount) * 1024 ** (unit ? 'KMGTP'.indexOf(unit.toUpperCase()) + 1 : 0)) : null;
}
