import type { MysqlDialect } from './mysql/dialect';
import { tokenize } from './mysql/lexer';
import type { PostgresDialect } from './postgres/dialect';
import type { CheckedStatement, Dialect } from './statement';

/** A token of a checked statement's text, in the same terms for every dialect. */
export interface Lexeme {
  /** In lower case. Empty for a string, a quoted name and a name after a dot, none of which can be a keyword. */
  readonly word: string;
  /** Present if it can be a name: the name as the server takes it. */
  readonly name?: string;
  /** The index of the value that it stands for. */
  readonly placeholder?: number;
  readonly start: number;
  readonly end: number;
}

/** Without comments and hints. */
export function lexemesOf({ text }: CheckedStatement, dialect: Dialect): Lexeme[] {
  return 'parser' in dialect ? postgresLexemes(text, dialect as PostgresDialect) : mysqlLexemes(text, dialect as MysqlDialect);
}

function postgresLexemes(text: string, { parser }: PostgresDialect): Lexeme[] {
  const bytes = Buffer.from(text);
  let [byte, character] = [0, 0];
  const offsetOf = (next: number) => (character += bytes.toString('utf8', byte, (byte = next)).length);
  const tokens = parser.scan(text).filter((token) => !/^(--|\/\*)/.test(token.text));
  return tokens.map((token, index) => {
    const place = { start: offsetOf(token.start), end: offsetOf(token.end) };
    const written = text.slice(place.start, place.end);
    if (/^\$\d+$/.test(written)) return { ...place, word: '', placeholder: Number(written.slice(1)) - 1 };
    if (/^(u&)?"/i.test(written)) return { ...place, word: '', name: written.replace(/^(u&)?"|"$/gi, '').replaceAll('""', '"') };
    if (/^(\w{0,2}&?'|\$)/.test(written)) return { ...place, word: '' };
    const word = written.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
    return {
      ...place,
      word: tokens[index - 1]?.text === '.' ? '' : word,
      name: /^[a-z_\P{ASCII}]/u.test(word) ? word : undefined,
    };
  });
}

function mysqlLexemes(text: string, { rules }: MysqlDialect): Lexeme[] {
  let placeholders = 0;
  return tokenize(text, rules).flatMap(({ type, value, start, end }): Lexeme | [] => {
    if (type === 'hint') return [];
    if (type === 'placeholder') return { start, end, word: '', placeholder: placeholders++ };
    const qualifies = type === 'word' && text[end] === '.';
    const name = type === 'word' ? text.slice(start, end) : type === 'name' ? value : undefined;
    return { start, end, name, word: type === 'name' || type === 'string' || qualifies ? '' : value };
  });
}
