import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { before, beforeEach, test } from 'node:test';
import { encode } from 'gpt-tokenizer';
import { serve } from '../clients/mcp';
import { startDoris } from '../servers/doris';
import { BINDINGS, entry, MODEL, modelFolder } from './files';

const model_ref = 'retail/main';
const SUMMARY = 'db_semantic.get_semantic_model_summary';
const { folder, write, semantic } = modelFolder();
const names = (items) => items.map(({ name }) => name);
let doris, sluice;

before(async () => {
  doris = await startDoris();
  doris.table('internal.shop.buyers', {
    columns: [
      ['id', 'BIGINT', 'bigint'],
      ['country', 'VARCHAR', 'varchar(2)'],
    ],
    rows: [],
  });
  const money = (name) => [name, 'DECIMAL', 'decimalv3(8,2)'];
  doris.table('internal.shop.deals', {
    columns: [['buyer_id', 'BIGINT', 'bigint'], money('amt'), money('secret_cost')],
    rows: [],
  });
  sluice = await serve({ url: doris.url, settings: { semantic } });
});
beforeEach(() => write());

test('a model is listed, and found only by its exact model_ref', async () => {
  const [item] = (await sluice.data('db_semantic.list_semantic_models', { tag: 'money', pattern: 'ret*' })).items;
  assert.deepEqual([item.model_ref, item.visible_datasets, item.mapping_status], [model_ref, 2, 'resolved']);
  assert.deepEqual((await sluice.data('db_semantic.list_semantic_models', { namespace: 'other' })).items, []);
  for (const near of ['retail', 'Retail/main', 'constructor']) {
    assert.equal((await sluice.error(SUMMARY, { model_ref: near })).reason_code, 'SEMANTIC_MODEL_NOT_FOUND');
  }
});

test('a context holds the matches, the fields that they need, and the joins between them', async () => {
  const ask = (request) => sluice.envelope('db_semantic.get_semantic_context', { model_ref, request });
  const { context } = (await ask({ question: 'takings by territory' })).data;
  assert.deepEqual([names(context.metrics), names(context.relationships)], [['revenue'], ['bought_by']]);
  assert.deepEqual(
    context.datasets.map(({ fields }) => names(fields)),
    [
      ['id', 'market'],
      ['buyer', 'amount'],
    ],
  );
  const { data } = await ask({ question: 'takings and margin', datasets: ['people'], max_bytes: 1024 });
  assert.deepEqual([data.truncated, data.context_bytes <= 1024, names(data.context.datasets)], [true, true, ['people']]);
  const reason = async (request) => (await ask(request)).error.details.reason_code;
  assert.equal(await reason({ datasets: ['people', 'sales'], max_bytes: 1024 }), 'SEMANTIC_CONTEXT_TOO_LARGE');
  assert.equal(await reason({ metrics: ['profit'] }), 'SEMANTIC_DEPENDENCY_UNRESOLVED');
  assert.equal(await reason({}), 'SEMANTIC_ARGUMENT_INVALID');
});

test('a changed file is read again, with a BOM and CRLF too', async () => {
  const first = await sluice.data(SUMMARY, { model_ref });
  write(`\uFEFF${MODEL.replace('Integer', 'Date').replaceAll('\n', '\r\n')}`);
  const { data, warnings } = await sluice.envelope('db_semantic.get_semantic_mapping_status', {
    model_ref,
    datasource: 'people',
  });
  assert.notEqual(data.revision, first.revision);
  assert.deepEqual([data.datasets[0].status, names(data.datasets[0].visible_fields)], ['type_conflict', ['market']]);
  assert.deepEqual(warnings, ['SEMANTIC_TYPE_CONFLICT', 'SEMANTIC_RELATIONSHIP_FILTERED']);
});

test('lines may end in CR alone', async () => {
  const { datasets } = await sluice.data(SUMMARY, { model_ref });
  write(MODEL.replaceAll('\n', '\r'));
  assert.deepEqual((await sluice.data(SUMMARY, { model_ref })).datasets, datasets);
  assert.ok(datasets.length > 0);
});

test('keywords may have any letter case and stray spaces', async () => {
  const summary = async () => ({ ...(await sluice.data(SUMMARY, { model_ref, include_bindings: true })), revision: '' });
  write();
  const clean = await summary();
  write(
    MODEL.replaceAll('ANSI_SQL', 'ansi_sql').replaceAll('Decimal', '" DECIMAL "').replaceAll('}\n', ',}  \n'),
    BINDINGS.replace('global', 'Global').replaceAll('kind: table', 'kind: TABLE').replaceAll('internal', 'Internal'),
  );
  assert.deepEqual(await summary(), clean);
});

