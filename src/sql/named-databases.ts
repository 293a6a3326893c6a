import { partsOf, queryOf, selectOf, type Query } from './outline/outline';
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
    if (hasSchemas || !('args' in part)) continue;
    if (part.schema !== undefined) names.push([part.schema]);
    // Doris's table functions take "database" = "name".
    const [key, value] = part.args.map((arg) => ('literal' in arg ? arg.literal : undefined));
    if (part.call.startsWith('(') && key?.toLowerCase() === 'database' && value) names.push([value]);
  }
  return names.filter((name) => name.length > 0);
}

function inListing(pieces: readonly Piece[]): DatabaseName[] {
  const found = pieces.findIndex((piece) => isKeyword(piece, 'where'));
  const end = found < 0 ? pieces.length : found;
  const names = inQuery(queryOf(selectOf({ conditions: [expressionOf(pieces.slice(end))] })), false);
  const opening = pieces.slice(1, 4);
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
