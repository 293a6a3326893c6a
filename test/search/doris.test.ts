import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { recordsOf, startDoris } from '../servers/doris';

const ANN = '("dim" = "2", "index_type" = "hnsw", "metric_type" = "inner_product")';
const TEXT = { table: 'docs', text_column: 'body', select_columns: ['id'] };
let doris, sluice;

async function start(version) {
  const server = await startDoris({ version });
  server.table('internal.shop.docs', {
    columns: [
      ['id', 'BIGINT', 'bigint'],
      ['body', 'TEXT', 'text'],
      ['embedding', 'TEXT', 'array<float>'],
    ],
    rows: [[1, 'fox', '[1, 0]']],
    clauses: 'DUPLICATE KEY(`id`)',
    indexes: [
      ['by_words', 'body', 'INVERTED', '("parser" = "english")'],
      ['near', 'embedding', 'ANN', ANN],
    ],
  });
  // Two rows that are alike in every column, and one that differs. Only an unknown word matches nothing.
  server.on(/^SELECT (?:\/\*.*?\*\/ )?(.*) FROM shop.docs (.*(?:MATCH_|ORDER BY).*)/, ([, list, rest]) => {
    const columns = list
      .replace(/\(.*\)/, '')
      .split(', ')
      .map((item) => [item.split(' ').at(-1), 'BIGINT']);
    return { columns, rows: /MATCH_ALL '.*unicorn/.test(rest) ? [] : [1, 1, 2].map((id) => columns.map(() => id)) };
  });
  server.on(/^SELECT l2_distance_approximate\(/, { columns: ['d'], rows: [[0]] });
  server.on(/^SELECT TOKENIZE\(/, { columns: ['t'], rows: [[version < '4' ? '["a"]' : '[{"token":"a","position":1}]']] });
  server.on(/^SHOW INVERTED INDEX ANALYZER/, recordsOf([{ Name: 'mine', Properties: '{"token_filter":"lowercase"}' }]));
  server.on(/^SHOW BUILD INDEX WHERE TableName = 'docs'/, recordsOf([{ JobId: '7', TableName: 'docs', State: 'FINISHED' }]));
  server.on(/^EXPLAIN SELECT EMBED/, { columns: ['p'], rows: [['0:VUNION'], ['   constant exprs:']] });
  server.on(/^SELECT EMBED\(/, { columns: ['e'], rows: [['[0.5, 0.25]']] });
  return server;
}

const call = (child, args, connection = 'main') => sluice.data(`db_search.${child}`, args, { connection });
const fails = (child, args, connection = 'main') => sluice.error(`db_search.${child}`, args, { connection });
const bare = ({ sql }) => sql.replaceAll('`', '');

before(async () => {
  doris = await start('4.0.5');
  const connection = (settings) => ({ url: doris.url, access: 'read', ...settings });
  const old = connection({ url: (await start('3.0.8')).url });
  sluice = await serve({
    connections: { main: connection(), open: connection({ aiFunctions: true, mask: { columns: ['body'] } }), old },
  });
});

test('search_data sends the statements of the contract', async () => {
  const request = { table: 'docs', query: "it's", fields: ['body'] };
  assert.equal(
    bare(await call('search_data', { ...request, mode: 'text', text_operator: 'phrase_prefix', filters: { id: 1 } })),
    "SELECT id, body FROM shop.docs WHERE (body MATCH_PHRASE_PREFIX 'it''s') AND id = 1 LIMIT 10",
  );
  assert.match(
    bare(await call('search_data', { ...request, mode: 'hybrid', vector: [1, 0], top_k: 3 })),
    /inner_product_approximate\(embedding, CAST\('\[1,0\]' AS ARRAY<FLOAT>\)\) AS __mcp_vec.*MATCH_ANY.* DESC LIMIT 3$/,
  );
  for (const [args, code, connection] of [
    [{ table: 'docs', mode: 'vector', vector: [1] }, 'SEARCH_ARGUMENT_INVALID'],
    [{ table: 'orders', mode: 'vector', vector: [1] }, 'SEARCH_ANN_INDEX_REQUIRED'],
    [{ table: 'customers', mode: 'text', query: 'a', fields: ['name'] }, 'SEARCH_TEXT_INDEX_REQUIRED'],
    [{ table: 'nope', mode: 'vector', vector: [1] }, 'SEARCH_TABLE_NOT_FOUND'],
    [{ table: 'docs', mode: 'vector', vector: [1, 0] }, 'SEARCH_CAPABILITY_UNSUPPORTED', 'old'],
  ]) {
    assert.equal((await fails('search_data', args, connection)).reason_code, code);
  }
});

test('text is scored by BM25 from 4.0, and the score of a masked column is masked', async () => {
  const found = await call('fulltext_search', { ...TEXT, query: 'fox unicorn' });
  assert.equal(
    bare(found),
    "SELECT id, score() AS score FROM shop.docs WHERE (body MATCH_ANY 'fox unicorn') ORDER BY score DESC LIMIT 10",
  );
  assert.equal(found.widened, true);
  assert.match(
    bare(await call('fulltext_search', { ...TEXT, query: 'fox "red den" -dog' }, 'old')),
    /^SELECT id FROM .*MATCH_ALL 'fox' AND body MATCH_PHRASE 'red den' AND NOT \(body MATCH_ALL 'dog'\)\) LIMIT/,
  );
  assert.deepEqual((await call('fulltext_search', { ...TEXT, query: 'fox' }, 'open')).rows[0], [1, '[masked]']);
});

test('vectors come from EMBED only where AI functions are allowed', async () => {
  const args = { table: 'docs', query_text: 'a fox', ef_search: 64 };
  assert.equal((await fails('vector_search', args)).reason_code, 'SEARCH_EMBEDDING_NOT_CONFIGURED');
  assert.match((await call('vector_search', args, 'open')).sql, /SET_VAR\(hnsw_ef_search=64\).*'\[0.5,0.25\]'/);
  assert.equal(doris.statements.filter((statement) => statement.startsWith('SELECT EMBED')).length, 1);
  const exact = await call('vector_search', { table: 'docs', like_row: 1, metric: 'cosine' });
  assert.deepEqual([exact.method, /cosine_distance\(.*id != 1/.test(bare(exact))], ['exact', true]);
});

test('fusion keeps equal rows of a duplicate-key table apart', async () => {
  const { rows } = await call('hybrid_search', { ...TEXT, query: 'fox', query_vector: [1, 0] });
  assert.deepEqual(rows, [
    [1, 2 / 61, 1, 1],
    [1, 2 / 62, 2, 2],
    [2, 2 / 63, 3, 3],
  ]);
});

test('recall and embeddings are measured with the functions of Doris', async () => {
  const numbers = (...rows) => ({ columns: rows[0].map((_, place) => [`c${place}`, 'BIGINT']), rows });
  doris.on(/^SELECT embedding FROM .* ORDER BY random\(\)/, { columns: ['embedding'], rows: [['[1, 0]']] });
  doris.on(/^SELECT (\/.*\/ )?inner_product\(/, (_, { text }) => numbers([9], [text.includes('ef_search=16') ? 1 : 8]));
  const { settings, recommended } = await call('measure_recall', { table: 'docs', k: 2 });
  assert.deepEqual([settings[0].recall, recommended], [0.5, { ef_search: 32 }]);
  doris.on(/^SELECT count\(\*\), .*array_size\(embedding\) > 0/, numbers([5, 3]));
  doris.on(/^SELECT array_size\(embedding\), count/, numbers([2, 3]));
  const { missing, dimensions } = await call('check_embeddings', { table: 'docs' });
  assert.deepEqual([missing, dimensions], [2, [{ dimension: 2, rows: 3 }]]);
});

test('indexes, builds, tokens and plans are read', async () => {
  const { items, build_tasks, capabilities } = await call('inspect_search_indexes', { table: 'docs' });
  assert.deepEqual([items[0].parser, items[1].dimension, build_tasks[0].job_id], ['english', 2, '7']);
  assert.deepEqual(capabilities, { text: true, vector: true, hybrid: true, metrics: ['inner_product'] });
  assert.equal((await fails('inspect_search_indexes', { table: 'docs', index: 'x' })).reason_code, 'SEARCH_INDEX_NOT_FOUND');
  const listed = await call('list_searchable_columns', {});
  assert.deepEqual(
    listed.items.map(({ table, column }) => `${table}.${column}`),
    ['docs.body', 'docs.embedding', 'orders.note'],
  );

  assert.deepEqual((await call('preview_text_analysis', { text: 'A' }, 'old')).tokens, [{ term: 'a' }]);
  const custom = await call('preview_text_analysis', { text: 'A', analyzer: 'mine', token_filters: ['lowercase'] });
  assert.deepEqual([custom.tokens, custom.analysis.properties], [[{ term: 'a', position: 1 }], { analyzer: 'mine' }]);
  assert.equal((await fails('preview_text_analysis', { text: 'A', analyzer: 'x' })).reason_code, 'SEARCH_ANALYZER_NOT_FOUND');

  const search_request = { table: 'docs', mode: 'vector', vector: [1, 0] };
  const diagnosed = async () => (await call('diagnose_search_query', { search_request })).findings.map(({ code }) => code);
  assert.deepEqual(await diagnosed(), ['ANN_PUSHDOWN_NOT_OBSERVED']);
  doris.on(/^EXPLAIN .*_approximate/, {
    columns: ['p'],
    rows: [['0:VOlapScanNode'], ['ANN SORT INFO:'], ['ANN SORT LIMIT: 10']],
  });
  assert.deepEqual(await diagnosed(), ['ANN_PUSHDOWN_OBSERVED']);
});
