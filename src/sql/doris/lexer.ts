import type { Token } from '../mysql/tokens';
import { NAMED_PLACEHOLDER } from '../parameters';
import { endOfQuoted } from '../quoted';

/** The points on which Doris's versions, its modes and its relatives disagree about where a token ends. */
export interface Reading {
  readonly backslashEscapes: boolean;
  /** `R'…'`, in which a backslash escapes nothing. */
  readonly rawStrings: boolean;
  /** MySQL's: `#` starts one, `--` needs a space, only a line feed ends either, and the inside of `/*!` runs. */
  readonly mysqlComments: boolean;
}

export const USUAL_READING: Reading = { backslashEscapes: true, rawStrings: false, mysqlComments: false };

export interface Lexed {
  readonly tokens: Token[];
  readonly comments: { start: number; end: number }[];
  /** Where a quote or a comment opens and never closes. Nothing after it was read. */
  readonly unclosed?: number;
}

// A fraction or an exponent ends a number for the older parser, so `1.0INTO` holds a keyword.
const ATOM = new RegExp(
  String.raw`((?:\d+\.\d*|(?<![\w$\x60])\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+|\d+(?![\w$\u0080-\uffff]))|([\w$\u0080-\uffff]+)|` +
    `${NAMED_PLACEHOLDER.source}|:=|[^]`,
  'iy',
);
const [TO_LINE_BREAK, TO_LINE_FEED] = [/[^\r\n]*/y, /[^\n]*/y];

/** Splits text as Doris does, or as `reading` says. It judges nothing, so that every reading can be taken to its end. */
export function lex(text: string, reading = USUAL_READING, namedPlaceholders = false): Lexed {
  const lexed: Lexed = { tokens: [], comments: [] };
  const { tokens, comments } = lexed;
  for (let start = 0, end; start < text.length; start = end) {
    const char = text[start]!;
    end = start + 1;
    if (char === ' ' || (char >= '\t' && char <= '\r')) continue;
    if (startsLineComment(text, start, reading)) {
      end = start + matchAt(reading.mysqlComments ? TO_LINE_FEED : TO_LINE_BREAK, text, start)[0].length;
      comments.push({ start, end });
    } else if (text.startsWith('/*', start)) {
      if (reading.mysqlComments && /^M?!/.test(text.slice(start + 2, start + 4))) continue;
      end = text.indexOf('*/', start + 2) + 2;
      if (end < 2) return { ...lexed, unclosed: start };
      const value = text.slice(start, end);
      if (/^\/\* *\+/.test(value)) tokens.push({ type: 'hint', value, start, end });
      else comments.push({ start, end });
    } else if (char === "'" || char === '"' || char === '`') {
      const raw = reading.rawStrings && hasRawPrefix(tokens.at(-1), start);
      end = endOfQuoted(text, start, char, char !== '`' && reading.backslashEscapes && !raw);
      if (end < 0) return { ...lexed, unclosed: start };
      const value = char === '`' ? text.slice(start + 1, end - 1).replaceAll('``', '`') : text.slice(start, end);
      tokens.push({ type: char === '`' ? 'name' : 'string', value, start, end });
    } else {
      end = tokens[tokens.push(atomAt(text, start, tokens.at(-1), namedPlaceholders)) - 1]!.end;
    }
  }
  return lexed;
}

export function hasRawPrefix(before: Token | undefined, quoteAt: number): boolean {
  return before?.end === quoteAt && before.value.toLowerCase() === 'r';
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray {
  pattern.lastIndex = at;
  return pattern.exec(text)!;
}

function startsLineComment(text: string, at: number, { mysqlComments }: Reading): boolean {
  if (!text.startsWith('--', at)) return mysqlComments && text[at] === '#';
  return !mysqlComments || !(text.charCodeAt(at + 2) > 0x20) || text[at + 2] === '\x7f';
}

function atomAt(text: string, start: number, before: Token | undefined, namedPlaceholders: boolean): Token {
  const [whole, number, word, key] = matchAt(ATOM, text, start);
  const token = (type: Token['type'], value: string, length = whole.length) => ({ type, value, start, end: start + length });
  if (number) return token('number', number);
  if (key) return namedPlaceholders ? token('placeholder', key) : token('symbol', '%', 1);
  if (!word) return token(whole === '?' ? 'placeholder' : 'symbol', whole);
  if (before?.type === 'symbol' && before.end === start && '.@'.includes(before.value)) return token('name', word);
  // Doris upper-cases each character before it looks for keywords, which turns a dotless i and a long s into ASCII.
  return token('word', word.replaceAll('\u0131', 'i').replaceAll('\u017f', 's').toLowerCase());
}
