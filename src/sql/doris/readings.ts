import { isSymbol, isWord, type Token } from '../mysql/tokens';
import { refusal, syntaxError } from '../refusal';
import { hasRawPrefix, lex, USUAL_READING, type Lexed, type Reading } from './lexer';

const OTHER_READINGS: readonly Reading[] = [
  { ...USUAL_READING, backslashEscapes: false },
  { ...USUAL_READING, rawStrings: true },
  { ...USUAL_READING, mysqlComments: true },
  { ...USUAL_READING, mysqlComments: true, backslashEscapes: false },
];

const MAY_BE_READ_DIFFERENTLY = /\\['"]|#|--|\/\*M?!/;
const DOUBLE_THE_QUOTE = "Write a quote inside a string as '' and put a space after --.";

/** Lexes text, and refuses what has no single meaning across Doris's parsers. */
export function lexStrictly(text: string, backslashEscapes: boolean, namedPlaceholders = false): Lexed {
  const lexed = lex(text, USUAL_READING, namedPlaceholders);
  const { tokens, comments, unclosed } = lexed;
  for (const { start, end } of [...comments, ...tokens.filter((token) => token.type === 'hint')]) {
    if (text[start] === '/' && text.slice(start + 2, end).includes('/*')) {
      throw refusal(text, start, "a comment inside a comment, whose end Doris's parsers disagree on", 'Take the inner /* out.');
    }
    if (text[start] === '-' && text.startsWith('\\\n', end - 1)) {
      throw refusal(text, end - 1, 'a backslash that may carry a comment onto the next line', 'Take the backslash out.');
    }
  }
  if (unclosed !== undefined) {
    throw syntaxError(text, unclosed, `The ${text[unclosed] === '/' ? 'comment' : `quote ${text[unclosed]}`} is not closed`);
  }
  tokens.forEach((token, index) => {
    const before = tokens[index - 1];
    if (token.type === 'string' && (!backslashEscapes || hasRawPrefix(before, token.start)) && portable(token) !== token.value) {
      throw refusal(text, token.start, "a backslash before a quote, which Doris's versions read differently", DOUBLE_THE_QUOTE);
    }
    if (isSymbol(token, '#')) throw refusal(text, token.start, '# does not start a comment in Doris', 'Use -- instead.');
    // Some versions drop the letters FROM DUAL wherever they stand, and read what is left of the word.
    if (token.type === 'word' && isWord(before, 'from') && /^dual[^_]/.test(token.value)) {
      throw refusal(text, token.start, 'a name that Doris may split after DUAL', 'Put the name in backticks.');
    }
  });
  return lexed;
}

/** Refuses text that another reading splits in two, and lets `judge` see each other reading that Doris could parse. */
export function checkOtherReadings(text: string, judge: (tokens: Token[]) => void): void {
  if (!MAY_BE_READ_DIFFERENTLY.test(text)) return;
  for (const reading of OTHER_READINGS) {
    const { tokens, unclosed } = lex(text, reading);
    const end = splitsAt(text, tokens, unclosed);
    if (end >= 0) throw refusal(text, end, 'a second statement, under another reading of quotes and comments', DOUBLE_THE_QUOTE);
    if (unclosed === undefined && !reading.mysqlComments) judge(tokens);
  }
}

/** The semicolon that a second statement follows. Doris reads on past a quote that never closes. */
function splitsAt(text: string, tokens: readonly Token[], unclosed: number | undefined): number {
  const isCode = (token: Token) => !isSymbol(token, ';');
  const first = tokens.findIndex(isCode);
  const end = tokens.findIndex((token, index) => index > first && !isCode(token));
  if (end >= 0) return unclosed !== undefined || tokens.slice(end).some(isCode) ? tokens[end]!.start : -1;
  const later = unclosed === undefined ? -1 : text.indexOf(';', unclosed);
  const rest = later < 0 ? undefined : lex(text.slice(later));
  return rest && (rest.unclosed !== undefined || rest.tokens.some(isCode) || /['"`]/.test(text.slice(later))) ? later : -1;
}

/** Where it is not known whose rules hold, `1--1` may be 1 or 2. */
export function checkCommentsAgree(text: string): void {
  const asMysql = new Set(lex(text, { ...USUAL_READING, mysqlComments: true }).comments.map(({ start }) => start));
  const odd = lex(text).comments.find(({ start }) => !asMysql.has(start));
  if (odd) throw refusal(text, odd.start, 'a comment for some servers and SQL for others', 'Put a space after --.');
}

/** A string with each escaped quote doubled instead. It is as long as before, and ends at the same place under every reading. */
function portable({ value }: Token): string {
  return value.replace(/\\[^]/g, (pair) => (pair[1] === value[0] ? pair[1]!.repeat(2) : pair));
}

/** The text with its comments blanked out and its strings made portable, so that what is sent has one reading only. */
export function unambiguous(text: string, { tokens, comments }: Lexed): string {
  const edits = [
    ...comments.map(({ start, end }) => ({ start, text: text.slice(start, end).replace(/[^\n]/g, ' ') })),
    ...tokens.filter((token) => token.type === 'string').map((token) => ({ start: token.start, text: portable(token) })),
  ];
  let result = '';
  let from = 0;
  for (const edit of edits.sort((a, b) => a.start - b.start)) {
    result += text.slice(from, edit.start) + edit.text;
    from = edit.start + edit.text.length;
  }
  return result + text.slice(from);
}
