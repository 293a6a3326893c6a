import assert from 'node:assert/strict';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { describeOnEngines } from '../servers/sql-servers';
import { modelFolder, TABLES } from './files';

const model_ref = 'retail/main';
const names = (items) => items.map(({ name }) => name);

describeOnEngines('the semantic layer', (server) => {
  const postgres = server.engine === 'postgres';
  let sluice;
  const call = (child, args, connection = 'owner') => sluice.data(`db_semantic.${child}`, args, { connection });
  before(async () => {
    const user = (name) => `CREATE USER ${name} ${postgres ? 'PASSWORD' : 'IDENTIFIED BY'} 'Pa55-word'`;
    await server.admin(`${TABLES}; ${user('clerk')}; GRANT SELECT ON buyers TO clerk;
      GRANT SELECT (buyer_id, amt) ON deals TO clerk;
      CREATE TABLE other (id int); ${user('guest')}; GRANT SELECT ON other TO guest`);
    const metricflow = { command: [process.execPath, join(__dirname, '../semantic/provider.cjs')] };
    const as = (url) => ({ url, access: 'read', semantic: modelFolder().semantic, metricflow });
    const [clerk, guest] = ['clerk', 'guest'].map((name) => as(server.urlFor(`${name}:Pa55-word`)));
    sluice = await serve({ connections: { owner: as(server.url), clerk, guest } });
  });

  test('a model shows only what the account can see', async () => {
    const whole = await call('get_semantic_model_summary', { model_ref });
    assert.deepEqual([names(whole.metrics), whole.mapping_status], [['revenue', 'margin'], 'resolved']);
    const part = await sluice.envelope('db_semantic.get_semantic_model_summary', { model_ref }, { connection: 'clerk' });
    assert.deepEqual(
      [names(part.data.metrics), part.warnings],
      [['revenue'], ['SEMANTIC_MAPPING_STALE', 'SEMANTIC_METRIC_FILTERED']],
    );
    assert.doesNotMatch(JSON.stringify(part), /cost|margin/);
    assert.deepEqual((await call('list_semantic_models', {}, 'guest')).items, []);
    const error = await sluice.error('db_semantic.get_semantic_mapping_status', { model_ref }, { connection: 'guest' });
    assert.equal(error.reason_code, 'SEMANTIC_MODEL_NOT_FOUND');
  });

  test("get_schema_context knows a model's synonyms and metrics", async () => {
    const ask = (question, connection) => sluice.data('db_catalog.get_schema_context', { question }, { connection });
    const { tables, context } = await ask('takings by territory', 'owner');
    assert.deepEqual(tables.slice(0, 2).sort(), ['buyers', 'deals']);
    assert.match(context, /metric revenue = SUM\(deals.amt\)/);
    assert.doesNotMatch((await ask('margin', 'clerk')).context, /secret_cost/);
  });

  test("a provider's SQL is compiled for this server, guarded, limited and masked", async () => {
    const request = { metrics: ['revenue'] };
    const compiled = await call('compile_metricflow_query', { model_ref, request });
    assert.deepEqual(compiled.request.arguments, { model_ref, request, dialect: postgres ? 'postgres' : 'mysql' });
    const { rows, truncated } = await call('execute_metricflow_query', { model_ref, request, max_rows: 1 });
    assert.deepEqual([rows, truncated], [[[1, '[masked]']], true]);
    for (const child of ['compile_metricflow_query', 'execute_metricflow_query']) {
      const error = await sluice.error(`db_semantic.${child}`, { model_ref: 'deletes', request }, { connection: 'owner' });
      assert.equal(error.reason_code, 'QUERY_READ_ONLY_VIOLATION');
    }
    assert.equal((await call('get_metricflow_dimension_values', { model_ref, ...request, dimension: 'id' })).row_count, 2);
  });
});
