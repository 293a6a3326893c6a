import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serve } from '../clients/mcp';
import { startPostgres } from '../servers/postgres';
import { needs } from '../servers/programs';

test('PostgreSQL keeps the plans of the safeguards that travel with a statement', needs('postgres'), async (t) => {
  const settings = { shared_preload_libraries: 'pg_stat_statements', 'pg_stat_statements.track_planning': 'on' };
  const server = await startPostgres({ fixture: false, settings });
  t.after(() => server.stop());
  await server.admin('CREATE EXTENSION pg_stat_statements; CREATE EXTENSION citext; CREATE TABLE few AS SELECT 1 AS id; ANALYZE');
  const sluice = await serve({ url: server.url, settings: { limits: { poolSize: 1 } } });
  for (let round = 0; round < 20; round++)
    assert.deepEqual(await sluice.rows(`SELECT abs(id) + ${round}, id << 1 FROM few`), [[1 + round, 2]]);
  const repeated = await server.admin("SELECT query, plans FROM pg_stat_statements WHERE calls >= 20 AND query !~ 'FROM few'");
  assert.ok(repeated.some(({ query }) => query.includes('pg_cast')) && repeated.some(({ query }) => query.includes('prosecdef')));
  assert.deepEqual(
    repeated.filter(({ plans }) => plans > 10),
    [],
  );
});
