import * as z from 'zod';
import { keyword } from '../../../runtime/files/settings-file';
import { distinct } from '../../arguments';

export const SPEC_VERSION = '0.2.0.dev0';
export const BINDING_API = 'doris-mcp.apache.org/ossie-binding/v1alpha1';

/** The column types that each datatype fits, on any engine. */
export const DATATYPES = {
  String: /^((var)?char\w*|string|\w*text|jsonb?|variant|uuid|enum|set|name)\b/,
  Integer: /^((tiny|small|medium|big|large)?int(eger)?|year)\b/,
  Decimal: /^(decimal\w*|numeric|money)\b/,
  Float: /^(float|double|real)\b/,
  Boolean: /^(bool(ean)?|tinyint)\b/,
  Date: /^date(v2)?\b/,
  Time: /^time(v2)?\b/,
  DateTime: /^(datetime(v2)?|timestamp)\b/,
  DateTimeTz: /^(datetime(v2)?|timestamp(tz)?)\b/,
  Opaque: /^/,
};

const DIALECTS = ['ANSI_SQL', 'SNOWFLAKE', 'MDX', 'TABLEAU', 'DATABRICKS', 'MAQL', 'BIGQUERY'] as const;

const dottedName = z.string().regex(/^[A-Za-z_][\w.-]{0,127}$/, 'must be letters, digits, _ . and -, starting with a letter');
const plainName = z.string().regex(/^[A-Za-z_][\w-]{0,127}$/, 'must be letters, digits, _ and -, starting with a letter');
const text = z.string().trim().min(1);
const texts = z.array(z.string()).max(64).optional();
const datatype = keyword(Object.keys(DATATYPES) as (keyof typeof DATATYPES)[]).optional();
const expression = z.strictObject({ dialects: z.array(z.strictObject({ dialect: keyword(DIALECTS), expression: text })).min(1) });
const description = z.string().optional();

const annotations = {
  ai_context: z
    .preprocess(
      (value) => (typeof value === 'string' ? { instructions: value } : value),
      z.object({ instructions: z.string().optional(), synonyms: texts, examples: texts }).optional(),
    )
    .optional(),
  custom_extensions: z.array(z.strictObject({ vendor_name: z.string(), data: z.unknown() })).optional(),
};

const field = z.strictObject({
  name: plainName,
  expression,
  datatype,
  dimension: z.strictObject({ is_time: z.boolean().optional() }).optional(),
  label: z.string().optional(),
  description,
  ...annotations,
});

const dataset = z.strictObject({
  name: plainName,
  source: text,
  fields: z.array(field).default([]),
  primary_key: z.array(plainName).default([]),
  unique_keys: z.array(distinct(plainName)).default([]),
  description,
  ...annotations,
});

const relationship = z.strictObject({
  name: dottedName,
  from: plainName,
  to: plainName,
  from_columns: z.array(plainName).min(1),
  to_columns: z.array(plainName).min(1),
  ...annotations,
});

const metric = z.strictObject({ name: dottedName, expression, datatype, description, ...annotations });

const model = z.strictObject({
  name: dottedName,
  datasets: z.array(dataset).min(1),
  relationships: z.array(relationship).default([]),
  metrics: z.array(metric).default([]),
  description,
  ...annotations,
});

export const versioned = z.object({ version: z.unknown().optional(), api_version: z.unknown().optional() });
export const modelFile = z.strictObject({ version: z.string(), semantic_model: z.array(model).min(1) });
export const bindingsFile = z.strictObject({
  api_version: z.string(),
  model_sources: z.record(z.string(), z.unknown()).refine((sources) => Object.keys(sources).length > 0, 'must not be empty'),
});

const place = z.strictObject({
  catalog: text.transform((name) => name.replace(/^internal$/i, 'internal')),
  database: text,
  schema: text.optional(),
  object: text,
  kind: keyword(['table', 'view']),
});

export const binding = z.strictObject({
  model_file: text,
  model_name: dottedName.optional(),
  namespace: text.default('default'),
  tags: z.array(text).max(32).default([]),
  route_profile: text.transform((name) => name.replace(/^global$/i, 'global')),
  datasets: z.record(z.string(), place),
});

export type Model = z.output<typeof model>;
export type Dataset = z.output<typeof dataset>;
export type Field = z.output<typeof field>;
export type Metric = z.output<typeof metric>;
export type Relationship = z.output<typeof relationship>;
export type Binding = z.output<typeof binding>;
export type Place = z.output<typeof place>;
