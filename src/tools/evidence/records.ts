import * as z from 'zod';
import type { Cell } from '../../engines/rows';

/** Servers add, drop and rename columns between versions, so each is optional. */
export type Row = Record<string, Cell | undefined>;

/** What differs from engine to engine. */
export const fields = z.record(z.string(), z.unknown());
export type Fields = z.output<typeof fields>;

function snakeCase(name: string): string {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, '$1_$2').replace(/([A-Z])([A-Z][a-z])/g, '$1_$2');
  return spaced.replace(/[\s-]+/g, '_').toLowerCase();
}

export function snakeKeys(row: Row): Row {
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [snakeCase(name), value]));
}

/** The named columns, each null where the server lacks it. `ours:theirs` renames one. */
export function pick(row: Row, names: string): Record<string, Cell> {
  const pairs = names.trim().split(/\s+/);
  return Object.fromEntries(pairs.map((pair) => [pair.split(':')[0], row[pair.split(':').at(-1)!] ?? null]));
}

export function keysWhere<Value>(record: Record<string, Value>, keep: (key: string) => boolean): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => keep(key)));
}

export function amount(value: unknown): number | null {
  const number = typeof value === 'number' || (typeof value === 'string' && value.trim() !== '') ? Number(value) : NaN;
  return Number.isFinite(number) ? number : null;
}

/** The named columns as numbers. */
export function amounts(row: Row, names: string): Record<string, number | null> {
  return Object.fromEntries(Object.entries(pick(row, names)).map(([name, value]) => [name, amount(value)]));
}

export function ratio(part: unknown, whole: unknown): number | null {
  const [top, bottom] = [amount(part), amount(whole)];
  return top === null || !bottom ? null : Math.round((top / bottom) * 1e4) / 1e4;
}

export const sum = (values: readonly unknown[]) => values.reduce<number>((total, value) => total + (amount(value) ?? 0), 0);

export const isTrue = (value: unknown) => /^(true|yes|on|1|y)$/i.test(String(value));

/** Servers write an absent text in several ways. */
export function textOf(value: unknown): string | null {
  return value === undefined || value === null || /^(|NULL|N\/A|\\N)$/.test(String(value)) ? null : String(value);
}

export const lowerCase = (value: unknown) => textOf(value)?.toLowerCase() ?? null;

export const sameWord = (a: unknown, b: unknown) => String(a).toLowerCase() === String(b).toLowerCase();

/** Holds when no filter was given. */
export const among = (wanted: readonly string[] | undefined, ...values: unknown[]) =>
  wanted?.some((word) => values.some((value) => sameWord(word, value))) ?? true;

/** JSON that a server put in a cell. Anything else stays as it is. */
export function parsed(value: unknown): unknown {
  try {
    return JSON.parse(String(value));
  } catch {
    return textOf(value);
  }
}
