import { lexemesOf } from './lexemes';
import { seal } from './seal';
import type { CheckedStatement, Dialect } from './statement';

const STARTS_QUERY = /^(select|with|values|table)$/;

/** The query that a statement runs: itself, or the one behind EXPLAIN ANALYZE. Nothing where it runs none. */
export function queryRunBy(statement: CheckedStatement, dialect: Dialect): CheckedStatement | undefined {
  if (statement.kind === 'query') return statement;
  if (statement.kind !== 'explain' || !/analy[sz]e|u&/i.test(statement.text)) return undefined;
  const words = lexemesOf(statement, dialect);
  let first = words.findIndex(({ word }) => STARTS_QUERY.test(word));
  while (words[first - 1]?.word === '(') first--;
  if (first < 0 || !words.slice(0, first).some(({ name = '' }) => /^analy[sz]e$|\\/i.test(name))) return undefined;
  const start = words[first]!.start;
  return seal({ ...statement, kind: 'query', text: statement.text.slice(start), offset: statement.offset - start });
}
