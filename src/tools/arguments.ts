import * as z from 'zod';

export const name = z.string().min(1).max(256);

export const catalog = name.optional().describe('Doris catalog');
export const database = name.optional().describe("Default: the connection's");
export const schema = name.optional().describe('PostgreSQL schema');
export const scope = { catalog, database, schema };

export const table = z.string().min(1).max(520).describe('Name, or schema.name');

export const sql = z.string().min(1).describe('One read-only statement');

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
export const parameters = z
  .union([z.array(scalar).max(10_000), z.record(z.string(), scalar)], {
    error: 'must be an object or an array of strings, numbers, booleans and nulls. For a list, use a placeholder for each value',
  })
  .optional()
  .describe('An object for %(name)s, or an array for $1 or ?');

export const max_rows = z.int().min(1).max(100_000).optional().describe('Default 100, at most 10000');
export const timeout_ms = z.int().min(1).max(300_000).optional().describe('Default 30000');

export const pattern = z.string().min(1).max(256).optional().describe('Case-sensitive glob: * ? [..]');

/** A non-empty list of distinct values. */
export function distinct<Item extends z.ZodType>(item: Item) {
  return z
    .array(item)
    .min(1)
    .refine((items) => new Set(items).size === items.length, 'must not repeat a value');
}
