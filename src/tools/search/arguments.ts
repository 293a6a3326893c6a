import * as z from 'zod';
import { distinct, name, scope, table } from '../arguments';

const METRICS = ['l2', 'cosine', 'inner_product', 'l1'] as const;
export type Metric = (typeof METRICS)[number];

const scalar = z.union([z.string().max(16_384), z.number(), z.boolean()]);
const condition = z.union([
  scalar,
  z.null(),
  z.strictObject({ operator: z.enum(['eq', 'ne', 'gt', 'gte', 'lt', 'lte']), value: scalar }),
  z.strictObject({ operator: z.enum(['in', 'not_in']), values: z.array(scalar).min(1).max(100) }),
  z.strictObject({ operator: z.enum(['is_null', 'is_not_null']) }),
]);
const filters = z
  .record(name, condition)
  .refine((all) => Object.keys(all).length <= 32, 'must have at most 32 columns')
  .optional()
  .describe('{column: value} or {column: {operator: eq|ne|gt|gte|lt|lte|in|not_in|is_null|is_not_null, value|values}}');
export type Filters = z.output<typeof filters>;

export const count = (most: number) => z.int().min(1).max(most).optional();
const query = z.string().trim().min(1).max(16_384);
const vector = (most: number) => z.array(z.number().min(-3.4e38).max(3.4e38)).min(1).max(most);

export const subject = { table, ...scope };
export const vectorColumn = name.optional().describe('Default: the only one');
export const metric = z.enum(METRICS).optional().describe("Default: the index's");

export const rowArguments = {
  limit: count(1000).describe('Default 10'),
  select_columns: distinct(name).max(256).optional().describe('Default: all but embeddings'),
  filters,
};

export const vectorArguments = {
  vector_column: vectorColumn,
  query_vector: z
    .union([
      vector(100_000),
      z
        .string()
        .regex(/^\s*(\[[-+.,\de\s]+\]|\{[-+.,:\de\s]*\}\/\d+)\s*$/i)
        .max(500_000),
    ])
    .optional()
    .describe('Numbers, or {1:0.5}/9 for sparsevec. Pass this, query_text or like_row'),
  query_text: query.optional().describe("Embedded by the connection's model"),
  like_row: z
    .union([scalar, z.record(name, scalar)])
    .optional()
    .describe("A row's key, or {column: value}"),
  metric,
  probes: count(1e6),
  ef_search: count(1e6),
};

export const textArguments = {
  text_column: z.union([name, distinct(name).max(32)]),
  query,
  language: name.optional().describe("Default: the index's"),
  query_mode: z.enum(['websearch', 'plain', 'phrase']).optional().describe('Default websearch: "a phrase", -not, or'),
  match_mode: z.enum(['all', 'any', 'all_then_any']).optional().describe('Default all_then_any'),
};

export const searchRequest = z.strictObject({
  ...subject,
  mode: z.enum(['text', 'vector', 'hybrid']),
  query: query.optional(),
  fields: distinct(name).max(32).optional(),
  text_operator: z.enum(['any', 'all', 'phrase', 'phrase_prefix']).optional(),
  vector: vector(4096).optional(),
  vector_field: name.optional(),
  top_k: count(1000),
  filters,
  return_fields: distinct(name).max(64).optional(),
});

type Of<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
export type Subject = Of<typeof subject>;
export type RowArguments = Of<typeof rowArguments>;
export type VectorArguments = Of<typeof vectorArguments>;
export type TextArguments = Of<typeof textArguments>;
export type SearchRequest = z.output<typeof searchRequest>;
