import type { Plan } from '../../plan/model';
import { flatten } from '../../plan/tree';
import { groupTokens, holdsQuery, isKeyword, isMark, isParenthesized, type Piece } from '../../sql/outline/token-groups';
import type { CheckedStatement } from '../../sql/statement';

export const AGGREGATE = /^(count|sum|avg|min|max|std\w*|var_\w+|variance|bit_(and|or|xor)|group_concat|json_\w+agg)$/;

/**
 * MariaDB's plan gives a derived table such as `(SELECT avg(n) FROM t)` as many rows as it reads, and does not show its aggregate.
 * Where the text has enough of those to account for every derived table that shows no work of its own, each is given its one row.
 */
export function markSingleRows({ engine, nodes }: Plan, { syntax }: CheckedStatement): void {
  if (engine !== 'mariadb' || !syntax || 'tree' in syntax) return;
  const bare = nodes.filter(
    ({ relation, children }) =>
      relation?.name.startsWith('<derived') &&
      !flatten(children).some(({ operator }) => /^(Sort|Temporary|Union|Recursive|Intersect|Except|Window)/.test(operator)),
  );
  if (bare.length > singleRowTables(groupTokens(syntax.text, syntax.tokens))) return;
  for (const table of bare) {
    table.estimatedRows = 1;
    for (const select of table.children) if (!select.link) Object.assign(select, { role: 'aggregate', estimatedRows: 1 });
  }
}

function singleRowTables(pieces: readonly Piece[]): number {
  let [found, inFrom] = [0, false];
  pieces.forEach((piece, index) => {
    const { inside } = piece;
    if (isKeyword(piece, 'from', 'select')) inFrom = isKeyword(piece, 'from');
    const isTable = isKeyword(pieces[index - 1], 'as', 'from', 'join') || (inFrom && isMark(pieces[index - 1], ','));
    if (isTable && holdsQuery(inside) && !inside.some((part) => isKeyword(part, 'group', 'union')) && aggregates(inside)) found++;
    found += singleRowTables(inside);
  });
  return found;
}

const aggregates = (pieces: readonly Piece[]): boolean =>
  pieces.some(
    ({ type, value, inside }, index) =>
      (type === 'word' && AGGREGATE.test(value) && isParenthesized(pieces[index + 1]) && !isKeyword(pieces[index + 2], 'over')) ||
      (!holdsQuery(inside) && aggregates(inside)),
  );
