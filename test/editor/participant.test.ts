import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { sluice as command } from '../clients/command';
import { needsEditor, startEditor } from '../clients/editor';
import { readAudit, serve } from '../clients/mcp';
import { startPostgres } from '../servers/postgres';
import { eventually } from '../servers/process';
import { createNumbers, running, slowQuery } from '../servers/sql-servers';

const call = (child_tool, args, more) => ({ name: 'db_query', input: { child_tool, arguments: args, ...more } });
const query = (sql, args, more) => call('execute_query', { sql, ...args }, more);
const SQL =
  'SELECT c.name, sum(o.total) AS spent\nFROM orders o JOIN customers c ON c.id = o.customer_id\nGROUP BY 1 ORDER BY 2 DESC';

describe('@sluice and other agents', needsEditor('postgres'), () => {
  let editor, server, attached;
  const calls = () => readAudit(editor.home).filter((line) => line.event === 'start');
  const lastMessages = async () => (await editor.modelRequests()).at(-1).messages;
  async function ask(prompt, turns, ending = 'Finished') {
    await editor.chat(`@sluice ${prompt}`, turns);
    await editor.page.locator('.interactive-request', { hasText: prompt.replace('/ask ', '') }).waitFor();
    await editor.lastResponse.getByText(ending).waitFor();
  }

  before(async () => {
    server = await startPostgres();
    await createNumbers(server);
    await server.admin("CREATE ROLE app LOGIN PASSWORD 'kept-secret' IN ROLE pg_read_all_data");
    const connections = { shop: { url: server.url, access: 'read' }, locked: { url: server.urlFor('app'), access: 'read' } };
    editor = await startEditor({ connections, files: { 'notes.sql': '' }, size: [1500, 900] });
    await editor.command('sluice.selectConnection', { connection: 'shop' });
    await editor.command('workbench.view.extension.sluice');
    await editor.open('notes.sql');
  });
  after(() => editor?.close());

  test('it shows each step, and its SQL, rows and plans open beside the chat', async () => {
    const schema = {
      name: 'db_catalog',
      input: { child_tool: 'get_schema_context', arguments: { question: 'customer orders' } },
    };
    await ask('Who spends the most?', [
      [schema],
      [call('explain_query', { sql: SQL })],
      [query(SQL)],
      [`Ada, with 269.90.\n\n\`\`\`sql\n${SQL}\n\`\`\``],
    ]);
    const response = editor.lastResponse;
    assert.match(await response.textContent(), /get_schema_context.*tables · \d+ ms.*execute_query.*2 rows · \d+ ms/s);
    await response.getByText('Insert at Cursor').click();
    await eventually(() => editor.evaluate((vscode, sql) => vscode.window.activeTextEditor.document.getText() === sql, SQL));
    await response.getByText('Open in Grid').click();
    await editor.webview().getByText('269.90').waitFor();
    assert.ok(await editor.page.evaluate(() => document.activeElement.closest('.part.editor') === null));
    await editor.screenshot('participant');
    await response.getByText('Show Plan').click();
    await editor.page.locator('.tab', { hasText: 'Plan:' }).waitFor();
    await response.getByText('Open in New Editor').click();
    await editor.page.locator('.tab', { hasText: 'Untitled-1' }).waitFor();
  });

  test('a follow-up still has the earlier results, within the budget', async () => {
    await ask('And the least?', [["O'Neil."]]);
    assert.ok((await lastMessages()).some((message) => message.includes("O'Neil\t0.10")));

    const bulky = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => [query(`SELECT repeat('${n}', 1900) FROM orders`)]);
    await ask('Read a lot', [...bulky, ['Read.']]);
    const messages = await lastMessages();
    assert.ok(messages.join('').length / 4 < 10_000);
    assert.match(messages[messages.indexOf('Read a lot') + 2], /dropped/);
    assert.match(messages.at(-1), /8888/);
  });

  test('it stays on the active connection and database, and does not repeat a failed call', async () => {
    const before = calls().length;
    const strays = [
      query('SELECT 1', {}, { connection: 'locked' }),
      query('SELECT 1', { database: 'postgres' }),
      query('SELECT nope'),
    ];
    await ask('Wander off', [strays, [strays[2]], ['No.']]);
    const results = (await lastMessages()).filter((message) => message.startsWith('# Error'));
    assert.match(results.join('\n'), /CONNECTION_NOT_FOUND.*DATABASE_NOT_ALLOWED.*nope.*already failed/s);
    assert.equal(calls().length - before, 3);
  });

  test('its ending says whether it ran out, failed or was cancelled', async () => {
    await ask(
      'Go round',
      Array.from({ length: 20 }, (_, n) => [query(`SELECT ${n}`)]),
      'Ran out of its 12 rounds',
    );
    await ask('Break down', [[{ error: 'The model is over its quota' }]], 'over its quota');
    await editor.chat('@sluice Take long', [[query(slowQuery('in_chat'))]]);
    await eventually(() => running(server, 'in_chat'));
    await editor.command('workbench.action.chat.cancel');
    await eventually(async () => (await running(server, 'in_chat')) === 0, 5000);
    await editor.page.getByText('@sluice was cancelled').waitFor();
    await editor.screenshot('cancelled');
  });

  test('/ask gets the schema and an attached table, and can run nothing', async () => {
    await editor.command('workbench.action.chat.newChat');
    await editor.goToTable('change_log');
    await editor.menu(editor.row('Databases', 'change_log'), 'Add to Chat');
    await editor.page.locator('.chat-attached-context', { hasText: 'change_log' }).waitFor();
    const before = calls().length;
    await ask('/ask total by customer', [[query('SELECT 1'), 'Try this.']]);
    const [{ messages, tools }] = await editor.modelRequests();
    assert.deepEqual(tools, []);
    assert.match(messages.at(-1), /update_count int.*The schema:.*join orders.customer_id = customers.id/s);
    assert.ok(
      calls()
        .slice(before)
        .every(({ child }) => child.startsWith('db_catalog.')),
    );
  });

  test('a table can be dragged into the chat', async () => {
    await editor.goToTable('customers');
    const input = editor.page.locator('.interactive-input-part');
    const attachment = input.locator('.chat-attached-context', { hasText: 'customers' });
    await editor.drag(editor.row('Databases', 'customers'), input.locator('.chat-editor-container'), attachment);
  });

  test('another agent, set up from the clipboard, uses a password that stays in the editor', async () => {
    await editor.startCommand('sluice.setPassword', { connection: 'locked' });
    await editor.type('The password of app', 'kept-secret');
    await editor.startCommand('sluice.connectAgent');
    await editor.pick('Cursor');
    const { command, args } = await eventually(async () => JSON.parse(await editor.clipboard()).mcpServers.sluice);
    assert.deepEqual([command, args], [join(editor.home, 'bin/sluice'), ['serve', '--attach']]);
    attached = await serve({ launcher: command, args: ['--attach'] });
    await eventually(async () => (await attached.rows('SELECT current_user', {}, { connection: 'locked' }))[0][0] === 'app');
    assert.deepEqual(await attached.rows('SELECT email FROM customers WHERE id = 2'), [[null]]);
  });

  test('Activity shows outside calls with their refusals, and the status bar marks them', async () => {
    await editor.command('notifications.clearAll');
    await editor.command('sluice.activity.focus');
    await command(['call', 'db_query.execute_query', '{"sql":"DELETE FROM orders"}', '--connection', 'shop'], {
      home: editor.home,
    });
    await editor.row('Activity', 'DELETE FROM orders').getByText('cli · QUERY_READ_ONLY_VIOLATION').waitFor();
    await editor.page.locator('.statusbar-item[aria-label*="through cli on shop: 1 call, 0 rows, 1 refused"]').first().waitFor();
    await editor.screenshot('activity-dark');
    await editor.theme('light');
    await editor.startCommand('sluice.filterActivity');
    await editor.type('Words to look for', 'attach email');
    const rows = editor.pane('Activity').locator('.monaco-list-row');
    await eventually(async () => (await rows.count()) === 1);
    await editor.menu(rows.first(), 'Open in Grid');
    await editor.page.locator('.tab.active', { hasText: 'Results' }).waitFor();
    await editor.webview().getByText('1 row · shop').waitFor();
    await editor.screenshot('activity-light');
  });

  test('a pause stops every agent at once, and only the person ends it', async () => {
    const separate = await serve({ home: editor.home });
    const slow = separate.queryError(slowQuery('paused_one'), {}, { connection: 'shop' });
    await eventually(() => running(server, 'paused_one'));
    await editor.page.locator('.statusbar-item', { hasText: 'agent calls' }).click();
    assert.equal((await slow).reason_code, 'AGENT_ACCESS_PAUSED');
    await eventually(async () => (await running(server, 'paused_one')) === 0, 5000);
    rmSync(join(editor.home, 'paused'));
    assert.equal((await attached.queryError('SELECT 1')).reason_code, 'AGENT_ACCESS_PAUSED');
    await eventually(async () => (await separate.envelope('db_catalog.list_connections')).mode === 'error');
    await editor.page.locator('.statusbar-item', { hasText: 'Agents paused' }).click();
    await eventually(() => separate.rows('SELECT 1', {}, { connection: 'shop' }));
  });

  test('the MCP server is offered to the editor only behind its setting', async () => {
    const listed = async () => {
      await editor.command('workbench.mcp.startServer', '*');
      return editor.evaluate((vscode) => vscode.lm.tools.some(({ name }) => /^mcp_.*db_query$/.test(name)));
    };
    assert.equal(await listed(), false);
    await editor.evaluate((vscode) => vscode.workspace.getConfiguration().update('sluice.mcpServer.enabled', true, true));
    await eventually(listed);
  });

  test('the walkthrough opens', async () => {
    await editor.command('workbench.action.joinAllGroups');
    // The first time, the editor shows its own.
    await eventually(async () => {
      await editor.command('workbench.action.openWalkthrough', 'sluice.sluice-db#sluice.start');
      return editor.page.getByText('Open the sample').first().isVisible();
    });
    await editor.screenshot('walkthrough');
  });

  test('with the editor closed, connections that need no stored password still work', async () => {
    await editor.close();
    editor = undefined;
    assert.deepEqual(await attached.rows('SELECT 1', {}, { connection: 'shop' }), [[1]]);
    assert.match((await attached.queryError('SELECT 1', {}, { connection: 'locked' })).message, /waits for the editor/);
  });
});
