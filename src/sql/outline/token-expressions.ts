import { AS_TEXT, atPath, CARRY, choiceOf, EVERYTHING, IGNORE, ignored, jsonTableQuery, MEMBER, RECODE } from './outline';
import { TABLE_DOCUMENT, tallied, TALLIES, VARIABLE, type Expression, type Item, type Query } from './outline';
import { aliasOf, CONSTANTS, OPERATORS, roleOfLast } from './token-aliases';
import { caseIn, comparedWithEmpty, emptinessTest, isTest } from './token-conditions';
import { commaSeparated, dottedName, holdsQuery, isKeyword, isMark, isName, isParenthesized, textOf } from './token-groups';
import type { Piece } from './token-groups';
import { outlinePieces } from './token-queries';

/** Stands for a constant or a variable, so that `NULL IS NULL` is not taken for a test of the operand before it. */
const OPAQUE: Expression = { call: CARRY, args: [] };

export function itemOf(pieces: readonly Piece[]): Item {
  // Doris leaves columns out of a star with EXCEPT, and rewrites them with REPLACE.
  const star = pieces.findIndex((piece, index) => isMark(piece, '*') && (index === 0 || isMark(pieces[index - 1], '.')));
  if (star >= 0) {
    const value = star === 0 ? EVERYTHING.value : expressionOf(pieces.slice(0, star + 1));
    const replaces = pieces.some((piece) => isKeyword(piece, 'replace'));
    return replaces ? { value: { call: CARRY, args: [value, expressionOf(pieces.slice(star + 1))] }, spreads: true } : { value };
  }
  const hasAs = isKeyword(pieces.at(-2), 'as');
  const role = hasAs ? 'alias' : roleOfLast(pieces);
  const value = expressionOf(role === 'alias' ? pieces.slice(0, hasAs ? -2 : -1) : pieces);
  if (role !== 'value') return { ...aliasOf(pieces.at(-1)!, role === 'alias'), value };
  const isColumn = 'column' in value && isName(pieces[0]) && dottedName(pieces, 0).next === pieces.length;
  return { name: isColumn ? value.column.at(-1) : undefined, value };
}

/** Precedence does not matter to where a value comes from, so operators only gather their operands. */
export function expressionOf(pieces: readonly Piece[]): Expression {
  if (holdsQuery(pieces) && !isKeyword(pieces[0], 'values')) return { query: outlinePieces(pieces) };
  const cases = caseIn(pieces);
  if (cases) return choiceOf(cases.conditions.map(expressionOf), cases.values.map(expressionOf));
  const operands: Expression[] = [];
  const wrapLast = (call: string, ...more: Expression[]) => operands.push({ call, args: [...operands.splice(-1), ...more] });
  let recodes = false;
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at]!;
    const next = pieces[at + 1];
    const compared = piece.type === 'string' ? comparedWithEmpty(pieces, at) : undefined;
    if (compared) {
      operands.push(ignored(expressionOf(pieces.slice(...compared))));
      at = compared[1] - 1;
    } else if (piece.type === 'group') {
      const inner = holdsQuery(piece.inside) ? { query: outlinePieces(piece.inside) } : expressionOf(piece.inside);
      if (piece.value === '[' && at > 0 && pieces[at - 1]!.type !== 'symbol' && operands.length > 0) wrapLast(MEMBER, inner);
      else operands.push(inner);
    } else if (piece.type === 'string' || piece.type === 'number') {
      operands.push(piece.type === 'string' ? { literal: textOf(piece) } : { literal: '', number: Number(piece.value) });
    } else if (piece.type === 'placeholder') {
      operands.push({ parameter: true });
    } else if (piece.type === 'symbol') {
      const path = pieces[at + (isMark(pieces[at + 2], '>') ? 3 : 2)];
      if (piece.value === '-' && isMark(next, '>') && path?.type === 'string') {
        wrapLast('->', { literal: textOf(path) });
        at = pieces.indexOf(path, at);
      } else if (piece.value === '.' && pieces[at - 1]?.type === 'group' && isName(next)) {
        wrapLast(MEMBER, { literal: pieces[++at]!.written });
      } else if ('=<>!'.includes(piece.value) && emptinessTest(pieces, at) > 0) {
        wrapLast(IGNORE);
        at += emptinessTest(pieces, at) - 1;
      } else if (piece.value === '@') {
        operands.push(isMark(next, '@') || isMark(pieces[at - 1], '@') ? OPAQUE : { call: VARIABLE, args: [] });
        at += Number(isName(next));
      }
    } else if (isKeyword(piece, 'is') && isKeyword(pieces[at + (isKeyword(next, 'not') ? 2 : 1)], 'null')) {
      wrapLast(IGNORE);
    } else if (isKeyword(piece, 'order') && isKeyword(next, 'by')) {
      operands.push({ call: IGNORE, args: [expressionOf(pieces.slice(at + 2))] });
      break;
    } else if (piece.type === 'word' && CONSTANTS.has(piece.value)) {
      operands.push(OPAQUE);
    } else if (piece.type === 'word' && OPERATORS.has(piece.value)) {
      recodes ||= piece.value === 'binary' || piece.value === 'using';
    } else if (!(
      piece.type === 'word' &&
      piece.value[0] === '_' &&
      next?.type === 'string' &&
      /^_(utf8(mb[34])?|latin\d|ascii|binary)$/.test(piece.value)
    )) {
      const { parts, star, next: after } = dottedName(pieces, at);
      const called = isParenthesized(pieces[after]);
      operands.push(called ? callOf(parts, pieces[after]!.inside, piece, pieces[at - 1]) : { column: parts, star });
      at = called ? after : after - 1;
    }
  }
  return operands.length === 1 && !recodes ? operands[0]! : { call: recodes ? RECODE : CARRY, args: operands };
}

