import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { encode } from 'gpt-tokenizer';
import { serve } from '../clients/mcp';
import { startPostgres } from '../servers/postgres';
import { needs } from '../servers/programs';
import { startProxy } from '../servers/proxy';

const KEY = 'sk-test-0123456789abcdef';
const NEAR = [0.5, 0.5, 0.5];
const ids = ({ rows }) => rows.map(([id]) => id);
const names = ({ columns }) => columns.map(({ name }) => name);

describe('search on PostgreSQL with pgvector', needs('postgres'), () => {
  let server, sluice, endpoint;
  const embedded = [];
  const call = (child, args, connection = 'main') => sluice.data(`db_search.${child}`, args, { connection });
  const fails = (child, args, connection = 'main') => sluice.error(`db_search.${child}`, args, { connection });
  const nearest = (args) => call('vector_search', { table: 'points', query_vector: NEAR, ...args });
  const matching = (query, args) => call('fulltext_search', { table: 'notes', text_column: 'body', query, ...args });
  const planOf = async ({ sql }) => JSON.stringify(await server.admin(`EXPLAIN ${sql}`));
  const truth = async (sql) => (await server.admin(`SET enable_indexscan = off; ${sql}`)).map(({ id }) => id);

  before(async () => {
    server = await startPostgres({ fixture: false });
    await server.admin(readFileSync(join(__dirname, '../search/fixture.sql'), 'utf8'));
    endpoint = createServer(async (request, response) => {
      const body = JSON.parse(Buffer.concat(await request.toArray()));
      embedded.push({ ...body, path: request.url, authorization: request.headers.authorization });
      if (body.input === 'refuse') response.writeHead(401).end(`Wrong key ${KEY}`);
      else if (body.input === 'move') response.writeHead(307, { location: '/elsewhere' }).end();
      else response.end(JSON.stringify({ data: [{ embedding: body.input === 'short' ? [1] : [1, 0, 0] }] }));
    });
    await once(endpoint.listen(0, '127.0.0.1'), 'listening');
    const embedding = { url: `http://127.0.0.1:${endpoint.address().port}/v1`, model: 'tiny', apiKey: '${env:EMBEDDING_KEY}' };
    const connection = (settings) => ({ url: server.url, access: 'read', ...settings });
    sluice = await serve({
      env: { EMBEDDING_KEY: KEY },
      connections: {
        main: connection({ embedding }),
        masked: connection({ mask: { columns: ['notes.id', 'notes.body', 'points.embedding'] } }),
        tight: connection({ maxScanRows: 1000, limits: { maxRows: 20 } }),
        confined: connection({ databases: ['postgres'] }),
        elsewhere: connection({ url: server.url.replace(/shop$/, 'postgres') }),
      },
    });
  });
  after(() => (endpoint.close(), server.stop()));

  test('searchable columns come with their dimensions and indexes', async () => {
    const { items } = await call('list_searchable_columns', {});
    const item = (table, column) => items.find((each) => each.table === table && each.column === column);
    assert.deepEqual(item('points', 'embedding').indexes, [{ name: 'points_near', type: 'hnsw', metric: 'cosine' }]);
    assert.deepEqual([item('kinds', 'sparse').dimension, item('chunks', 'embedding').dimension], [5, null]);
    assert.equal(item('notes', 'body').indexes[0].language, 'english');
    assert.equal(item('kinds', 'words').kind, 'tsvector');
    assert.equal(item('notes', 'score'), undefined);
    const all = await call('list_searchable_columns', { table: 'notes', include_unindexed_text: true });
    assert.deepEqual(
      all.items.map(({ column }) => column),
      ['body', 'score', 'email', 'embedding'],
    );
    const { capabilities } = await call('inspect_search_indexes', { table: 'points' });
    assert.deepEqual(capabilities, { text: false, vector: true, hybrid: false, metrics: ['cosine'] });
  });

  test("a vector search takes the index's metric, and its plan uses the index", async () => {
    const found = await nearest();
    assert.deepEqual([found.metric, found.method, names(found)], ['cosine', 'iterative_index', ['id', 'shelf', 'distance']]);
    assert.deepEqual(ids(found), await truth(`SELECT id FROM points ORDER BY embedding <=> '[.5,.5,.5]' LIMIT 10`));
    assert.match(await planOf(found), /Index Scan using points_near/);
    for (const [metric, operator] of Object.entries({ l2: '<->', l1: '<+>', inner_product: '<#>' })) {
      const other = await nearest({ metric });
      assert.equal(other.method, 'exact');
      assert.deepEqual(ids(other), await truth(`SELECT id FROM points ORDER BY embedding ${operator} '[.5,.5,.5]' LIMIT 10`));
    }
    assert.match(await planOf(await nearest({ table: 'halves' })), /Index Scan using halves_near/);
    assert.equal((await nearest({ limit: 300 })).row_count, 300);
  });

  test('a selective filter loses no rows, on HNSW and on IVFFlat', async () => {
    // On tables this small the planner would rather scan, and the index would never be tried.
    await server.admin(
      'CREATE ROLE eager LOGIN PASSWORD $$Pa55-word$$ IN ROLE pg_read_all_data; ALTER ROLE eager SET enable_seqscan = off',
    );
    const filters = { shelf: { operator: 'in', values: [7, 8, 9, 10] } };
    async function search(table, method, operator) {
      const eager = await serve({ url: server.urlFor('eager:Pa55-word') });
      const found = await eager.data('db_search.vector_search', { table, query_vector: NEAR, filters, limit: 30 });
      const wanted = await truth(
        `SELECT id FROM points WHERE shelf BETWEEN 7 AND 10 ORDER BY embedding ${operator} '[.5,.5,.5]' LIMIT 30`,
      );
      assert.deepEqual([found.row_count, found.method], [30, method]);
      if (method === 'exact_fallback') assert.deepEqual(ids(found), wanted);
    }
    await search('points', 'iterative_index', '<=>');
    await search('cells', 'exact_fallback', '<->');
    await server.admin('ALTER ROLE eager SET hnsw.max_scan_tuples = 50');
    await search('points', 'exact_fallback', '<=>');
  });

  test('settings hold for one statement, within the bounds of pg_settings', async () => {
    const { rows } = await nearest({ table: 'tuned', ef_search: 77, probes: 9, limit: 1, select_columns: ['settings'] });
    assert.equal(rows[0][0], '77 9');
    assert.deepEqual(await sluice.rows('SELECT settings FROM tuned LIMIT 1', {}, { connection: 'main' }), [['40 1']]);
    assert.match((await fails('vector_search', { table: 'points', query_vector: NEAR, ef_search: 1001 })).message, /1 to 1000/);
    assert.match((await fails('vector_search', { table: 'cells', query_vector: NEAR, probes: 40_000 })).message, /1 to 32768/);
  });

  test('halfvec, sparsevec, NULLs, empty tables and wrong dimensions behave', async () => {
    assert.deepEqual(ids(await nearest({ table: 'kinds', vector_column: 'half', query_vector: [0, 1] })), [2, 1]);
    for (const query_vector of [[0, 0, 0, 0, 2], '{5:2}/5']) {
      assert.deepEqual(ids(await nearest({ table: 'kinds', vector_column: 'sparse', query_vector })), [2, 1]);
    }
    assert.deepEqual((await nearest({ table: 'bare' })).rows, []);
    assert.deepEqual(
      (await call('hybrid_search', { table: 'bare', query_vector: NEAR, text_column: 'body', query: 'a b' })).rows,
      [],
    );
    for (const [args, message] of [
      [{ query_vector: [1, 2] }, /3 dimensions, and the query vector has 2/],
      [{ query_vector: [0, 0, 0] }, /no direction/],
      [{ select_columns: ['nope'] }, /Columns: id, shelf, embedding/],
      [{ filters: { nope: 1 } }, /Columns: id, shelf, embedding/],
      [{ filters: { id: '1 OR 1=1' } }, /needs a number/],
      [{ vector_column: 'id' }, /not a vector/],
      [{ table: 'kinds' }, /several embedding columns/],
      [{ like_row: 1 }, /exactly one/],
    ]) {
      const error = await fails('vector_search', { table: 'points', query_vector: NEAR, ...args });
      assert.equal(error.code, 'CHILD_ARGUMENTS_INVALID');
      assert.match(error.message, message);
    }
  });

  test('pgvector works from a schema off the search path', async () => {
    assert.match((await sluice.availability('db_search.vector_search', { connection: 'elsewhere' })).remedy, /CREATE EXTENSION/);
    await server.admin(
      `CREATE SCHEMA ext; CREATE EXTENSION vector SCHEMA ext; CREATE TABLE "My T" (id int, "v""x" ext.vector(2));
       INSERT INTO "My T" VALUES (1, '[0,1]'), (2, '[1,0]')`,
      'postgres',
    );
    assert.deepEqual(ids(await call('vector_search', { table: 'My T', query_vector: [1, 0] }, 'elsewhere')), [2, 1]);
  });

  test('the document is spelled as its index is', async () => {
    const found = await matching('foxes');
    assert.deepEqual([ids(found).sort(), found.language], [[1, 2], 'english']);
    assert.doesNotMatch(found.sql, /coalesce/i);
    assert.match(await planOf(found), /notes_words/);
    assert.match(await planOf(await matching('fox unicorn', { match_mode: 'any' })), /notes_words/);
    assert.deepEqual((await matching('foxes', { language: 'simple' })).rows, []);
    assert.equal(
      (await fails('fulltext_search', { table: 'notes', text_column: 'body', query: 'a', language: 'elvish' })).status_code,
      404,
    );
    for (const text_column of ['title', 'words', 'kept']) {
      const german = await matching('Haus', { table: 'kinds', text_column, select_columns: ['id'] });
      assert.deepEqual([ids(german), german.language], [[1], 'german'], text_column);
    }
  });

  test('an index over two columns serves both together, and its folding of accents applies to the query', async () => {
    const args = { table: 'menus', text_column: ['title', 'body'], filters: { id: '9007199254740993' } };
    assert.deepEqual(ids(await matching('café noir', { ...args, match_mode: 'all' })), ['9007199254740993']);
    const alone = await matching('café', { ...args, text_column: 'body' });
    assert.deepEqual([alone.rows, alone.language], [[], 'simple']);
  });

  test('a query widens only after no match, and never with a negation or a phrase', async () => {
    for (const [query, args, expected, mode] of [
      ['quick fox', {}, [1], 'all'],
      ['where is the quick unicorn', {}, [1], 'any'],
      ['well-known unicorn', {}, [3], 'any'],
      ['quick unicorn', { match_mode: 'all' }, [], 'all'],
      ['unicorn fox -quick', {}, [], 'all'],
      ['fox -quick', { match_mode: 'any' }, [2], 'all'],
      ['"fox quick" dog', {}, [], 'all'],
      ['fox quick', { query_mode: 'phrase' }, [], 'all'],
      ['brown fox', { query_mode: 'phrase' }, [1], 'all'],
      ["it's \\ '); --", { query_mode: 'plain' }, [], 'any'],
    ]) {
      const found = await matching(query, args);
      assert.deepEqual([ids(found), found.match_mode], [expected, mode], query);
    }
  });

  test('a negation leaves the scores as they are', async () => {
    const scores = async (query) => (await matching(query, { select_columns: ['id'] })).rows;
    assert.deepEqual(await scores('fox -unicorn'), await scores('fox'));
    assert.equal((await scores('-filler')).length, 3);
  });

  test('fusion adds reciprocal ranks, under names that the table does not use', async () => {
    const args = { table: 'notes', text_column: 'body', query: 'lazy', query_vector: [1, 0, 0], select_columns: ['id', 'score'] };
    const found = await call('hybrid_search', { ...args, rrf_k: 10 });
    assert.deepEqual(names(found), ['id', 'score', '_score', 'vector_rank', 'text_rank']);
    assert.deepEqual(found.rows, [
      [2, 'b', 1 / 12 + 1 / 11, 2, 1],
      [1, 'a', 1 / 11, 1, null],
      [4, 'd', 1 / 13, 3, null],
    ]);
    assert.deepEqual(names(await matching('fox', { select_columns: ['score'] })), ['score', '_score']);
  });

  test('fusion keeps apart rows that share a ctid, and refuses a view', async () => {
    const args = { text_column: 'body', query: 'apple', query_vector: [1, 0, 0], select_columns: ['part'] };
    const { rows } = await call('hybrid_search', { ...args, table: 'parts' });
    assert.deepEqual(
      rows.map(([part, , ...ranks]) => [part, ...ranks]),
      [
        [2, 2, 1],
        [1, 1, null],
      ],
    );
    const error = await fails('hybrid_search', { ...args, table: 'tuned', select_columns: ['id'] });
    assert.deepEqual([error.reason_code, /is a view/.test(error.message)], ['SEARCH_ROW_KEY_REQUIRED', true]);
  });

  test('search_data is the same search in the words of the contract', async () => {
    const request = { table: 'notes', query: 'lazy quick', fields: ['body'], return_fields: ['id'] };
    assert.deepEqual(ids(await call('search_data', { ...request, mode: 'text' })).sort(), [1, 2]);
    assert.deepEqual(
      ids(await call('search_data', { ...request, mode: 'text', query: 'brown fo', text_operator: 'phrase_prefix' })),
      [1],
    );
    const hybrid = await call('search_data', { ...request, mode: 'hybrid', vector: [0, 1, 0] });
    assert.deepEqual(
      [ids(hybrid), names(hybrid)],
      [
        [2, 1],
        ['id', '__mcp_vector_distance'],
      ],
    );
    assert.match((await fails('search_data', { ...request, mode: 'vector', vector: NEAR })).message, /takes no query/);
    const codes = async (args) => (await call('diagnose_search_query', args)).findings.map(({ code }) => code);
    assert.deepEqual(await codes({ search_request: { ...request, mode: 'text' } }), ['TEXT_INDEX_CONFIGURED_AND_MATCH_PLANNED']);
    assert.deepEqual(await codes({ search_request: { table: 'points', mode: 'vector', vector: NEAR } }), [
      'ANN_PUSHDOWN_OBSERVED',
    ]);
    const sql = `SELECT id FROM points ORDER BY embedding <-> '[1,1,1]' LIMIT 3`;
    assert.deepEqual(await codes({ sql }), ['ANN_PUSHDOWN_NOT_OBSERVED', 'INDEX_METADATA_NOT_BOUND']);
    assert.ok((await call('diagnose_search_query', { sql, include_profile: true })).profile);
    const { tokens } = await call('preview_text_analysis', { text: 'The foxes', analyzer: 'english' });
    assert.deepEqual(tokens, [{ term: 'fox', position: 2, type: 'asciiword' }]);
  });

  test('like_row searches near a row, and leaves that row out', async () => {
    assert.deepEqual(ids(await call('vector_search', { table: 'notes', like_row: 1 })), [2, 4]);
    assert.deepEqual(ids(await call('vector_search', { table: 'parts', like_row: { part: 1 } })), [2]);
    assert.deepEqual(
      ids(await call('hybrid_search', { table: 'notes', like_row: 1, text_column: 'body', query: 'fox' })),
      [2, 4],
    );
    assert.match((await fails('vector_search', { table: 'notes', like_row: 3 })).message, /is NULL/);
    assert.equal((await fails('vector_search', { table: 'notes', like_row: -1 })).reason_code, 'SEARCH_ROW_NOT_FOUND');
  });

  test('query_text makes one call, and its key shows nowhere', async () => {
    assert.deepEqual(ids(await call('vector_search', { table: 'notes', query_text: 'a fox' })), [1, 2, 4]);
    assert.deepEqual(embedded, [{ model: 'tiny', input: 'a fox', path: '/v1/embeddings', authorization: `Bearer ${KEY}` }]);
    for (const [query_text, message] of Object.entries({ refuse: /HTTP 401/, move: /HTTP 307/, short: /model's vector has 1/ })) {
      const error = await fails('vector_search', { table: 'notes', query_text });
      assert.match(error.message, message);
      assert.ok(!JSON.stringify([error, sluice.audit()]).includes(KEY));
    }
    assert.equal(embedded.length, 4);
    assert.match((await fails('vector_search', { table: 'notes', query_text: 'x' }, 'masked')).message, /set "embedding"/);
  });

  test('recall rises with the setting, and the lowest that suffices is recommended', async () => {
    const { settings, recommended } = await call('measure_recall', {
      table: 'cells',
      probes: [50, 1],
      samples: 30,
      target_recall: 1,
    });
    assert.deepEqual([settings[0].probes, settings[1].recall, recommended], [1, 1, { probes: 50 }]);
    assert.ok(settings[0].recall > 0.3 && settings[0].recall < 1);
    assert.equal((await call('measure_recall', { table: 'points', samples: 3 })).settings.at(-1).recall, 1);
    assert.equal((await fails('measure_recall', { table: 'notes' })).reason_code, 'SEARCH_ANN_INDEX_REQUIRED');
  });

  test('missing, mixed and stale embeddings are found', async () => {
    const sha = createHash('sha256').update('é').digest('hex');
    await server.admin(`INSERT INTO chunks VALUES (5, 'é', '${sha.toUpperCase()}', 'v1', '[1,1]')`);
    const health = await call('check_embeddings', { table: 'chunks' });
    assert.deepEqual([health.rows, health.missing_keys, health.stale_keys], [5, ['3'], ['2']]);
    assert.deepEqual(health.dimensions, [
      { dimension: 2, rows: 3 },
      { dimension: 3, rows: 1 },
    ]);
    assert.deepEqual(health.findings.map(({ code }) => code).sort(), [
      'EMBEDDINGS_MISSING',
      'EMBEDDINGS_STALE',
      'EMBEDDING_DIMENSIONS_MIXED',
      'EMBEDDING_MODELS_MIXED',
    ]);
    await server.admin(`UPDATE chunks SET content_hash = 'crc' WHERE id = 2`);
    const unknown = await call('check_embeddings', { table: 'chunks' });
    assert.deepEqual([unknown.stale, unknown.not_checked], [0, ['staleness of 1 row(s) with no MD5 or SHA-256']]);
    const clean = await call('check_embeddings', { table: 'points' });
    assert.deepEqual([clean.findings, clean.stale, clean.not_checked.length], [[], null, 2]);
  });

  test('masking, the cost gate, the limits and the list of databases all hold', async () => {
    const text = { table: 'notes', text_column: 'body', query: 'lazy', select_columns: ['id', 'body', 'email'] };
    assert.deepEqual((await call('fulltext_search', text, 'masked')).rows, [Array(4).fill('[masked]')]);
    const { rows } = await call('hybrid_search', { ...text, query_vector: [1, 0, 0] }, 'masked');
    assert.deepEqual([rows.length, rows[0].slice(0, 3)], [3, Array(3).fill('[masked]')]);
    assert.equal((await call('vector_search', { table: 'points', query_vector: NEAR }, 'masked')).rows[0][2], '[masked]');
    assert.match((await fails('vector_search', { table: 'points', like_row: 1 }, 'masked')).message, /is masked/);
    const search = { table: 'points', query_vector: NEAR };
    assert.equal((await call('vector_search', search, 'tight')).row_count, 10);
    assert.match((await fails('vector_search', { ...search, metric: 'l1' }, 'tight')).reason_code, /COST/);
    assert.match((await fails('vector_search', { ...search, limit: 21 }, 'tight')).message, /at most 20/);
    assert.match((await fails('vector_search', { ...search, database: 'shop' }, 'confined')).message, /not open to agents/);
  });

  test('text answers are short', async () => {
    const plain = await serve({ url: server.url, output: 'text' });
    assert.ok(encode(await plain.text('db_search')).length < 1500);
    const text = await plain.text('db_search.vector_search', { table: 'wide', query_vector: Array(200).fill(0.125) });
    assert.match(text, /# metric=l2, method=exact\n# SQL: SELECT .*'\[0.125,0.125,0.125,…\]'/);
  });

  test('on Cloudberry, executors are started before a plain SET, which is undone afterwards', async () => {
    const swap = (chunk) =>
      Buffer.from(chunk.toString('latin1').replace(/(PostgreSQL [\d.]+ ).{26}/, '$1(Apache Cloudberry 2.0.0) '), 'latin1');
    const proxy = await startProxy(server.port, { rewrite: swap });
    const cloudberry = await serve({ url: proxy.urlFor(server.url), settings: { limits: { poolSize: 1 } } });
    const args = { table: 'tuned', query_vector: NEAR, ef_search: 77, limit: 1, select_columns: ['settings'] };
    const { data, metadata } = await cloudberry.envelope('db_search.vector_search', args);
    assert.deepEqual([metadata.source, data.rows[0][0]], ['cloudberry', '77 1']);
    assert.match(proxy.sent, /FROM gp_dist_random\('gp_id'\) LIMIT 1.*SET hnsw.ef_search = 77.*ORDER BY.*RESET hnsw.ef_search/s);
    assert.doesNotMatch(proxy.sent, /SET LOCAL/);
    await cloudberry.error('db_search.vector_search', { ...args, table: 'chunks', select_columns: ['id'] });
    assert.match((await cloudberry.rows('SELECT settings FROM tuned LIMIT 1'))[0][0], /^(40 1)?\s*$/);
    await cloudberry.envelope('db_search.hybrid_search', { table: 'parts', query_vector: NEAR, text_column: 'body', query: 'a' });
    assert.match(proxy.sent, /SELECT 1 FROM "public"."parts" LIMIT 1.*SET hnsw.ef_search = 50/s);
    assert.match(proxy.sent, /gp_segment_id AS "key_0", tableoid AS "key_1", ctid/);
  });
});
