import type { Plan, PlanNode } from '../../plan/model';
import { flatten } from '../../plan/tree';
import { groupTokens, isKeyword, isMark, isParenthesized, type Piece } from '../../sql/outline/token-groups';
import type { CheckedStatement } from '../../sql/statement';
import { aggregates, aggregatesAll } from './single-rows';

const SET_OPERATORS = ['union', 'except', 'intersect', 'minus'];

interface Select {
  /** From its SELECT to the next set operator or the end of its brackets. */
  readonly pieces: readonly Piece[];
  /** With its offset. */
  readonly limit: number | undefined;
  readonly exists: boolean;
}

/**
 * MariaDB's plan shows no LIMIT, no EXISTS and no aggregate that needs no sort, so they are read from the text and put on the
 * plan's selects. Gives how many rows of the whole plan are wanted.
 */
export function markSelects(plan: Plan, { syntax, values }: CheckedStatement, wanted: number): number {
  if (!syntax || 'tree' in syntax) return wanted;
  const placeholders = syntax.tokens.filter(({ type }) => type === 'placeholder');
  const numberOf = (piece: Piece | undefined) =>
    Number(piece?.type === 'placeholder' ? values[placeholders.findIndex(({ start }) => start === piece.start)] : piece?.value);

  function limitIn(pieces: readonly Piece[], most = Infinity): number | undefined {
    const after = (...words: string[]) => pieces.findLastIndex((piece) => isKeyword(piece, ...words)) + 1 || NaN;
    const [limit, offset] = [after('limit'), after('offset')];
    const [skipped, count] = isMark(pieces[limit + 1], ',')
      ? [pieces[limit], pieces[limit + 2]]
      : [pieces[offset], pieces[limit] ?? pieces[after('fetch') + 1]];
    return numberOf(count) >= 0 ? Math.min(numberOf(count), most) + (numberOf(skipped) || 0) : undefined;
  }

  const selects: Select[] = [];
  function collect(pieces: readonly Piece[], exists: boolean): void {
    const alone = !pieces.some((piece) => isKeyword(piece, ...SET_OPERATORS));
    pieces.forEach((piece, index) => {
      if (isKeyword(piece, 'select')) {
        let end = index;
        while (end < pieces.length && !isKeyword(pieces[end], ...SET_OPERATORS)) end++;
        selects.push({ pieces: pieces.slice(index, end), limit: alone ? limitIn(pieces) : undefined, exists });
      } else if (isParenthesized(piece)) collect(piece.inside, isKeyword(pieces[index - 1], 'exists'));
    });
  }
  const top = groupTokens(syntax.text, syntax.tokens);
  collect(top, false);
  // Selects are numbered as they are written, except that the main one is first even after a WITH.
  const first = top.find((piece) => isKeyword(piece, 'select'));
  const main = selects.findIndex(({ pieces }) => pieces[0] === first);
  if (main > 0 && top.some((piece, index) => isKeyword(piece, 'with') && index < top.indexOf(first!)))
    selects.unshift(...selects.splice(main, 1));

  const planned = plan.nodes.filter((node) => idOf(node) > 0);
  const shapes = new Map(planned.filter((node) => node.parent?.relation).map((node) => [node, shapeOf(node)]));
  // Each further use of a CTE is planned as a copy, with a number past those in the text.
  const originals = new Map([...shapes].flatMap(([node, shape]) => (idOf(node) <= selects.length ? [[shape, node]] : [])));
  for (const node of planned) {
    const id = idOf(node);
    const select = selects[id - 1] ?? selects[idOf(originals.get(shapes.get(node)!)) - 1];
    if (!select) continue;
    const { pieces, exists, limit: written } = select;
    // MariaDB has no guess at how often a filter passes, so only an index can be trusted to find the first row soon.
    const searches = flatten([node]).some(({ filter, operator }) => filter && /^(Table|Index) scan$/.test(operator));
    const stored = !node.link || plan.text.includes(`<materialize> (subquery#${id})`);
    const limit = written ?? (exists && !stored && !searches ? 1 : undefined);
    if (aggregatesAll(pieces)) {
      Object.assign(node, { role: 'aggregate', estimatedRows: 1 });
      if (node.parent?.relation && !node.link) node.parent.estimatedRows = 1;
    } else if (aggregates(pieces) || pieces.some((piece) => isKeyword(piece, 'group', 'sql_calc_found_rows'))) {
      node.role = 'aggregate';
    } else if (limit !== undefined && node.parent) {
      node.role = 'limit';
      node.details.set('Limit', String(limit));
    }
  }
  return limitIn(top, wanted) ?? wanted;
}

const idOf = (node: PlanNode | undefined) => Number(/^Select #(\d+)$/.exec(node?.operator ?? '')?.[1]);

const shapeOf = (select: PlanNode) =>
  flatten(select.children)
    .map(({ operator, relation, index, filter }) => [operator, relation?.name, index, filter].join())
    .join('\n')
    .replace(/(#|<derived)\d+/g, '');
