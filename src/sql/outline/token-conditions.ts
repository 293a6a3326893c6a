import { LENGTHS } from './outline';
import { dottedName, holdsQuery, isKeyword, isMark, isName, isParenthesized, splitAt, type Piece } from './token-groups';

/** Symbols and strings as they are written, and a space for anything else. */
const spelled = (pieces: readonly Piece[]) =>
  pieces.map(({ type, value }) => (type === 'symbol' || type === 'string' ? value : ' ')).join('');

/** After a dot, even a reserved word is a name. */
const isSyntax = (pieces: readonly Piece[], at: number, ...words: string[]) =>
  isKeyword(pieces[at], ...words) && !isMark(pieces[at - 1], '.');

/** Whether a condition can start after this place, or end before it. */
const isBorder = (pieces: readonly Piece[], at: number) =>
  !pieces[at] || isSyntax(pieces, at, 'when', 'then', 'else', 'end', 'and', 'or', 'not');

const isEmptyText = (piece: Piece | undefined) => piece?.type === 'string' && /^(''|"")$/.test(piece.value);

/** The operator at `from`, if it is one of these. Each of its characters is a piece. */
const operatorAt = (pieces: readonly Piece[], from: number, operators: readonly string[]) =>
  operators.find((operator) => spelled(pieces.slice(from, from + operator.length)) === operator);

/** The length of `= ''` and the like at `from`, or of `> 0` after a length. Like IS NULL, they say whether there is a value. */
export function emptinessTest(pieces: readonly Piece[], from: number): number {
  const operator = pieces[from - 1]?.type === 'symbol' ? undefined : operatorAt(pieces, from, ['<=>', '<>', '!=', '=', '>']);
  if (!operator) return 0;
  const end = from + operator.length;
  const other = pieces[end];
  if (operator !== '>' && (isEmptyText(other) || isKeyword(other, 'null'))) return operator.length + 1;
  const afterLength = isParenthesized(pieces[from - 1]) && LENGTHS.test(pieces[from - 2]?.value ?? '');
  const withZero = other?.type === 'number' && other.value === '0';
  return afterLength && withZero && isBorder(pieces, from - 3) && isBorder(pieces, end + 1) ? operator.length + 1 : 0;
}

/** Where the operand of `'' = x` starts and ends, if the empty text stands at `from`. */
export function comparedWithEmpty(pieces: readonly Piece[], from: number): [number, number] | undefined {
  const operator = isEmptyText(pieces[from]) && isBorder(pieces, from - 1) && operatorAt(pieces, from + 1, ['<>', '!=', '=']);
  if (!operator) return undefined;
  const start = from + 1 + operator.length;
  const named = isName(pieces[start]) ? dottedName(pieces, start).next : start;
  const end = isParenthesized(pieces[named]) ? named + 1 : named;
  return end > start && isBorder(pieces, end) && !isKeyword(pieces[end], 'not') ? [start, end] : undefined;
}

/** Each level of nesting reads the text again. */
const DEEPEST_CASE = 8;

/** The parts of an expression that is one CASE. Nothing where a column called `end` leaves that in doubt. */
export function caseIn(pieces: readonly Piece[]): { conditions: Piece[][]; values: Piece[][] } | undefined {
  if (!isKeyword(pieces[0], 'case') || !isSyntax(pieces, pieces.length - 1, 'end')) return undefined;
  const inside = pieces.slice(1, -1);
  let depth = 0;
  const depths = inside.map((_, at) => (depth += Number(isSyntax(inside, at, 'case')) - Number(isSyntax(inside, at, 'end'))));
  if (depth !== 0 || depths.some((each) => each < 0 || each > DEEPEST_CASE)) return undefined;
  const starts = (_: Piece, at: number) => depths[at] === 0 && isSyntax(inside, at, 'when', 'then', 'else');
  const words = inside.filter(starts);
  const runs = splitAt(inside, starts);
  const isValue = (index: number) => isKeyword(words[index - 1], 'then', 'else');
  return { conditions: runs.filter((_, index) => !isValue(index)), values: runs.filter((_, index) => isValue(index)) };
}

/** Whether it is true or false. A comparison binds less tightly than any operator that gives something else. */
export function isTest(pieces: readonly Piece[]): boolean {
  if (holdsQuery(pieces) || pieces.some((piece) => isKeyword(piece, 'case', 'interval'))) return false;
  if (pieces.length === 1 && isParenthesized(pieces[0])) return isTest(pieces[0]!.inside);
  const symbols = spelled(pieces.filter(({ type }) => type !== 'string')).replace(/<<|->>?|>>|:=/g, ' ');
  return /[<>=]/.test(symbols) || pieces.some((_, at) => isSyntax(pieces, at, 'like', 'regexp', 'rlike', 'in', 'between'));
}
