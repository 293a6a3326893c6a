export type Fields = Record<string, unknown>;

export const isRecord = (value: unknown): value is Fields => typeof value === 'object' && value !== null && !Array.isArray(value);
export const objectsIn = (value: unknown) => [value].flat().filter(isRecord);
export const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** MySQL writes some of its numbers as strings. */
export function numberOf(value: unknown): number | undefined {
  const number = typeof value === 'number' ? value : typeof value === 'string' ? parseFloat(value) : NaN;
  return Number.isFinite(number) && number >= 0 ? number : undefined;
}

export function printed(value: unknown): string {
  if (Array.isArray(value)) return value.map(printed).join(value.some(isRecord) ? '\n' : ', ');
  if (!isRecord(value)) return String(value ?? '');
  return Object.entries(value)
    .map(([key, field]) => `${key}: ${printed(field)}`)
    .join('  ');
}
