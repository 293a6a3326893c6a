import { partsOf, queryOf, selectOf, type Expression, type Query } from './outline/outline';
import { outlineOf } from './outline/outline-of';
import { expressionOf } from './outline/token-expressions';
import { dottedName, groupTokens, isKeyword, isName, type Piece } from './outline/token-groups';
import type { CheckedStatement } from './statement';

/** `[database]`, or `[catalog, database]`. */
export type DatabaseName = readonly string[];

/** Listings whose first FROM names a table. In any other it names a database. */
const OF_A_TABLE = ['columns', 'fields', 'index', 'indexes', 'keys', 'partitions', 'tablets', 'data'];

/** The databases that a statement spells out. Nothing where it is nested too deeply to tell. */
export function namedDatabases(statement: CheckedStatement): DatabaseName[] | undefined {
  const { syntax, kind } = statement;
  if (!syntax) return undefined;
  if (kind === 'show') return 'tree' in syntax ? [] : inListing(groupTokens(syntax.text, syntax.tokens));
  const outline = outlineOf(statement);
  return outline && inQuery(outline, 'tree' in syntax);
}

export function inQuery(query: Query, hasSchemas: boolean): DatabaseName[] {
  const names: DatabaseName[] = [];
  for (const part of partsOf(query)) {
    if ('table' in part) names.push(part.table.slice(0, hasSchemas ? -2 : -1));
    if (hasSchemas || !('call' in part)) continue;
    if (!('args' in part)) names.push(...inOptions(part.call));
    else if (part.schema !== undefined) names.push([part.schema]);
  }
  return names.filter((name) => name.length > 0);
}

/** Doris's table functions take "database" = "name". */
function inOptions(call: Expression): DatabaseName[] {
  return partsOf(queryOf(selectOf({ conditions: [call] }))).flatMap((part) => {
    const [key, value] = 'args' in part ? part.args.map((arg) => ('literal' in arg ? arg.literal : undefined)) : [];
    return key?.toLowerCase() === 'database' && value ? [[value]] : [];
  });
}

function inListing(pieces: readonly Piece[]): DatabaseName[] {
  const found = pieces.findIndex((piece) => isKeyword(piece, 'where'));
  const end = found < 0 ? pieces.length : found;
  const names = inQuery(queryOf(selectOf({ conditions: [expressionOf(pieces.slice(end))] })), false);
  const firstFrom = pieces.findIndex((piece) => isKeyword(piece, 'from', 'in'));
  const opening = pieces.slice(1, firstFrom < 0 ? 4 : Math.min(firstFrom, 4));
  let tableComes = opening.some((piece) => isKeyword(piece, ...OF_A_TABLE));
  for (let at = 1; at < end; at++) {
    if (!isName(pieces[at])) continue;
    const { parts, next } = dottedName(pieces, at);
    const afterFrom = isKeyword(pieces[at - 1], 'from', 'in');
    const isDatabase = afterFrom
      ? !tableComes
      : isKeyword(pieces[at - 1], 'database', 'schema', 'exists') && !isKeyword(pieces[at], 'if');
    if (afterFrom) tableComes = false;
    // Doris lists the databases FROM a catalog.
    if (!isKeyword(opening[0], 'databases', 'schemas')) names.push(isDatabase ? parts : parts.slice(0, -1));
    at = next - 1;
  }
  return names.filter((name) => name.length > 0);
}
