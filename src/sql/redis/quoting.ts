import { refusal, syntaxError } from '../refusal';

/** A command's arguments are byte strings: each character stands for one byte, as in latin1. */
export type Bytes = string;

export const bytesOf = (text: string): Bytes => Buffer.from(text).toString('latin1');

export const textOf = (bytes: Bytes): string => Buffer.from(bytes, 'latin1').toString();

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', b: '\b', a: '\x07' };
const isSpace = (char: string | undefined) => char === undefined || char === ' ' || (char >= '\t' && char <= '\r');

/** Splits one line into arguments as `redis-cli` does. */
export function splitCommand(text: string): { value: Bytes; start: number }[] {
  const args: { value: Bytes; start: number }[] = [];
  let lineEnded = false;
  for (let at = 0; at < text.length;) {
    if (isSpace(text[at])) {
      lineEnded ||= args.length > 0 && (text[at] === '\n' || text[at] === '\r');
      at++;
      continue;
    }
    if (lineEnded) throw refusal(text, at, 'a second command', 'Send one command a call.');
    const start = at;
    while (!isSpace(text[at]) && text[at] !== '"' && text[at] !== "'") at++;
    let value = bytesOf(text.slice(start, at));
    if (!isSpace(text[at])) {
      const end = closingQuote(text, at);
      value += unescaped(bytesOf(text.slice(at + 1, end)), text[at]!);
      at = end + 1;
      if (!isSpace(text[at])) throw syntaxError(text, at, 'A space must follow a closing quote');
    }
    args.push({ value, start });
  }
  return args;
}

function closingQuote(text: string, open: number): number {
  for (let at = open + 1; at < text.length; at++) {
    if (text[at] === text[open]) return at;
    if (text[at] === '\\' && (text[open] === '"' || text[at + 1] === "'")) at++;
  }
  throw syntaxError(text, open, `The quote ${text[open]} is not closed`);
}

function unescaped(inside: Bytes, quote: string): Bytes {
  if (quote === "'") return inside.replaceAll("\\'", "'");
  return inside.replace(/\\(?:x([0-9a-fA-F]{2})|([^]))/g, (_, hex: string | undefined, char: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : (ESCAPES[char] ?? char),
  );
}

/** An argument as a command has to spell it. */
export function quoteArgument(bytes: Bytes): string {
  const text = textOf(bytes);
  if (bytesOf(text) === bytes && /^[^\s"'\\\p{C}]+$/u.test(text)) return text;
  return `"${bytes.replace(/[^ !#-[\]-~]/g, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`)}"`;
}