function callOf(parts: readonly string[], inside: readonly Piece[], first: Piece, before: Piece | undefined): Expression {
  const schema = parts.at(-2);
  const call = parts.at(-1)!.toLowerCase();
  if (isKeyword(before, 'within') && call === 'group') return expressionOf(inside.slice(2));
  const quoted = first.type === 'name';
  const isSyntax = !schema && !quoted;
  if (isSyntax && call === 'json_table') return { query: jsonTableOf(inside) };
  if (isSyntax && /^(cast|convert)$/.test(call) && endsInText(inside))
    return { call: AS_TEXT, args: [expressionOf(inside.slice(0, -2))] };
  const listed = /^(substr(ing)?|mid)$/.test(call) ? inside.map(withCommas) : inside;
  const args = holdsQuery(inside) ? [{ query: outlinePieces(inside) }] : commaSeparated(listed).map(expressionOf);
  if (isSyntax && (call === 'exists' || call === 'over' || call === 'isnull')) return { call: IGNORE, args };
  if (isSyntax && call === 'if') return choiceOf(args.slice(0, 1), args.slice(1));
  if (isSyntax && TALLIES.test(call) && args.length === 1) args[0] = isTest(inside) ? ignored(args[0]!) : tallied(args[0]!);
  if (isSyntax && call === 'convert' && inside.some((piece) => isKeyword(piece, 'binary'))) return { call: RECODE, args };
  // RETURNING and ON EMPTY follow the path with no comma.
  const path = commaSeparated(inside)[1];
  if (call === 'json_value' && path?.[0]?.type === 'string' && path[1]?.type === 'word') args[1] = { literal: textOf(path[0]) };
  return { call, schema, args, quoted };
}

/** `substr(x FROM 1 FOR 3)` is `substr(x, 1, 3)`. */
const withCommas = (piece: Piece): Piece => (isKeyword(piece, 'from', 'for') ? { ...piece, type: 'symbol', value: ',' } : piece);

const endsInText = (inside: readonly Piece[]) =>
  isKeyword(inside.at(-2), 'as', 'using') && isKeyword(inside.at(-1), 'char', 'utf8', 'utf8mb3', 'utf8mb4');

/** Its paths can only be literals, which may be written in several pieces. */
function jsonTableOf(inside: readonly Piece[]): Query {
  const pathIn = (pieces: readonly Piece[]): Expression => {
    const end = pieces.findIndex((piece) => isKeyword(piece, 'default', 'columns'));
    const strings = pieces.slice(0, end < 0 ? undefined : end).filter((piece) => piece.type === 'string');
    return { literal: strings.map(textOf).join('') };
  };
  const itemsOf = (pieces: readonly Piece[], outer: Expression): Item[] => {
    const row = atPath(outer, pathIn(pieces));
    return commaSeparated(pieces.at(-1)?.inside ?? []).flatMap(([name, ...rest]) => {
      if (isKeyword(rest.at(-2), 'columns') && isParenthesized(rest.at(-1))) return itemsOf(rest, row);
      const tells = rest.some((piece) => isKeyword(piece, 'ordinality', 'exists'));
      return { name: name?.written, value: tells ? { literal: '' } : atPath(row, pathIn(rest)) };
    });
  };
  const [document = [], ...rest] = commaSeparated(inside);
  return jsonTableQuery(expressionOf(document), itemsOf(rest.flat(), TABLE_DOCUMENT));
}
