import type { MysqlDialect } from './mysql/dialect';
import { tokenize } from './mysql/lexer';
import type { PostgresDialect } from './postgres/dialect';
import { offsetOfByte } from './postgres/parser';
import { seal } from './seal';
import type { CheckedStatement, Dialect } from './statement';

const STARTS_QUERY = /^(select|with|values|table)$/;

/** A statement's tokens in lower case, without comments. Quoted names and strings are blank. */
export function wordsOf({ text }: CheckedStatement, dialect: Dialect): { word: string; start(): number }[] {
  if ('parser' in dialect) {
    const tokens = (dialect as PostgresDialect).parser.scan(text).filter((token) => !/^(--|\/\*)/.test(token.text));
    return tokens.map((token) => ({ word: token.text.toLowerCase(), start: () => offsetOfByte(text, token.start) }));
  }
  const tokens = tokenize(text, (dialect as MysqlDialect).rules);
  return tokens.map(({ type, value, start }) => ({
    word: type === 'name' || type === 'string' ? '' : value,
    start: () => start,
  }));
}

/** The query that a statement runs: itself, or the one behind EXPLAIN ANALYZE. Nothing where it runs none. */
export function queryRunBy(statement: CheckedStatement, dialect: Dialect): CheckedStatement | undefined {
  if (statement.kind === 'query') return statement;
  if (statement.kind === 'show' || !/analy[sz]e|u&/i.test(statement.text)) return undefined;
  const words = wordsOf(statement, dialect);
  let first = words.findIndex(({ word }) => STARTS_QUERY.test(word));
  while (words[first - 1]?.word === '(') first--;
  if (first < 0 || !words.slice(0, first).some(({ word }) => /^("?analy[sz]e"?$|u&)/.test(word))) return undefined;
  const start = words[first]!.start();
  return seal({ ...statement, kind: 'query', text: statement.text.slice(start), offset: statement.offset - start });
}
