import * as z from 'zod';
import type { Size, Table } from '../../engines/catalog';

export const tableType = z.enum(['table', 'view', 'materialized_view']);

const amount = z.number().nullable();
export const sizeShape = { row_count: amount, data_size_bytes: amount, index_size_bytes: amount };
export const placeShape = { catalog: z.string(), database: z.string(), schema: z.string().optional() };

export function sizeFields({ rowCount, dataBytes, indexBytes }: Size) {
  return { row_count: rowCount, data_size_bytes: dataBytes, index_size_bytes: indexBytes };
}

export function placeFields({ catalog, database, schema }: Table) {
  return { catalog, database, ...(schema !== undefined && { schema }) };
}
