import { lex } from './lexer';

/** In Doris both kinds of quote make a string. */
export function withoutStrings(statement: string): string {
  const { tokens, unclosed } = lex(statement);
  let [result, from] = ['', 0];
  for (const { start, end } of tokens.filter((token) => token.type === 'string')) {
    result += `${statement.slice(from, start)}'?'`;
    from = end;
  }
  return result + statement.slice(from, unclosed);
}