test('a fault is reported with its file and line, and breaks nothing else', async () => {
  symlinkSync(join(folder, 'retail.yaml'), join(folder, 'link.yaml'));
  for (const [file, from, to, line, code] of [
    ['retail', '0.2.0.dev0', '9', 1, 'VERSION_UNSUPPORTED'],
    ['retail', 'primary_key', 'primary_kee', 7, 'MODEL_INVALID'],
    ['retail', '[id]', '[nope]', 7, 'MODEL_INVALID'],
    ['retail', 'primary_key: [id]', 'source: again', 7, 'DUPLICATE_KEY'],
    ['retail', 'shop.deals', 'SELECT 1', 13, 'QUERY_SOURCE_UNSUPPORTED'],
    ['retail', 'name: cost', 'name: amount', 17, 'MODEL_INVALID'],
    ['retail', 'to: people', 'to: nobody', 19, 'MODEL_INVALID'],
    ['retail', 'SUM(sales.amount)', '(SELECT sales.amount)', 21, 'EXPRESSION_UNSAFE'],
    ['retail', 'SUM(sales.amount)', 'SUM(sales.gone)', 21, 'MODEL_INVALID'],
    ['retail', '"id"}', '"id"}, {dialect: ANSI_SQL, expression: id}', 10, 'DUPLICATE_DIALECT'],
    ['retail', /$/, '---\na: 1', 23, 'MULTIDOCUMENT_YAML_REJECTED'],
    ['retail', '[patrons]', '['.repeat(5000) + ']'.repeat(5000), 8, 'DEPTH_LIMIT_EXCEEDED'],
    ['retail', '[patrons]', `[&a x${', *a'.repeat(33)}]`, 8, 'ALIAS_LIMIT_EXCEEDED'],
    ['bindings', 'v1alpha1', 'v2', 1, 'BINDING_VERSION_UNSUPPORTED'],
    ['bindings', 'retail.yaml', '../retail.yaml', 4, 'MODEL_PATH_OUTSIDE_ROOT'],
    ['bindings', 'retail.yaml', 'link.yaml', 4, 'MODEL_SYMLINK_REJECTED'],
    ['bindings', 'retail.yaml', 'gone.yaml', 4, 'MODEL_FILE_NOT_FOUND'],
    ['bindings', 'sales:', 'stray:', 9, 'BINDING_INVALID'],
  ]) {
    if (file === 'retail') write(MODEL.replace(from, to));
    else write(MODEL, BINDINGS.replace(from, to));
    const { status, reason_code, limitations } = await sluice.availability(SUMMARY);
    assert.deepEqual([status, reason_code], ['misconfigured', `OSSIE_${code}`], limitations?.[0]);
    assert.ok(limitations[0].includes(`${file}.yaml:${line}: `), limitations[0]);
  }
  assert.ok((await sluice.data('db_catalog.get_schema_context', { question: 'buyers' })).tables.includes('buyers'));

  write(MODEL, BINDINGS + entry('broken', 'gone.yaml'));
  assert.equal((await sluice.data(SUMMARY, { model_ref })).name, 'retail');
  assert.equal((await sluice.error(SUMMARY, { model_ref: 'broken' })).code, 'CHILD_CAPABILITY_UNAVAILABLE');
});

test('without settings every child says what to set, and with them the manifest stays short', async () => {
  const { children } = await (await serve({ url: doris.url })).envelope('db_semantic');
  assert.deepEqual(
    children.map(({ availability }) => availability.reason_code),
    Array(12).fill('PROVIDER_NOT_CONFIGURED'),
  );
  const plain = await serve({
    url: doris.url,
    output: 'text',
    settings: { semantic, metricflow: { command: [process.execPath] } },
  });
  assert.ok(encode(await plain.text('db_semantic')).length < 1500);
  assert.match(await plain.text(SUMMARY, { model_ref }), /\nmetric revenue = SUM\(sales.amount\) \/\*also: takings\*\/\n/);
});

test('the sample comes with a model whose metrics run, and can be searched', async () => {
  const sample = await serve({ url: 'sample:' });
  const { data, warnings } = await sample.envelope(SUMMARY, { model_ref: 'sample/shop' });
  assert.deepEqual([data.metrics.length, warnings], [5, []]);
  const metrics = data.metrics.map(({ expressions }) => expressions[0].expression);
  const [values] = await sample.rows(`SELECT ${metrics.join()} FROM orders JOIN order_items ON order_id = id`);
  assert.ok(values.every((value) => value > 0));
  assert.match(
    (await sample.data('db_catalog.get_schema_context', { question: 'turnover by market' })).context,
    /metric revenue/,
  );
  const search = { table: 'products', like_row: 1, text_column: 'description', query: 'jasmine tea', select_columns: ['name'] };
  assert.equal((await sample.data('db_search.hybrid_search', search)).rows[0][0], 'Floral green tea');
});
