import { parse, printParseErrorCode, visit, type ParseError } from 'jsonc-parser';
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { CONFIG_INVALID } from '../../errors/reasons/connections';
import { messageOf, SluiceError } from '../../errors/sluice-error';
import { placeIn } from '../../sql/refusal';

const BACKSLASHES = 'Write each backslash of a Windows path twice.';
const HINTS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'Names and texts take straight double quotes.',
  InvalidEscapeCharacter: BACKSLASHES,
  InvalidUnicode: BACKSLASHES,
};

/** No message quotes a file's values, which may be secrets. */
export const problemIn = (where: string, what: string, hint?: string) =>
  new SluiceError(CONFIG_INVALID, `${where}: ${what}.`, { hint });

/** JSON with comments and trailing commas. */
export function readSettingsFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  return checked(schema, parseSettings(path, readText(path)), path);
}

export function readText(path: string): string {
  try {
    return textOf(readFileSync(path));
  } catch (error) {
    throw new SluiceError(CONFIG_INVALID, `${path} cannot be read: ${messageOf(error)}`);
  }
}

/** Without its byte-order mark. Other encodings are refused, since a password with a wrong letter fails far from its cause. */
export function textOf(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8. Save it as UTF-8.');
  }
}

export function parseSettings(path: string, text: string): unknown {
  if (!text.trim()) throw problemIn(path, 'the file is empty', 'Delete it, or write {} into it.');
  const errors: ParseError[] = [];
  const content: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const code = printParseErrorCode(errors[0].error);
    const words = code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
    throw problemIn(path, `${words} at ${placeIn(text, errors[0].offset)}`, HINTS[code]);
  }
  // The last of two equal keys would count, and an edit would change the first.
  const keys = new Set<string>();
  visit(text, {
    onObjectProperty(key, offset, _length, _line, _column, parents) {
      if (keys.size === keys.add(JSON.stringify([parents(), key])).size)
        throw problemIn(path, `"${key}" is given a second time at ${placeIn(text, offset)}`);
    },
  });
  return content;
}

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, where: string): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw problemIn(where, error.issues.flatMap((issue) => explained(issue, [])).join('; '));
}

/** Where a setting has several forms, the one that the value went furthest into says what is wrong. */
function explained(issue: z.core.$ZodIssue, parents: readonly PropertyKey[]): string[] {
  const path = [...parents, ...issue.path];
  if (issue.code !== 'invalid_union') return [`${path.join('.') || 'top level'}: ${issue.message}`];
  const isMeant = ({ code, path }: z.core.$ZodIssue) => path.length > 0 || !/^invalid_(type|value)$/.test(code);
  const meant = issue.errors.find((issues) => issues.some(isMeant));
  const expected = issue.errors.flat().map(({ message }) => message.replace(/^Invalid input: expected |, received .*/g, ''));
  return meant?.flatMap((inner) => explained(inner, path)) ?? [`${path.join('.')}: expected ${expected.join(' or ')}`];
}

/** One of the words, in any letter case and with any spaces around it. */
export function keyword<const Word extends string>(words: readonly Word[]) {
  const spelt = (value: unknown) => words.find((word) => word.toLowerCase() === String(value).trim().toLowerCase());
  return z.preprocess((value) => (typeof value === 'string' && spelt(value)) || value, z.enum(words));
}
