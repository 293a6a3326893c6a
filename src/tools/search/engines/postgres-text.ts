import type { Reader, TableColumn, TableDetail } from '../../../engines/catalog';
import { ANALYZER_NOT_FOUND } from '../../../errors/reasons/search';
import { SluiceError } from '../../../errors/sluice-error';
import { identifier, joined, sql, Sql } from '../../../sql/template';
import { warn } from '../../evidence/sources';
import { indexesOn, sameColumns } from '../columns';
import type { TextMatch, TextQuery } from '../engine';
import type { Target } from '../target';
import { alternativesOf, mayWiden } from '../websearch';

interface Document {
  readonly vector: Sql;
  readonly language: string;
  /** The function by which the index strips accents. The query has to pass through it too. */
  readonly folding?: string;
}

const PARSERS = {
  websearch: sql`websearch_to_tsquery`,
  plain: sql`plainto_tsquery`,
  phrase: sql`phraseto_tsquery`,
  phrase_prefix: sql`phraseto_tsquery`,
};

/** The server's own spelling of an expression. The statement that holds it still has to pass the guard. */
export const asSpelled = (text: string) => new Sql([{ text }]);

export const configurationIn = (expression: string) => /'((?:[^']|'')+)'::regconfig/.exec(expression)?.[1]?.replaceAll("''", "'");

/** The columns that an expression reads, as the server prints it. A name after `::` is a type, and one before `(` a function. */
export function columnsIn(expression: string, { columns }: TableDetail): string[] {
  const pieces = expression.matchAll(/'(?:[^']|'')*'|::(?:character varying|"[^"]+"|[\w.]+)|"((?:[^"]|"")+)"|([\p{L}\w$]+\(?)/gu);
  const names = new Set([...pieces].map(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare));
  return columns.flatMap(({ name }) => (names.has(name) ? name : []));
}

/** A configuration as the server prints it. Without a name, the default one. */
export async function configurationNamed(reader: Reader, name: string | undefined): Promise<string> {
  const rows = await reader.select<{ name: string; bare: string; full: string; current: boolean }>(sql`
    SELECT c.oid::regconfig::text AS name, cfgname AS bare, nspname || '.' || cfgname AS full,
      c.oid = get_current_ts_config()::oid AS current
    FROM pg_ts_config c JOIN pg_namespace n ON n.oid = cfgnamespace ORDER BY NOT pg_ts_config_is_visible(c.oid), 1`);
  const called = (text: string) => rows.find((row) => [row.name, row.bare, row.full].includes(text));
  const found = name === undefined ? rows.find((row) => row.current) : (called(name) ?? called(name.toLowerCase()));
  if (found) return found.name;
  const hint = `Configurations: ${rows.map((row) => row.name).join(', ')}.`;
  throw new SluiceError(ANALYZER_NOT_FOUND, `No text search configuration is named ${name}.`, { hint });
}

export async function matchText(target: Target, query: TextQuery): Promise<TextMatch> {
  const reader = target.context.database.reader(target.scope);
  const asked = query.language && (await configurationNamed(reader, query.language));
  const together = indexedDocument(target, query.columns, asked);
  const documents = together ? [together] : [];
  for (const column of together ? [] : query.columns) {
    documents.push(indexedDocument(target, [column], asked) ?? (await ownDocument(target, reader, column, asked)));
  }
  const conditions = documents.map((document) => sql`${document.vector} @@ ${tsquery(target, query, document)}`);
  // ts_rank counts a negated term as one that is missing, and would score every row alike. querytree drops such terms.
  const ranked = (parsed: Sql) =>
    query.syntax === 'websearch' && !mayWiden(query) ? sql`querytree(${parsed})::tsquery` : parsed;
  const scores = documents.map((document) => sql`ts_rank(${document.vector}, ${ranked(tsquery(target, query, document))})`);
  const language = [...new Set(documents.map((document) => document.language))].join(', ');
  if (documents.length === 1) return { condition: conditions[0]!, score: scores[0]!, language };
  const score = joined(
    scores.map((each) => sql`coalesce(${each}, 0)`),
    sql` + `,
  );
  return { condition: sql`(${joined(conditions, sql` OR `)})`, score, language };
}

/** The planner uses an index only for the very expression that it holds, so that is copied and never rebuilt. */
function indexedDocument({ indexes, table }: Target, columns: readonly TableColumn[], asked?: string): Document | undefined {
  for (const { kind, expression, language, columns: own } of indexes) {
    if (kind !== 'text' || !language || (asked ?? language) !== language) continue;
    const stored = expression ? undefined : table.columns.find(({ name }) => name === own[0]);
    const folding = /[\w.]*unaccent\w*(?=\()/.exec(expression ?? stored?.default ?? '')?.[0];
    if (sameColumns(own, columns))
      return { vector: expression ? asSpelled(`(${expression})`) : identifier(own[0]), language, folding };
    if (stored?.extra === 'generated' && sameColumns(columnsIn(stored.default ?? '', table), columns)) {
      return { vector: identifier(stored.name), language, folding };
    }
  }
  return undefined;
}

async function ownDocument(target: Target, reader: Reader, column: TableColumn, asked?: string): Promise<Document> {
  const name = identifier(column.name);
  if (column.type === 'tsvector') {
    const known = asked ?? configurationIn(column.default ?? '');
    return { vector: name, language: known ?? (await configurationNamed(reader, await triggerLanguage(target, reader, column))) };
  }
  const [index] = indexesOn(column.name, target.indexes, 'text');
  const language = asked ?? index?.language ?? (await configurationNamed(reader, undefined));
  if (index) {
    const holds = `${index.columns.join(', ')} as ${index.language ?? 'another expression'}`;
    warn(target.context, `The index ${index.name} holds ${holds}, so ${column.name} was read as ${language} without it.`);
  }
  return { vector: sql`to_tsvector(${language}::regconfig, ${name})`, language };
}

/** A tsvector that is not generated is most often kept by the built-in trigger, whose arguments name the configuration. */
async function triggerLanguage({ table }: Target, reader: Reader, column: TableColumn): Promise<string | undefined> {
  const triggers = await reader.select<{ list: string }>(sql`
    SELECT encode(tgargs, 'hex') AS list FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid
    WHERE tgrelid = ${table.id}::oid AND proname = 'tsvector_update_trigger'`);
  return triggers.map(({ list }) => Buffer.from(list, 'hex').toString().split('\0')).find(([name]) => name === column.name)?.[1];
}

function tsquery({ server }: Target, query: TextQuery, { language, folding }: Document): Sql {
  const { text, syntax, any } = query;
  // Web search came with PostgreSQL 11. Before that, a query that uses none of its syntax means the same as a plain one.
  const old = parseInt(server.baseVersion ?? server.version ?? '') < 11;
  const parser = PARSERS[old && syntax === 'websearch' && mayWiden(query) && alternativesOf(query).length < 2 ? 'plain' : syntax];
  const parsed = sql`${parser}(${language}::regconfig, ${folding ? sql`${asSpelled(folding)}(${text})` : text})`;
  if (syntax === 'phrase_prefix') return sql`regexp_replace(${parsed}::text, '''$', ''':*')::tsquery`;
  return any ? sql`replace(${parsed}::text, ' & ', ' | ')::tsquery` : parsed;
}
