import { ARGUMENT_INVALID, READ_ONLY_VIOLATION, SYNTAX_ERROR } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';

export const MAX_SQL_BYTES = 1024 * 1024;

const FALSE_SPACE = String.raw`([\u00A0\u2000-\u200B\u202F\u3000\uFEFF])`;
const ON_THE_LINE = new RegExp(`^.*?${FALSE_SPACE}`);
const IN_THE_WORD = new RegExp(`^[\\w-]*${FALSE_SPACE}`);

/** Names the construct and where it stands. */
export function refusal(source: string, position: number, construct: string, hint?: string): SluiceError {
  return new SluiceError(
    READ_ONLY_VIOLATION,
    `Refused at ${placeIn(source, position)}: ${construct}.${falseSpaceIn(source, position, false)}`,
    { position, hint },
  );
}

export function syntaxError(source: string, position: number, message: string): SluiceError {
  return new SluiceError(SYNTAX_ERROR, `${message} (${placeIn(source, position)})${falseSpaceIn(source, position, true)}`, {
    position,
  });
}

/** Text from a web page or a chat has spaces that a server reads as letters, and that nobody can see in a message. */
function falseSpaceIn(source: string, position: number, wholeLine: boolean): string {
  const start = wholeLine ? source.lastIndexOf('\n', position - 1) + 1 : position;
  const found = (wholeLine ? ON_THE_LINE : IN_THE_WORD).exec(source.slice(start, start + 2000))?.[1];
  const code = found?.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return code ? ` The line holds U+${code}, which only looks like a space.` : '';
}

export function functionRefusal(source: string, position: number, name: string, why: string): SluiceError {
  const hint = `If it is harmless, the connection's owner can add "${name}" to its allowFunctions.`;
  return refusal(source, position, `the function ${name}() ${why}`, hint);
}

export function placeIn(source: string, position: number): string {
  const lines = source.slice(0, position).split(/\r\n|\r|\n/);
  return `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
}

/** Applies the limits that hold on every engine. A byte-order mark becomes a space, so that positions stay true. */
export function admitText(source: string): string {
  if (Buffer.byteLength(source) > MAX_SQL_BYTES) throw new SluiceError(ARGUMENT_INVALID, 'The SQL is longer than 1 MiB.');
  const nul = source.indexOf('\0');
  if (nul >= 0) throw refusal(source, nul, 'a NUL character, as in a file that was saved as UTF-16', 'Save the text as UTF-8.');
  return source.startsWith('\uFEFF') ? ` ${source.slice(1)}` : source;
}
