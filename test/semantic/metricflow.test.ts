import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startDoris } from '../servers/doris';
import { eventually, scratchFolder } from '../servers/process';

const projectDirectory = scratchFolder();
const request = { metrics: ['revenue'] };
let doris, sluice;
const call = (child, args) => sluice.envelope(`db_semantic.${child}`, args, { connection: 'main' });
const failure = (model_ref, connection = 'main') =>
  sluice.error('db_semantic.execute_metricflow_query', { model_ref, request }, { connection });

before(async () => {
  doris = await startDoris();
  const command = [process.execPath, join(__dirname, '../semantic/provider.cjs'), '$HOME; two words'];
  const using = (settings) => ({ url: doris.url, access: 'read', metricflow: { command, projectDirectory, ...settings } });
  const connections = {
    main: using(),
    hasty: using({ timeoutSeconds: 3 }),
    lost: using({ command: [join(projectDirectory, 'gone')] }),
  };
  sluice = await serve({ connections, env: { PGPASSWORD: 'secret' } });
});

test('the provider gets the protocol, no shell and a bare environment', async () => {
  const { data } = await call('compile_metricflow_query', { model_ref: 'm', request });
  const { request_id, ...sent } = data.request;
  assert.match(request_id, /^[\da-f-]{36}$/);
  assert.deepEqual(sent, {
    protocol_version: 'doris-mcp-metricflow/v1',
    operation: 'compile_query',
    arguments: { model_ref: 'm', request, dialect: 'doris' },
  });
  assert.deepEqual([data.env, data.argv], [{ LANG: 'C.UTF-8', LC_ALL: 'C.UTF-8', PYTHONUNBUFFERED: '1' }, ['$HOME; two words']]);
});

test('each child sends its operation, with null for what is absent', async () => {
  const model = { model_ref: 'm' };
  for (const [child, args, operation, added] of [
    ['list_metricflow_models', {}, 'list_models'],
    ['get_metricflow_status', model, 'get_status'],
    ['list_metricflow_metrics', model, 'list_metrics', { search: null, include_dimensions: true, limit: null }],
    ['get_metricflow_group_bys', { ...model, ...request }, 'get_group_bys'],
    ['list_metricflow_saved_queries', { ...model, limit: 1 }, 'list_saved_queries', { search: null }],
  ]) {
    const { data, warnings } = await call(child, args);
    const sent = data.items[0].request;
    assert.deepEqual([sent.operation, sent.arguments], [operation, { ...args, ...added }]);
    assert.deepEqual(warnings, args.limit ? ['METRICFLOW_RESULT_TRUNCATED'] : []);
  }
  const both = await call('compile_metricflow_query', { ...model, request: { ...request, saved_query: 'q' } });
  assert.match(both.error.message, /exactly one/);
});

test('a provider that misbehaves is named for it, and nothing of its reaches the server', async () => {
  for (const [model_ref, code] of Object.entries({
    floods: 'METRICFLOW_PROVIDER_OUTPUT_LIMIT_EXCEEDED',
    complains: 'METRICFLOW_PROVIDER_OUTPUT_LIMIT_EXCEEDED',
    lies: 'METRICFLOW_PROVIDER_PROTOCOL_MISMATCH',
    babbles: 'METRICFLOW_PROVIDER_RESPONSE_INVALID',
    crashes: 'METRICFLOW_PROVIDER_FAILED',
    refuses: 'METRICFLOW_MODEL_NOT_FOUND',
    mutters: 'METRICFLOW_PROVIDER_REQUEST_FAILED',
    blank: 'METRICFLOW_COMPILED_SQL_INVALID',
    deletes: 'QUERY_READ_ONLY_VIOLATION',
  })) {
    const error = await failure(model_ref);
    assert.equal(error.reason_code, code);
    assert.doesNotMatch(JSON.stringify(error), /hunter2|instructions|Loading/);
  }
  assert.deepEqual(doris.writes, []);
  assert.equal((await failure('m', 'lost')).reason_code, 'METRICFLOW_PROVIDER_START_FAILED');
});

test('a provider that hangs is ended, with what it started', async () => {
  const error = await failure('hangs', 'hasty');
  assert.deepEqual([error.reason_code, error.retryable], ['METRICFLOW_PROVIDER_TIMEOUT', true]);
  const pids = JSON.parse(readFileSync(join(projectDirectory, 'pids'), 'utf8'));
  // An ended process can linger as a zombie.
  const alive = () =>
    execFileSync('ps', ['-A', '-o', 'pid=,stat='])
      .toString()
      .split('\n')
      .map((line) => line.trim().split(/\s+/));
  await eventually(() => !alive().some(([pid, state]) => pids.includes(Number(pid)) && !state.startsWith('Z')));
});
