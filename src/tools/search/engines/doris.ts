import type { TableDetail } from '../../../engines/catalog';
import { propertiesIn } from '../../../engines/doris/properties';
import { fieldsOf } from '../../../engines/doris/records';
import { ROW_KEY_REQUIRED, TEXT_INDEX_REQUIRED } from '../../../errors/reasons/search';
import { SluiceError } from '../../../errors/sluice-error';
import { identifier, joined, sql, type Sql } from '../../../sql/template';
import type { Context } from '../../child';
import { readOptional } from '../../evidence/sources';
import { fullName } from '../../evidence/subjects';
import type { Metric } from '../arguments';
import { indexesOn } from '../columns';
import type { Nearness, SearchEngine, SearchIndex, TextMatch, TextQuery, VectorQuery } from '../engine';
import { named, type Target } from '../target';
import { alternativesOf, type Term } from '../websearch';

const METRIC_OF_INDEX: Readonly<Record<string, Metric>> = { l2_distance: 'l2', inner_product: 'inner_product' };
const MEASURES = { l2: sql`l2_distance`, cosine: sql`cosine_distance`, inner_product: sql`inner_product`, l1: sql`l1_distance` };

export const dorisSearch: SearchEngine = {
  async indexes(context, tables) {
    const found: SearchIndex[] = [];
    for (const table of tables) if (table.type !== 'view') found.push(...(await indexesOf(context, table)));
    return found;
  },
  match,
  buildTasks: ({ context, table, scope }) =>
    readOptional(context, 'SHOW BUILD INDEX', sql`SHOW BUILD INDEX WHERE TableName = ${table.name}`, scope),
  vectors: {
    prepare: async () => nearness,
    usesIndex: async (_target, _request, index) => index !== undefined,
    ladder: (index) =>
      index?.properties.index_type?.startsWith('ivf') ? { probes: [1, 4, 16, 64, 256] } : { ef_search: [16, 32, 64, 128, 256] },
    async rowKey({ table, primaryKey }) {
      if (table.type !== 'view') return primaryKey.length > 0 ? named(primaryKey) : undefined;
      throw new SluiceError(ROW_KEY_REQUIRED, `${table.sqlName} is a view, so its rows have no key to fuse two rankings by.`);
    },
    dimensionOf: ({ name }) => sql`array_size(${identifier(name)})`,
    digest: (algorithm, text) => (algorithm === 'md5' ? sql`md5(${text})` : sql`sha2(${text}, 256)`),
    random: sql`random()`,
  },
};

async function indexesOf(context: Context, table: TableDetail): Promise<SearchIndex[]> {
  const rows = await fieldsOf(context.database.reader(), sql`SHOW INDEX FROM ${fullName(context, table)}`);
  const searchable = rows.filter((row) => /^(inverted|ann)$/i.test(row.index_type ?? ''));
  return [...Map.groupBy(searchable, (row) => row.key_name ?? '')].map(([name, parts]) => {
    const { index_type, comment } = parts[0]!;
    const properties = propertiesIn(parts[0]!.properties);
    const type = index_type!.toUpperCase();
    return {
      tableId: table.id,
      name,
      kind: type === 'ANN' ? 'vector' : 'text',
      type,
      columns: parts.flatMap((part) => part.column_name?.split(',') ?? []),
      properties,
      comment: comment || undefined,
      language: properties.analyzer ?? properties.built_in_analyzer ?? properties.parser,
      metric: METRIC_OF_INDEX[properties.metric_type?.toLowerCase() ?? ''],
      dimension: Number(properties.dim) || undefined,
    };
  });
}

function match({ indexes, table, server }: Target, query: TextQuery): TextMatch {
  const languages = query.columns.map(({ name }) => {
    const own = indexesOn(name, indexes, 'text');
    if (own.length > 0) return own.find(({ language = 'none' }) => language !== 'none')?.language;
    const create = `CREATE INDEX by_words ON ${table.sqlName} (${name}) USING INVERTED PROPERTIES("parser" = "unicode")`;
    throw new SluiceError(TEXT_INDEX_REQUIRED, `${name} has no inverted index.`, { hint: `Its owner can add one: ${create}.` });
  });
  const alternatives = alternativesOf(query);
  const inColumn = (column: Sql) => alternatives.map((terms) => allOf(column, terms, query));
  const conditions = named(query.columns).flatMap(inColumn);
  if (conditions.length === 0) return { condition: sql`FALSE` };
  // BM25 needs tokens, and something that a row has to hold.
  const scored =
    parseInt(server.version ?? '0') >= 4 && languages.every(Boolean) && alternatives.flat().some((term) => !term.negated);
  return {
    condition: sql`(${joined(conditions, sql` OR `)})`,
    score: scored ? sql`score()` : undefined,
    language: languages.find(Boolean),
  };
}

function allOf(column: Sql, terms: readonly Term[], { any, syntax }: TextQuery): Sql {
  const loose = terms.filter((term) => !term.phrase && !term.negated);
  const ofPhrase = syntax === 'phrase_prefix' ? sql`MATCH_PHRASE_PREFIX` : sql`MATCH_PHRASE`;
  const conditions = terms
    .filter((term) => !loose.includes(term))
    .map(({ text, phrase, negated }) => {
      const holds = sql`${column} ${phrase ? ofPhrase : sql`MATCH_ALL`} ${text}`;
      return negated ? sql`NOT (${holds})` : holds;
    });
  const text = loose.map((term) => term.text).join(' ');
  if (text) conditions.unshift(sql`${column} ${any ? sql`MATCH_ANY` : sql`MATCH_ALL`} ${text}`);
  return joined(conditions, sql` AND `);
}

function nearness({ column, vector, metric, index, ef_search, probes }: VectorQuery): Nearness {
  const operands = sql`(${identifier(column.name)}, CAST(${JSON.stringify(vector)} AS ARRAY<FLOAT>))`;
  const exact = sql`${MEASURES[metric]}${operands}`;
  const variables = [...(ef_search ? [sql`hnsw_ef_search=${ef_search}`] : []), ...(probes ? [sql`ivf_nprobe=${probes}`] : [])];
  return {
    value: index ? sql`${MEASURES[metric]}_approximate${operands}` : exact,
    hint: variables.length > 0 ? sql`/*+ SET_VAR(${joined(variables)}) */` : undefined,
    settings: { ...(ef_search && { hnsw_ef_search: ef_search }), ...(probes && { ivf_nprobe: probes }) },
    exact: { value: exact },
  };
}
