import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { readFileSync } from 'node:fs';
import type * as z from 'zod';
import { placeIn } from '../../sql/refusal';

/** JSON with comments. No message quotes the file, which may hold secrets. */
export function readSettingsFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  const text = new TextDecoder().decode(readFileSync(path));
  const errors: ParseError[] = [];
  const content: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`${path}: ${printParseErrorCode(errors[0].error)} at ${placeIn(text, errors[0].offset)}.`);
  return checked(schema, content, path);
}

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, where: string): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new Error(
    `${where}: ${error.issues.map(({ path, message }) => `${path.join('.') || 'top level'}: ${message}`).join('; ')}.`,
  );
}
