import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startPostgres } from '../servers/postgres';
import { createSlowShop } from './slow-shop';

const program = '/usr/lib/postgresql/15/bin/postgres';
const skip = !existsSync('/usr/lib/postgresql/15/lib/hypopg.so') && "needs Debian's postgresql-15-hypopg";

describe('PostgreSQL 15 with HypoPG and JIT', { skip }, () => {
  let server, sluice;
  before(async () => {
    server = await startPostgres({ program, fixture: false });
    await createSlowShop(server);
    await server.admin('CREATE SCHEMA extras; CREATE EXTENSION hypopg SCHEMA extras');
    sluice = await serve({ url: server.url, settings: { limits: { poolSize: 1 } } });
  });
  after(() => server.stop());

  test('each suggested index is tried, and none stays behind', async () => {
    const sql = 'SELECT * FROM sales WHERE ticket = $1 UNION ALL SELECT * FROM sales WHERE lower(note) = $2';
    const request = { sql, parameters: [77, 'x'] };
    const { index_trials } = await sluice.data('db_query.diagnose_query_performance', request);
    assert.deepEqual(index_trials.map(({ index }) => index).sort(), [
      'CREATE INDEX ON sales ((lower((note)::text)));',
      'CREATE INDEX ON sales (ticket);',
    ]);
    assert.ok(index_trials.every(({ used, cost_before, cost_after }) => used && cost_after < cost_before));
    const { nodes } = await sluice.data('db_query.explain_query', request);
    assert.deepEqual([nodes[0].estimated_cost, nodes.some((node) => node.index)], [index_trials[0].cost_before, false]);
  });

  test('compiling that outweighs the run', async () => {
    const codes = async () => {
      const { findings } = await (
        await serve({ url: server.url })
      ).data('db_query.get_query_profile', { sql: 'SELECT sum(d * 2) FROM digits' });
      return findings.map(({ code }) => code).filter((code) => !code.startsWith('PLANNING'));
    };
    assert.deepEqual(await codes(), []);
    await server.admin('ALTER DATABASE shop SET jit_above_cost = 0; ALTER DATABASE shop SET jit_optimize_above_cost = 0');
    assert.deepEqual(await codes(), ['JIT_OUTWEIGHS_RUN']);
  });

  test('without the library, slow queries say how to load it', async () => {
    const { reason_code, remedy } = await sluice.availability('db_query.list_slow_queries');
    assert.equal(reason_code, 'EXTENSION_NOT_LOADED');
    assert.match(remedy, /shared_preload_libraries.*CREATE EXTENSION pg_stat_statements;/);
  });
});
