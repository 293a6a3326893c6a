import { words } from '../words';
import { nameOf, type Expression, type Source } from './outline';
import { roleOfLast } from './token-aliases';
import { expressionOf } from './token-expressions';
import { dottedName, holdsQuery, isKeyword, isMark, isName, isParenthesized, splitAt, type Piece } from './token-groups';
import { outlinePieces } from './token-queries';

const JOIN_WORDS = words('natural left right inner outer cross');
/** These can be aliases too, so they count only on the way to a JOIN. */
const SOFT_JOIN_WORDS = words('full semi anti asof');
const NOT_ALIASES = words(`
  on using use force ignore for partition partitions tablet tablesample index temporary qualify lateral offset fetch natural left
  right inner outer cross
`);

/** The FROM clause of a query of the MySQL family or of Doris. */
export class From {
  readonly sources: Source[] = [];
  readonly links: [string, string][] = [];
  mergesColumns = false;

  constructor(readonly conditions: Expression[]) {}

  add(pieces: readonly Piece[]): void {
    const startsView = (index: number) => isKeyword(pieces[index], 'lateral') && isKeyword(pieces[index + 1], 'view');
    const joins = (index: number) => isKeyword(pieces[index], 'join', 'straight_join') && !isKeyword(pieces[index - 1], 'for');
    for (const run of splitAt(pieces, (piece, index) => isMark(piece, ',') || joins(index) || startsView(index))) {
      this.mergesColumns ||= run.some((piece) => isKeyword(piece, 'natural', 'using', 'semi', 'anti'));
      const isJoinWord = (piece?: Piece) =>
        piece?.type === 'word' && (JOIN_WORDS.has(piece.value) || SOFT_JOIN_WORDS.has(piece.value));
      while (run.length > 1 && isJoinWord(run.at(-1))) run.pop();
      // Doris puts a join's distribution in square brackets.
      this.addOne(run[0]?.value === '[' && run[0].type === 'group' ? run.slice(1) : run);
    }
  }

  link(condition: readonly Piece[]): void {
    if (condition.some((piece) => isKeyword(piece, 'or', 'xor', 'between', 'case') || isMark(piece, '|'))) return;
    for (const part of splitAt(condition, (piece) => isKeyword(piece, 'and'))) {
      if (part.length === 1 && isParenthesized(part[0])) this.link(part[0]!.inside);
      const [left, right] = splitAt(part, (piece) => isMark(piece, '=')).map((side) => {
        const name = isName(side[0]) ? dottedName(side, 0) : undefined;
        return name?.next === side.length ? name.parts.at(-2) : undefined;
      });
      if (left && right) this.links.push([left, right]);
    }
  }

  private addOne(run: readonly Piece[]): void {
    const lateral = isKeyword(run[0], 'lateral') && isParenthesized(run[1]);
    const view = isKeyword(run[0], 'view') && isName(run[1]) && isParenthesized(run[2]);
    const pieces = run.slice(
      Number(lateral || view || isMark(run[0], '.') || (isKeyword(run[0], 'oj') && run.length > 1 && !isKeyword(run[1], 'as'))),
    );
    const [first] = pieces;
    if (!first || (isKeyword(first, 'dual') && pieces.length === 1)) return;
    const { parts, next } = dottedName(pieces, 0);
    const called = isName(first) && isParenthesized(pieces[next]);
    const end = pieces.findIndex((piece, index) => index > 0 && isKeyword(piece, 'on', 'using', 'qualify'));
    const after = pieces.slice(called ? next + 1 : next, end < 0 ? undefined : end);
    const named = view ? { alias: after[0]?.written, columns: [] } : aliasIn(after);
    const before = this.sources.at(-1);

    const call = called ? expressionOf(pieces.slice(0, next + 1)) : undefined;
    if (call) this.sources.push('query' in call ? { ...named, query: call.query, lateral: true } : { ...named, call });
    else if (first.type !== 'group') this.sources.push({ ...named, table: parts });
    else if (holdsQuery(first.inside)) this.sources.push({ ...named, query: outlinePieces(first.inside), lateral });
    else this.add(first.inside);

    this.conditions.push(expressionOf(after.filter((piece) => holdsQuery(piece.inside))));
    if (end < 0) return;
    const condition = pieces.slice(end + 1);
    this.conditions.push(expressionOf(condition));
    const [left, right] = [before, this.sources.at(-1)].map((source) => source && nameOf(source));
    if (!isKeyword(pieces[end], 'using')) this.link(condition);
    else if (left && right) this.links.push([left, right]);
  }
}

const ENDS_PERIOD = /^(all|current_\w+|localtime\w*|utc_\w+)$/;

/** Where the alias stands after FOR SYSTEM_TIME, or after Doris's FOR VERSION and FOR TIME. */
function aliasAfterPeriod(pieces: readonly Piece[]): number {
  const hint = pieces.findIndex((piece) => isKeyword(piece, 'use', 'force', 'ignore'));
  const period = hint < 0 ? pieces : pieces.slice(0, hint);
  const last = period.at(-1)!;
  return roleOfLast(period) === 'value' || (last.type === 'word' && ENDS_PERIOD.test(last.value)) ? -1 : period.length - 1;
}

function aliasIn(pieces: readonly Piece[]): Pick<Source, 'alias' | 'columns'> {
  const as = pieces.findIndex((piece, index) => isKeyword(piece, 'as') && !isKeyword(pieces[index + 1], 'of'));
  const start = isKeyword(pieces[0], 'partition') ? 2 : 0;
  const at = as >= 0 ? as + 1 : isKeyword(pieces[start], 'for') ? aliasAfterPeriod(pieces) : start;
  const alias = pieces[at];
  if (!isName(alias) || (as < 0 && alias.type === 'word' && NOT_ALIASES.has(alias.value))) return { columns: [] };
  const list = isParenthesized(pieces[at + 1]) ? pieces[at + 1]!.inside : [];
  return { alias: alias.written, columns: list.filter(isName).map((piece) => piece.written) };
}
