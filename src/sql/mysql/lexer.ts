import { NAMED_PLACEHOLDER } from '../parameters';
import { endOfQuoted } from '../quoted';
import { refusal, syntaxError } from '../refusal';
import type { Token } from './tokens';

/** The parts of `sql_mode` that move the ends of tokens. */
export interface LexingRules {
  readonly backslashEscapes: boolean;
  readonly doubleQuotedNames: boolean;
  readonly bracketedNames: boolean;
}

const WORD = /[\w$\u0080-\uffff]+/y;
// A fraction or an exponent ends a number, so `1.0INTO` and `1e0INTO` hold a keyword. `1INTO` is one name.
const NUMBER = /(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+|\d+(?![\w$\u0080-\uffff])/iy;
const PLACEHOLDER = new RegExp(NAMED_PLACEHOLDER, 'y');

/** Splits text where MySQL and MariaDB do. Comments are dropped, except hints; those that the server would run are refused. */
export function tokenize(text: string, rules: LexingRules, namedPlaceholders = false): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  const take = (type: Token['type'], end: number, value = text.slice(at, end)) => {
    tokens.push({ type, value, start: at, end });
    at = end;
  };
  const match = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.exec(text);
  };

  while (at < text.length) {
    const char = text[at]!;
    const next = text[at + 1] ?? '';
    let found;
    if (char === ' ' || (char >= '\t' && char <= '\r')) {
      at++;
    } else if (char === '#' || (char === '-' && next === '-' && startsDashComment(text.charCodeAt(at + 2)))) {
      // Only a line feed ends the comment; a lone carriage return does not.
      at = text.indexOf('\n', at) + 1 || text.length;
    } else if (char === '/' && next === '*') {
      const end = endOfComment(text, at);
      if (text[at + 2] === '+') take('hint', end);
      else at = end;
    } else if (char === "'" || (char === '"' && !rules.doubleQuotedNames)) {
      take('string', endOfClosed(text, at, char, rules.backslashEscapes));
    } else if (char === '`' || char === '"' || (char === '[' && rules.bracketedNames)) {
      const closer = char === '[' ? ']' : char;
      const end = endOfClosed(text, at, closer, false);
      take('name', end, text.slice(at + 1, end - 1).replaceAll(closer + closer, closer));
    } else if (char <= '9' && char >= '.' && (found = match(NUMBER))) {
      take('number', at + found[0].length);
    } else if ((found = match(WORD))) {
      const before = tokens.at(-1);
      const qualified = before?.type === 'symbol' && before.end === at && (before.value === '.' || before.value === '@');
      take(qualified ? 'name' : 'word', at + found[0].length, qualified ? found[0] : found[0].toLowerCase());
    } else if (char === '%' && namedPlaceholders && (found = match(PLACEHOLDER))) {
      take('placeholder', at + found[0].length, found[1]);
    } else if (char === '\\' && next === 'N') {
      take('word', at + 2, 'null');
    } else {
      take(char === '?' ? 'placeholder' : 'symbol', at + (char === ':' && next === '=' ? 2 : 1));
    }
  }
  return tokens;
}

/** Two dashes need a space, a control character or the end after them: `1--1` is arithmetic. */
function startsDashComment(code: number): boolean {
  return Number.isNaN(code) || code <= 0x20 || code === 0x7f;
}

function endOfComment(text: string, start: number): number {
  if (/^(!|M!)/i.test(text.slice(start + 2, start + 4))) {
    throw refusal(text, start, 'the server runs the inside of a /*! comment', 'Write its content as plain SQL.');
  }
  const close = text.indexOf('*/', start + 2);
  if (close < 0) throw syntaxError(text, start, 'The comment is not closed');
  return close + 2;
}

function endOfClosed(text: string, start: number, closer: string, backslashEscapes: boolean): number {
  const end = endOfQuoted(text, start, closer, backslashEscapes);
  if (end >= 0) return end;
  throw syntaxError(text, start, `The quote ${text[start]} is not closed`);
}
