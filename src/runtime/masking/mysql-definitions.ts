import { LRUCache } from 'lru-cache';
import type { Reader } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import type { Server } from '../../engines/session';
import { isClassicHash } from '../../sql/mysql/built-in-names';
import type { MysqlDialect } from '../../sql/mysql/dialect';
import { tokenize, type LexingRules } from '../../sql/mysql/lexer';
import { queryOf, selectOf, type Query } from '../../sql/outline/outline';
import { expressionOf } from '../../sql/outline/token-expressions';
import { commaSeparated, groupTokens, holdsQuery, isKeyword, isMark, isName } from '../../sql/outline/token-groups';
import { isParenthesized, splitAt, type Piece } from '../../sql/outline/token-groups';
import { outlinePieces } from '../../sql/outline/token-queries';
import { identifier, sql, type Sql } from '../../sql/template';
import {
  keyOf,
  type DefinitionSource,
  type Definitions,
  type Relation,
  type RelationColumn,
  type Routine,
  type Wanted,
} from './definitions';
import { relationFromColumns } from './doris-columns';

/** Their views rest on tables that nobody may read, so they count as tables. */
const SYSTEM_DATABASE = /^(information_schema|performance_schema|sys|mysql)$/i;
const DEFAULT_RULES: LexingRules = { backslashEscapes: true, doubleQuotedNames: false, bracketedNames: false };
const NOT_COLUMNS = [
  'primary',
  'unique',
  'key',
  'index',
  'fulltext',
  'spatial',
  'vector',
  'constraint',
  'check',
  'period',
  'foreign',
];

const parsed = new LRUCache<string, Omit<Relation, 'path'>>({
  maxSize: 4_000_000,
  sizeCalculation: (_, text) => text.length + 1,
});

