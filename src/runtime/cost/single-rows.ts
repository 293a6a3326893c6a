import { groupTokens, holdsQuery, isKeyword, isParenthesized, type Piece } from '../../sql/outline/token-groups';
import type { CheckedStatement, Scalar } from '../../sql/statement';

const MOST_SUBQUERIES = 16;

const AGGREGATE = /^(count|sum|avg|min|max|std\w*|var_\w+|variance|bit_(and|or|xor)|group_concat|json_\w+agg)$/;

/**
 * MySQL runs a subquery of one row while it plans, even for EXPLAIN. These are the statement's, each as a query of its own,
 * inner ones first, so that each can be weighed before anything that would run it is planned.
 */
export function singleRowQueries({ syntax, values }: CheckedStatement): { sql: string; parameters: Scalar[] }[] {
  if (!syntax || 'tree' in syntax) return [];
  const { text, tokens } = syntax;
  const top = groupTokens(text, tokens);
  const placeholders = tokens.filter(({ type }) => type === 'placeholder');
  const between = (start: number, end: number) => {
    const own = placeholders.filter((token) => token.start >= start && token.end <= end);
    const pieces = [start, ...own.map((token) => token.end)].map((from, index) => text.slice(from, own[index]?.start ?? end));
    return { sql: pieces.join(' ? '), parameters: own.map((token) => values[placeholders.indexOf(token)]!) };
  };
  const from = top.findIndex((piece) => holdsQuery([piece]));
  const body = top.findIndex((piece, index) => index > from && holdsQuery([piece]) && !isKeyword(top[index - 1], 'as'));
  const ctes = isKeyword(top[from], 'with') && body > from ? between(top[from]!.start, top[body]!.start) : between(0, 0);
  const within = (pieces: readonly Piece[]): Piece[] =>
    pieces.flatMap((piece) => [...within(piece.inside), ...(givesOneRow(piece.inside) ? [piece] : [])]);
  return within(top)
    .slice(0, MOST_SUBQUERIES)
    .map(({ start, end }) => {
      const own = between(start, end);
      return { sql: `${ctes.sql} ${own.sql}`, parameters: [...ctes.parameters, ...own.parameters] };
    });
}

const givesOneRow = (query: readonly Piece[]) =>
  holdsQuery(query) && (aggregatesAll(query) || (isKeyword(query.at(-2), 'limit') && query.at(-1)!.value === '1'));

export const aggregatesAll = (query: readonly Piece[]) =>
  !query.some((part) => isKeyword(part, 'group', 'union')) && aggregates(query);

export const aggregates = (pieces: readonly Piece[]): boolean =>
  pieces.some(
    ({ type, value, inside }, index) =>
      (type === 'word' && AGGREGATE.test(value) && isParenthesized(pieces[index + 1]) && !isKeyword(pieces[index + 2], 'over')) ||
      (!holdsQuery(inside) && aggregates(inside)),
  );
