export interface JsonSchema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

/** An object schema as `{a, b?: int}`. An argument with no type shown is a string. */
export function signatureOf(schema: JsonSchema, only?: readonly string[]): string {
  const fields = Object.entries(schema.properties ?? {}).filter(([name]) => only?.includes(name) ?? true);
  const parts = fields.map(([name, field]) => {
    const type = only ? 'string' : typeOf(field);
    return `${name}${schema.required?.includes(name) ? '' : '?'}${type === 'string' ? '' : `:${type}`}`;
  });
  return `{${parts.join(',')}}`;
}

export function typeOf(schema: JsonSchema): string {
  if (schema.const !== undefined) return String(schema.const);
  if (schema.enum) return schema.enum.join('|');
  if (schema.anyOf) return [...new Set(schema.anyOf.map((option) => (option.items ? 'array' : typeOf(option))))].join('|');
  if (schema.items) return `[${typeOf(schema.items)}]`;
  if (schema.properties) return signatureOf(schema);
  return [schema.type ?? 'any'].flat().join('|').replace('integer', 'int').replace('boolean', 'bool');
}