/** SHOW CREATE TABLE answers for tables and views alike, several times faster than information_schema does. */
export function mysqlDefinitions({ engine, dialect }: Server, database: string | undefined): DefinitionSource {
  const { builtIn, rules: sessionRules } = dialect as MysqlDialect;
  const rules = engine === 'doris' ? DEFAULT_RULES : sessionRules;
  const piecesOf = (text: string) => {
    const plain = text.replace(/\/\*M?!/g, (opening) => '/*'.padEnd(opening.length));
    return groupTokens(plain, tokenize(plain, rules));
  };
  const databaseOf = (name: readonly string[]) => name.at(-2) ?? database ?? '';

  function statementFor({ kind, name }: Wanted): Sql {
    if (kind === 'routine') {
      return sql`SELECT routine_definition FROM information_schema.routines
        WHERE routine_schema = ${databaseOf(name)} AND routine_name = ${name.at(-1)!}`;
    }
    return SYSTEM_DATABASE.test(databaseOf(name))
      ? sql`SHOW COLUMNS FROM ${identifier(...name)}`
      : sql`SHOW CREATE TABLE ${identifier(...name)}`;
  }

  function definitionsIn({ rows, cutCells }: RowSet, { kind, name }: Wanted): (Relation | Routine)[] | undefined {
    const home = name.slice(0, -1);
    if (kind === 'routine') {
      if (rows.length === 0 && name.length === 1 && isClassicHash(name[0]!)) return [];
      const bodies = rows.length > 0 ? rows.map(([body]) => body) : [null];
      return bodies.map((body) => ({
        home,
        looseNames: [],
        queries: typeof body === 'string' ? queriesIn(piecesOf(body)) : undefined,
      }));
    }
    const path = [...name.slice(0, -2), databaseOf(name), name.at(-1)!];
    if (rows.length === 0 || cutCells.length > 0) return undefined;
    if (SYSTEM_DATABASE.test(databaseOf(name)))
      return [{ path, columns: rows.map(([name, type]) => ({ name: String(name), type: String(type) })) }];
    const text = String(rows[0]![1]).replace(/ AUTO_INCREMENT=\d+| WITH \w+ CHECK OPTION$/, '');
    if (!parsed.has(text)) parsed.set(text, relationIn(piecesOf(text), /\binvisible\b/i.test(text)));
    return [{ ...(parsed.get(text) ?? relationIn(piecesOf(text), true)), path, home }];
  }

  return {
    locksDefinitions: false,
    // Doris's own functions see nothing but their arguments.
    isBuiltIn: (name, quoted) =>
      engine === 'doris' || (name.length === 1 && !quoted && (builtIn.has(name[0]!) || /^([(-]|json_query$)/.test(name[0]!))),
    lookup: (wanted) => ({
      statements: wanted.map(statementFor),
      read: (results) =>
        new Map(
          wanted.flatMap((one, index) => {
            const found = unlessUnreadable(() => definitionsIn(results[index]!, one));
            return found ? [[keyOf(one), found] as const] : [];
          }),
        ),
    }),

    /** An account with rights on only some columns of a table, or without SHOW VIEW, may not run SHOW CREATE TABLE. */
    async fallback(reader: Reader, wanted) {
      const found: Definitions = new Map();
      for (const one of wanted.filter(({ kind }) => kind === 'relation')) {
        if (engine === 'doris') {
          const relation = await relationFromColumns(reader, one.name);
          if (relation) found.set(keyOf(one), [relation]);
          continue;
        }
        const path = [databaseOf(one.name), one.name.at(-1)!];
        const named = sql`table_schema = ${path[0]!} AND table_name = ${path[1]!}`;
        const [[table], rows] = await reader.selectAll<[{ type: string }, { name: string; type: string; made: string | null }]>(
          sql`SELECT table_type AS type FROM information_schema.tables WHERE ${named}`,
          sql`SELECT column_name AS name, column_type AS type, generation_expression AS made FROM information_schema.columns
            WHERE ${named} ORDER BY ordinal_position`,
        );
        const columns = rows.map(({ name, type, made }): RelationColumn => ({
          name,
          type,
          generated: made ? 'hidden' : undefined,
        }));
        found.set(
          keyOf(one),
          table ? [{ path, columns, partial: true, view: table.type === 'VIEW' ? 'hidden' : undefined }] : [],
        );
      }
      return found;
    },
  };
}

function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function relationIn(pieces: readonly Piece[], partial: boolean): Omit<Relation, 'path'> {
  const kind = pieces.findIndex((piece) => isKeyword(piece, 'table', 'view'));
  const query = pieces.findIndex((_, index) => isKeyword(pieces[index - 1], 'as') && holdsQuery([pieces[index]!]));
  const list = pieces.slice(kind, query < 0 ? undefined : query).find(isParenthesized)?.inside ?? [];
  // The commas in Doris's STRUCT<a:int,b:int> part no columns.
  const entries = commaSeparated(list).filter(
    ([name, next]) => isName(name) && !isKeyword(name, ...NOT_COLUMNS) && !isMark(next, ':'),
  );
  const quoted = entries.filter(([name]) => name!.type === 'name');
  const columns = (quoted.length > 0 ? quoted : entries).map(([name, type, ...rest]): RelationColumn => {
    const made = rest.find((piece, index) => isKeyword(rest[index - 1], 'as') && isParenthesized(piece));
    // MariaDB's JSON is text with a check.
    const checksJson = rest.some((piece) => isKeyword(piece.inside[0], 'json_valid'));
    const width = rest[0]?.inside.length === 1 ? `(${rest[0].inside[0]!.value})` : '';
    return {
      name: name!.written,
      type: checksJson ? 'json' : `${type?.value}${width}`,
      generated: made && expressionOf(made.inside),
    };
  });
  if (!isKeyword(pieces[kind], 'view')) return { columns, partial };
  return { columns, view: query < 0 ? 'hidden' : outlinePieces(pieces.slice(query)) };
}

/** Whatever a stored program selects or computes may end up in its result. */
function queriesIn(pieces: readonly Piece[]): Query[] {
  return splitAt(pieces, (piece) => isMark(piece, ';')).flatMap((statement) => {
    const start = statement.findIndex((piece) => isKeyword(piece, 'select', 'with', 'table'));
    const rest = queryOf(selectOf({ items: [{ value: expressionOf(start < 0 ? statement : statement.slice(0, start)) }] }));
    return start < 0 ? [rest] : [rest, outlinePieces(statement.slice(start))];
  });
}
