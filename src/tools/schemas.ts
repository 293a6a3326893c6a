import * as z from 'zod';
import { ARGUMENT_INVALID } from '../errors/reasons/calls';
import { SluiceError, type ErrorDetails } from '../errors/sluice-error';
import type { Child } from './child';
import type { JsonSchema } from './text/signature';

/** What every domain tool takes. */
export const requestSchema = z.strictObject({
  connection: z.string().optional(),
  child_tool: z
    .string()
    .regex(/^[a-z][a-z0-9_]{0,127}$/)
    .optional(),
  arguments: z.record(z.string(), z.unknown()).optional(),
  manifest_version: z.string().optional(),
});

export type Request = z.output<typeof requestSchema>;

/** The same in the fewest tokens, since a model reads it once for each tool in every request. */
export const REQUEST_JSON_SCHEMA = {
  type: 'object',
  properties: Object.fromEntries(
    Object.keys(requestSchema.shape).map((key) => [key, { type: key === 'arguments' ? 'object' : 'string' }]),
  ),
} as const;

const inputSchemas = new WeakMap<Child, JsonSchema>();

export function inputSchemaOf(child: Child): JsonSchema {
  if (!inputSchemas.has(child)) {
    const { $schema, ...schema } = z.toJSONSchema(child.input, { io: 'input', unrepresentable: 'any' });
    inputSchemas.set(child, schema as JsonSchema);
  }
  return inputSchemas.get(child)!;
}

const KEYWORDS: Readonly<Record<string, string>> = {
  invalid_type: 'type',
  invalid_value: 'enum',
  invalid_format: 'pattern',
  invalid_union: 'anyOf',
  unrecognized_keys: 'additionalProperties',
  too_big: 'maximum',
  too_small: 'minimum',
};

export function validated<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  details: () => ErrorDetails,
): z.output<Schema> {
  const { data, error } = schema.safeParse(value, { reportInput: true });
  if (!error) return data;
  const issues = error.issues.slice(0, 10).map((issue) => {
    const missing = issue.input === undefined && issue.path.length > 0;
    return {
      ...issue,
      message: missing ? 'is required' : issue.message,
      keyword: missing ? 'required' : (KEYWORDS[issue.code] ?? 'schema'),
    };
  });
  const message = issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message)).join('; ');
  const violations = issues.map(({ path, keyword }) => ({
    instancePath: path.map((key) => `/${String(key)}`).join(''),
    keyword,
  }));
  throw new SluiceError(ARGUMENT_INVALID, `${message.slice(0, 1000)}.`, { violations, ...details() });
}
