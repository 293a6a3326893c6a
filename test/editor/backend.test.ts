import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { needsEditor, startEditor } from '../clients/editor';
import { readAudit, serve } from '../clients/mcp';
import { assertNowhere, everyCall, filesIn, plantAccount, PLANTED } from '../faults/planted';
import { eventually } from '../servers/process';
import { startSqlServer } from '../servers/sql-servers';

const QUERY = 'db_query.execute_query';
const DUMP = Array.from({ length: 20_000 }, (_, n) => `SELECT ${n} AS number_${n};\n`).join('');

describe("the editor's backend thread", needsEditor('postgres'), () => {
  let server, editor, model, statements;
  before(async () => {
    server = await startSqlServer('postgres');
    await server.admin(`CREATE TABLE places (name text, spot vector(2));
      INSERT INTO places VALUES ('east', '[1,0]'), ('north', '[0,1]')`);
    statements = await plantAccount(server);
    model = createServer((_, response) => response.end(JSON.stringify({ data: [{ embedding: [0, 1] }] })));
    await once(model.listen(0, '127.0.0.1'), 'listening');
    const embedding = { url: `http://127.0.0.1:${model.address().port}/v1`, model: 'small' };
    editor = await startEditor({
      connections: {
        shop: { url: server.url, access: 'read', allowFunctions: ['pg_sleep'], embedding },
        stored: { url: server.urlFor('planted'), access: 'read' },
        wrong: { url: server.urlFor(`planted:${PLANTED}x`), access: 'read' },
      },
      files: { 'dump.sql': DUMP },
    });
    await editor.evaluate(() => void process.on('worker', (worker) => (globalThis.backend = worker)));
    await editor.command('sluice.selectConnection', { connection: 'shop' });
  });
  after(() => Promise.all([editor?.close(), server?.stop(), model?.close()]));

  test('when it dies, the waiting call says so and the next one works', async () => {
    const waiting = assert.rejects(editor.tool(QUERY, { sql: 'SELECT pg_sleep(20)' }), /backend stopped/);
    const sleepers = () => server.admin("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    await eventually(async () => (await sleepers()).length === 1);
    await editor.evaluate(() => globalThis.backend.terminate());
    await waiting;
    assert.match(await editor.tool(QUERY, { sql: 'SELECT 1 AS n' }), /^n\n1\n/);
    await editor.command('sluice.activity.focus');
    await editor.row('Activity', 'SELECT pg_sleep(20)').getByText(/lost/).waitFor();
    await editor.command('workbench.view.explorer');
  });

  test("an embedding is asked for with the editor's own fetch", async () => {
    await editor.evaluate(() => {
      const { fetch } = globalThis;
      globalThis.fetch = (url, options) => fetch((globalThis.fetched = url), options);
    });
    assert.match(await editor.tool('db_search.vector_search', { table: 'places', query_text: 'up', limit: 1 }), /north/);
    assert.match(await editor.evaluate(() => globalThis.fetched), /\/v1\/embeddings$/);
  });

  test('characters that straddle two parts of a result reach the grid whole', async () => {
    const sql = "SELECT n, repeat('茶', 1000) AS tea FROM generate_series(1, 2000) n";
    await editor.command('sluice.openInGrid', { connection: 'shop', sql });
    await editor.webview().getByPlaceholder('Filter').last().fill('茶'.repeat(1000));
    await editor.webview().getByText('2,000 of 2,000 rows').waitFor();
    await editor.command('workbench.action.closeAllEditors');
  });

  test('lenses follow the view through a file of 20,000 statements', async () => {
    await editor.open('dump.sql');
    await editor.lens('Run').first().waitFor();
    await editor.command('cursorBottom');
    await editor.page.getByText('number_19999').waitFor();
    await editor.useLens('Run', editor.webview().getByText(/^number_199\d\d/), 8);
  });

  test('a planted password is in no answer, error, log or audit line', async () => {
    await editor.startCommand('sluice.setPassword', { connection: 'stored' });
    await editor.type('The password of planted', PLANTED);
    const who = () => editor.tool(QUERY, { sql: 'SELECT session_user' }, { connection: 'stored' });
    await eventually(async () => /^planted$/m.test(await who()));
    const seen = [];
    for (const [target, args] of [...(await everyCall(await serve({ url: server.url }))), ...statements]) {
      seen.push(await editor.tool(target, args, { connection: 'stored' }));
      if (!args) seen.push(await editor.tool(target, args, { connection: 'wrong' }));
    }
    await editor.command('workbench.view.extension.sluice');
    await editor.command('sluice.openInGrid', { connection: 'wrong', sql: 'SELECT 1' });
    await editor.row('Databases', 'wrong').click();
    await editor
      .pane('Databases')
      .getByText(/password/)
      .first()
      .waitFor();
    assert.ok(readAudit(editor.home).some(({ statement }) => statement?.startsWith('CREATE ROLE planted')));
    assertNowhere([...seen, await editor.page.content(), ...filesIn(editor.home), ...filesIn(join(editor.home, '../data'))]);
  });
});
