import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { needsEditor, startEditor } from '../clients/editor';
import { readAudit, writeConnections } from '../clients/mcp';
import { eventually } from '../servers/process';
import { createNumbers, running, slowQuery, SQL_ENGINES, startSqlServer } from '../servers/sql-servers';

const QUERY = 'db_query.execute_query';
const call = (connection, sql) => ({ name: 'db_query', input: { connection, child_tool: 'execute_query', arguments: { sql } } });

describe('agents in the editor', needsEditor(...SQL_ENGINES), () => {
  let editor, servers, connections;
  before(async () => {
    servers = await Promise.all(SQL_ENGINES.map((engine) => startSqlServer(engine)));
    await Promise.all(servers.map(createNumbers));
    connections = Object.fromEntries(servers.map(({ engine, url }) => [engine, { url, access: 'read' }]));
    Object.assign(connections, { sample: { url: 'sample:', access: 'read' }, private: { url: servers[0].url } });
    editor = await startEditor({ connections, trusted: false });
  });
  after(() => editor?.close());

  test('tools do nothing until the workspace is trusted', async () => {
    assert.match(await editor.tool(QUERY, { sql: 'SELECT 1' }, { connection: 'postgres' }), /WORKSPACE_UNTRUSTED/);
    assert.match(await editor.tool('db_catalog.list_connections'), /WORKSPACE_UNTRUSTED/);
    await editor.command('workbench.trust.manage');
    await editor.page
      .locator('.workspace-trust-editor .monaco-button', { hasText: /^Trust/ })
      .first()
      .click();
    await eventually(async () =>
      (await editor.tool(QUERY, { sql: 'SELECT 1 AS n' }, { connection: 'postgres' })).startsWith('n\n1\n'),
    );
    await editor.command('workbench.action.closeAllEditors');
  });

  test('the Chat view reads from every engine, with no confirmation', async () => {
    const names = [...SQL_ENGINES, 'sample'];
    const calls = names.map((name) => call(name, 'SELECT count(*) AS customers FROM customers'));
    await editor.chat('@agent How many customers are there?', [calls, ['Counted them all.']]);
    await editor.lastResponse.getByText('Counted them all.').waitFor();
    const results = (await editor.modelRequests()).at(-1).messages.filter((message) => message.startsWith('customers\n'));
    assert.deepEqual(
      results.map((text) => text.split('\n')[1]),
      ['3', '3', '3', '2000'],
    );
    assert.match(
      await editor.lastResponse.textContent(),
      /Execute query on sample: SELECT count\(\*\) AS customers FROM customers/,
    );
    assert.deepEqual(
      readAudit(editor.home)
        .filter((line) => line.surface === 'chat')
        .slice(-4)
        .map((line) => line.connection),
      names,
    );
    await editor.screenshot('chat');
  });

  test('stopping the chat ends the query on the server', async () => {
    await editor.chat('@agent Add them up', [[call('mysql', slowQuery('from_chat'))]]);
    await eventually(() => running(servers[1], 'from_chat'));
    await editor.command('workbench.action.chat.cancel');
    await eventually(async () => (await running(servers[1], 'from_chat')) === 0, 5000);
  });

  test('input that breaks the schema gets an answer that says so', async () => {
    assert.match(await editor.tool('db_query', undefined, { child_tool: 7, connection: {} }), /QUERY_ARGUMENT_INVALID/);
    assert.match(await editor.tool(QUERY, { sql: 5 }, { connection: 'mysql' }), /sql: .*\n# arguments: \{sql,/);
  });

  test('a long answer comes in pages, from one run of the query', async () => {
    const sql = "SELECT n, repeat('x', 40) AS filler, random() AS drawn FROM numbers ORDER BY n";
    const pages = [await editor.tool(QUERY, { sql, max_rows: 500 }, { connection: 'postgres' })];
    for (let next; (next = /get_result_page (\{.*\})$/.exec(pages.at(-1)));) {
      pages.push(await editor.tool('db_query.get_result_page', JSON.parse(next[1])));
    }
    assert.ok(pages.length > 3 && pages.every((page) => page.length < 8000 && page.startsWith('n\tfiller\tdrawn\n')));
    const numbers = pages.flatMap((page) => page.match(/^\d+(?=\t)/gm)).map(Number);
    assert.deepEqual(
      numbers,
      Array.from({ length: 500 }, (_, index) => index + 1),
    );
    assert.match(pages[0], /500 rows.*row_limit/);
    assert.equal(readAudit(editor.home).filter((line) => line.statement === sql).length, 1);

    const second = JSON.parse(/get_result_page (\{.*\})$/.exec(pages[0])[1]);
    assert.equal(await editor.tool('db_query.get_result_page', second), pages[1]);
    connections.postgres.databases = ['postgres'];
    writeConnections(editor.home, connections);
    assert.match(await editor.tool('db_query.get_result_page', second), /databases or mask have changed/);
    connections.postgres.access = 'none';
    writeConnections(editor.home, connections);
    assert.match(await editor.tool('db_query.get_result_page', second), /CONNECTION_NOT_FOUND/);
  });

  test('a loosening written to the file waits for the person', async () => {
    const read = () => editor.tool(QUERY, { sql: 'SELECT 1 AS n' }, { connection: 'private' });
    connections.private.access = 'read';
    writeConnections(editor.home, connections);
    assert.match(await read(), /CONNECTION_NOT_FOUND/);
    await editor.page.locator('.notification-toast .monaco-button', { hasText: 'Review' }).click();
    assert.match(await editor.dialog.textContent(), /"private".*access: "none" → "read"/);
    await editor.screenshot('loosening');
    assert.match(await read(), /CONNECTION_NOT_FOUND/);
    await editor.press('Apply');
    await eventually(async () => (await read()).startsWith('n\n1\n'));
  });
});
