import { isSymbol, isWord, type Token } from '../mysql/tokens';

/** A token, or whatever stands between a pair of brackets. */
export interface Piece {
  readonly type: Token['type'] | 'group';
  /** A group's is its opening bracket. */
  readonly value: string;
  /** A name in its own letter case. */
  readonly written: string;
  readonly start: number;
  end: number;
  readonly inside: Piece[];
}

const NOTHING: Piece[] = [];

/** Nests tokens by their brackets, and drops hints. */
export function groupTokens(text: string, tokens: readonly Token[]): Piece[] {
  const top: Piece[] = [];
  const open: Piece[] = [];
  withDigitNames(text, tokens).forEach(({ type, value, start, end }, index, tokens) => {
    const pieces = open.at(-1)?.inside ?? top;
    if (type === 'symbol' && '([{'.includes(value)) {
      pieces.push({ type: 'group', value, written: value, start, end, inside: [] });
      open.push(pieces.at(-1)!);
    } else if (type === 'symbol' && ')]}'.includes(value) && open.length > 0) {
      open.pop()!.end = end;
    } else if (type !== 'hint') {
      // Even a reserved word is a name when a dot and another name follow it at once.
      const [dot, next] = [tokens[index + 1], tokens[index + 2]];
      const qualifies = type === 'word' && isSymbol(dot, '.') && dot!.start === end && next?.start === dot!.end;
      const written = type === 'word' ? text.slice(start, end) : value;
      pieces.push({ type: qualifies ? 'name' : type, value, written, start, end, inside: NOTHING });
    }
  });
  return top;
}

/** After a name and a dot, the server reads `2fa_secret` as a name, where the lexer sees a fraction. */
function withDigitNames(text: string, tokens: readonly Token[]): Token[] {
  const result: Token[] = [];
  for (const token of tokens) {
    const last = result.at(-1);
    if (last && token.end <= last.end) continue;
    const named =
      token.type === 'number' && text[token.start] === '.' && last?.end === token.start && /^(word|name)$/.test(last.type);
    if (!named || isWord(last, 'select', 'then', 'else', 'when', 'and', 'or')) result.push(token);
    else {
      const start = token.start + 1;
      const [value] = /^[\w$\u0080-\uffff]+/.exec(text.slice(start, start + 256))!;
      result.push(
        { type: 'symbol', value: '.', start: token.start, end: start },
        { type: 'name', value, start, end: start + value.length },
      );
    }
  }
  return result;
}

export const isKeyword = (piece: Piece | undefined, ...words: string[]) => piece?.type === 'word' && words.includes(piece.value);
export const isMark = (piece: Piece | undefined, symbol: string) => piece?.type === 'symbol' && piece.value === symbol;
export const isName = (piece: Piece | undefined): piece is Piece => piece?.type === 'word' || piece?.type === 'name';
export const isParenthesized = (piece: Piece | undefined) => piece?.type === 'group' && piece.value === '(';

/** The runs between the pieces that `separates` picks. */
export function splitAt(pieces: readonly Piece[], separates: (piece: Piece, index: number) => boolean): Piece[][] {
  const runs: Piece[][] = [[]];
  pieces.forEach((piece, index) => (separates(piece, index) ? runs.push([]) : runs.at(-1)!.push(piece)));
  return runs;
}

export const commaSeparated = (pieces: readonly Piece[]) =>
  pieces.length === 0 ? [] : splitAt(pieces, (piece) => isMark(piece, ','));

/** Reads `a.b.c` or `a.b.*` at `from`. */
export function dottedName(pieces: readonly Piece[], from: number): { parts: string[]; star: boolean; next: number } {
  const parts = [pieces[from]!.written];
  let next = from + 1;
  for (; isMark(pieces[next], '.') && isName(pieces[next + 1]); next += 2) parts.push(pieces[next + 1]!.written);
  const star = isMark(pieces[next], '.') && isMark(pieces[next + 1], '*');
  return { parts, star, next: star ? next + 2 : next };
}

export function holdsQuery(pieces: readonly Piece[]): boolean {
  const [first, second] = pieces;
  if (!isParenthesized(first)) return isKeyword(first, 'select', 'with', 'table', 'values');
  return (
    (!second || isKeyword(second, 'union', 'except', 'intersect', 'minus', 'order', 'limit', 'offset', 'fetch')) &&
    holdsQuery(first!.inside)
  );
}

/** The text of a name, or of a string that serves as one. */
export const textOf = (piece: Piece) => (piece.type === 'string' ? piece.value.slice(1, -1) : piece.written);
