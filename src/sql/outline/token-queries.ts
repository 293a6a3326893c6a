import type { Token } from '../mysql/tokens';
import { words } from '../words';
import { leftOut, queryOf, selectOf, wholeTable, type Cte, type Query, type Select } from './outline';
import { expressionOf, itemOf } from './token-expressions';
import { commaSeparated, dottedName, groupTokens, holdsQuery, isKeyword, isMark, isName } from './token-groups';
import { isParenthesized, splitAt, type Piece } from './token-groups';
import { From } from './token-sources';

const MODIFIERS = words(`
  all distinct distinctrow unique high_priority straight_join sql_small_result sql_big_result sql_buffer_result sql_cache
  sql_no_cache sql_calc_found_rows
`);

/** Outlines a query of the MySQL family or of Doris from the tokens that its guard judged. EXPLAIN's own words are skipped. */
export function outlineTokens(text: string, tokens: readonly Token[]): Query {
  const pieces = groupTokens(text, tokens);
  const start = pieces.findIndex((piece) => holdsQuery([piece]));
  return outlinePieces(pieces.slice(Math.max(start, 0)));
}

export function outlinePieces(pieces: readonly Piece[]): Query {
  const ctes: Cte[] = [];
  const recursive = isKeyword(pieces[0], 'with') && isKeyword(pieces[1], 'recursive');
  let at = recursive ? 1 : 0;
  while (isKeyword(pieces[0], 'with') && isName(pieces[at + 1])) {
    const name = pieces[at + 1]!.written;
    const columns = isParenthesized(pieces[at + 2]) ? pieces[at + 2]!.inside.filter(isName).map((piece) => piece.written) : [];
    at += columns.length > 0 ? 5 : 4;
    ctes.push({ name, columns, query: outlinePieces(pieces[at - 1]?.inside ?? []) });
    if (isKeyword(pieces[at], 'cycle')) while (at < pieces.length && !isKeyword(pieces[at++], 'restrict'));
    if (!isMark(pieces[at], ',')) break;
  }
  const body = pieces.slice(at);
  const operators = body.filter((_, index) => combinesQueries(body, index));
  const branches = splitAt(body, (_, index) => combinesQueries(body, index)).flatMap((branch, index) => {
    const own = branchesOf(isKeyword(branch[0], 'all', 'distinct', 'distinctrow') ? branch.slice(1) : branch);
    return isKeyword(operators[index - 1], 'except') ? leftOut({ ...queryOf(), branches: own }) : own;
  });
  return { ctes, recursive, branches };
}

function combinesQueries(pieces: readonly Piece[], index: number): boolean {
  if (!isKeyword(pieces[index], 'union', 'except', 'intersect', 'minus')) return false;
  const next = pieces[index + 1];
  return isKeyword(next, 'all', 'distinct', 'distinctrow') || (next !== undefined && holdsQuery([next]));
}

function branchesOf(pieces: readonly Piece[]): (Select | Query)[] {
  const [first, ...rest] = pieces;
  if (isKeyword(first, 'select')) return [selectFrom(rest)];
  if (isKeyword(first, 'with')) return [outlinePieces(pieces)];
  const end = rest.findIndex((piece) => isKeyword(piece, 'order', 'limit'));
  const tail = end < 0 ? [] : [selectOf({ conditions: [expressionOf(rest.slice(end))] })];
  if (isParenthesized(first)) return [outlinePieces(first!.inside), ...tail];
  if (isKeyword(first, 'table') && isName(rest[0])) return [wholeTable(dottedName(rest, 0).parts), ...tail];
  if (!isKeyword(first, 'values')) return [queryOf()];
  const listed = rest.slice(0, end < 0 ? undefined : end).filter((piece) => !isMark(piece, ',') && !isKeyword(piece, 'row'));
  const rows = listed.filter((piece) => isParenthesized(piece) && !holdsQuery(piece.inside));
  // MySQL also has a function of this name, which any other operands can follow.
  if (rows.length < listed.length) return [selectOf({ items: [{ value: expressionOf(listed), spreads: true }] }), ...tail];
  return [
    ...rows.map((row) => selectOf({ items: commaSeparated(row.inside).map((item) => ({ value: expressionOf(item) })) })),
    ...tail,
  ];
}

function selectFrom(pieces: readonly Piece[]): Select {
  const start = pieces.findIndex((piece, index) => piece.type !== 'word' || !MODIFIERS.has(piece.value) || !pieces[index + 1]);
  const from = pieces.findIndex((piece, index) => isKeyword(piece, 'from') && !isInItem(pieces, index));
  const found = pieces.findIndex((_, index) => index > from && startsClause(pieces, index));
  const end = found < 0 ? pieces.length : found;
  const clauses = splitAt(pieces.slice(end), (_, index) => startsClause(pieces, end + index));
  const sources = new From(clauses.map(expressionOf));
  if (from >= 0) sources.add(pieces.slice(from + 1, end));
  // What Doris's EXCEPT leaves out of a star moves the other columns.
  sources.mergesColumns ||= pieces.slice(0, from).some((piece) => isKeyword(piece, 'except'));
  if (isKeyword(pieces[end], 'where')) sources.link(clauses[1]!);
  return { ...sources, items: commaSeparated(pieces.slice(start, from < 0 ? end : from)).map(itemOf) };
}

/** The FROM of `IS DISTINCT FROM`, or of `nth_value(a, 2) FROM FIRST`. */
const isInItem = (pieces: readonly Piece[], from: number) =>
  isKeyword(pieces[from - 1], 'distinct') || (isKeyword(pieces[from - 2], 'nth_value') && isParenthesized(pieces[from - 1]));

function startsClause(pieces: readonly Piece[], index: number): boolean {
  const piece = pieces[index];
  // An index hint can say FOR ORDER BY.
  if (isKeyword(piece, 'group', 'order')) return isKeyword(pieces[index + 1], 'by') && !isKeyword(pieces[index - 1], 'for');
  if (isKeyword(piece, 'window')) return isKeyword(pieces[index + 2], 'as') && isParenthesized(pieces[index + 3]);
  if (isKeyword(piece, 'offset'))
    return isKeyword(pieces[index + 2], 'row', 'rows') && /^(number|placeholder)$/.test(pieces[index + 1]!.type);
  if (isKeyword(piece, 'fetch')) return isKeyword(pieces[index + 1], 'first', 'next');
  return isKeyword(piece, 'where', 'having', 'limit');
}
