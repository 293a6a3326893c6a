import { TEXT_INDEX_REQUIRED } from '../../../errors/reasons/search';
import { SluiceError } from '../../../errors/sluice-error';
import { identifier, joined, sql } from '../../../sql/template';
import { words } from '../../../sql/words';
import { namesOf, sameColumns } from '../columns';
import type { SearchEngine, SearchIndex, TextQuery } from '../engine';
import { badArgument, type Target } from '../target';
import { alternativesOf, wordsOf } from '../websearch';

/** InnoDB's own list, which only an account with PROCESS may read. */
const STOPWORDS = words(`
  a about an are as at be by com de en for from how i in is it la of on or that the this to und was what when where who will
  with www
`);

export const mysqlSearch: SearchEngine = {
  indexes: async (_, tables) =>
    tables.flatMap((table) =>
      table.indexes
        .filter((index) => index.type === 'fulltext')
        .map(({ name, columns }): SearchIndex => ({
          tableId: table.id,
          name,
          kind: 'text',
          type: 'FULLTEXT',
          columns,
          properties: {},
        })),
    ),

  async match(target, query) {
    const indexes = coveringIndexes(target, query);
    const against = booleanQuery(query, await indexedWords(target));
    const matches = indexes.map(
      ({ columns }) => sql`MATCH (${joined(columns.map((name) => identifier(name)))}) AGAINST (${against} IN BOOLEAN MODE)`,
    );
    return { condition: sql`(${joined(matches, sql` OR `)})`, score: joined(matches, sql` + `) };
  },
};

/** MATCH has to name all the columns of one index, and no others. */
function coveringIndexes({ indexes, table }: Target, { columns }: TextQuery): SearchIndex[] {
  const together = indexes.find((index) => sameColumns(index.columns, columns));
  const apart = columns.flatMap((column) => indexes.find((index) => sameColumns(index.columns, [column])) ?? []);
  if (together || apart.length === columns.length) return together ? [together] : apart;
  const others = indexes.map((index) => JSON.stringify(index.columns));
  const create = `CREATE FULLTEXT INDEX by_words ON ${table.sqlName} (${namesOf(columns)})`;
  throw new SluiceError(TEXT_INDEX_REQUIRED, `No FULLTEXT index holds exactly ${namesOf(columns)}.`, {
    hint: others.length > 0 ? `Pass the columns of one index: ${others.join(' or ')}.` : `Its owner can add one: ${create}.`,
  });
}

/** A required word that the index leaves out would keep every row from matching. */
async function indexedWords({ context, table, scope }: Target): Promise<(word: string) => boolean> {
  if (table.engine !== 'InnoDB') return () => true;
  const [row] = await context.database.reader(scope).select<{ shortest: number; stops: number }>(sql`
    SELECT @@innodb_ft_min_token_size AS shortest,
      @@innodb_ft_enable_stopword AND @@innodb_ft_server_stopword_table IS NULL AS stops`);
  // Scripts without spaces are indexed by the ngram parser, which has no shortest word.
  return (word) => /\p{Lo}/u.test(word) || (word.length >= row!.shortest && !(row!.stops && STOPWORDS.has(word.toLowerCase())));
}

/** Only words reach the server, so nothing in the caller's text can act as an operator. */
function booleanQuery(query: TextQuery, indexed: (word: string) => boolean): string {
  if (query.syntax === 'phrase_prefix') {
    const [word = '', more] = wordsOf(query.text);
    if (more) throw badArgument('A FULLTEXT index can complete one word, but not a phrase.', 'Use phrase, or a single word.');
    return word && `${word}*`;
  }
  const groups = alternativesOf(query).map((terms) => {
    const parts = terms.flatMap(({ text, phrase, negated }) => {
      const all = wordsOf(text);
      const kept = all.filter(indexed);
      const operands = kept.length > 0 && all.length > 1 && (phrase || negated) ? [`"${all.join(' ')}"`] : kept;
      return operands.map((operand) => (negated ? '-' : query.any ? '' : '+') + operand);
    });
    if (parts.length > 0 && parts.every((part) => part.startsWith('-'))) {
      throw badArgument('A FULLTEXT index cannot find rows by what they lack alone.', 'Add a word that they must have.');
    }
    return parts.join(' ');
  });
  return groups.length === 1 ? groups[0]! : groups.flatMap((group) => (group ? `(${group})` : [])).join(' ');
}
