import type { PlanNode } from './model';

export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

const threeDigits = (value: number) => String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

function scaled(value: number, base: number, units: readonly string[]): string {
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log(value * 1.0005) / Math.log(base))));
  return threeDigits(value / base ** power) + units[power];
}

export const count = (value: number) => Math.round(value).toLocaleString('en-US');
export const shortCount = (value: number) => scaled(Math.round(value), 1000, ['', 'k', 'M', 'G', 'T']);
export const bytes = (value: number) => scaled(value, 1024, [' B', ' kB', ' MB', ' GB', ' TB']);

export function duration(ms: number): string {
  if (ms < 1000) return `${threeDigits(Number(ms.toFixed(3)))} ms`;
  return ms < 120_000 ? `${threeDigits(ms / 1000)} s` : `${threeDigits(ms / 60_000)} min`;
}

/** Never rounds a part up to the whole. */
export function percent(share: number): string {
  return share < 1 && share > 0.99 ? `${Math.floor(share * 1000) / 10}%` : `${Math.round(share * 100)}%`;
}

/** What an operator works on: "orders o using orders_pkey". */
export function subjectOf({ relation, index }: PlanNode): string {
  return [relation?.name, relation?.alias, index && `using ${index}`].filter(Boolean).join(' ');
}

export const titleOf = (node: PlanNode) => `${node.operator} ${subjectOf(node)}`.trim();
