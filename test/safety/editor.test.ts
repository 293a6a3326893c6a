import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { needsEditor, startEditor } from '../clients/editor';
import { startPostgres } from '../servers/postgres';
import { eventually } from '../servers/process';
import { createNumbers } from '../servers/sql-servers';

const WRITE = 'db_write.execute_write';
const write = (sql) => ({ name: 'db_write', input: { child_tool: 'execute_write', arguments: { sql } } });

describe('the person decides in the editor', needsEditor('postgres'), () => {
  let editor, server;
  const notes = async () => (await server.admin('SELECT note FROM orders WHERE id = 12'))[0].note;
  before(async () => {
    server = await startPostgres();
    await createNumbers(server);
    await server.admin("CREATE ROLE app LOGIN PASSWORD 'from-the-file'; ANALYZE");
    const files = {
      '.env': `DATABASE_URL=jdbc:postgresql://127.0.0.1:${server.port}/shop?user=app&password=from-the-file\n`,
      'compose.old.yaml': 'services:\n\tdb: tabbed',
      'compose.yaml': `services:\n  db:\n    image: postgres\n    ports: ["${server.port}:5432"]\n`,
    };
    editor = await startEditor({
      connections: { shop: { url: server.url, access: 'write', maxScanRows: 5000 } },
      files,
      settings: { 'chat.autopilot.enabled': true },
    });
  });
  after(() => Promise.all([editor?.close(), server.stop()]));

  test('a write shows all that it will do, and Enter declines it', async () => {
    const args = { sql: 'UPDATE orders\nSET note = $1\nWHERE id = 12', parameters: ['wrap \u202eit'] };
    const declined = editor.tool(WRITE, args);
    assert.match(
      await editor.dialog.textContent(),
      /Connection: shop.*Database: shop.*1 row \(counted\).*SET note = \$1.*"wrap \\u\{202e\}it"/s,
    );
    await editor.screenshot('write-approval');
    await editor.page.keyboard.press('Enter');
    assert.match(await declined, /WRITE_DECLINED/);
    const approved = editor.tool(WRITE, { ...args, parameters: ['wrapped'] });
    await editor.press('Run Write');
    assert.deepEqual([await approved, await notes()], ['# Written: 1 row(s) affected', 'wrapped']);
  });

  test('emptying a table needs its name typed', async () => {
    const left = async () => (await server.admin('SELECT 1 FROM change_log')).length;
    const declined = editor.tool(WRITE, { sql: 'DELETE FROM change_log' });
    await editor.press('Continue');
    await editor.page.locator('.quick-input-widget').getByText('Type change_log').waitFor();
    await editor.screenshot('write-name');
    await editor.page.keyboard.press('Escape');
    assert.deepEqual([/WRITE_DECLINED/.test(await declined), await left()], [true, 1]);
    const approved = editor.tool(WRITE, { sql: 'DELETE FROM change_log' });
    await editor.press('Continue');
    await editor.type('Type change_log', 'change_log');
    assert.deepEqual([/1 row/.test(await approved), await left()], [true, 0]);
  });

  test('a costly query waits for the person', async () => {
    for (const [button, answer] of [
      ['Do Not Run', /QUERY_TOO_COSTLY.*chose not to/],
      ['Run Anyway', /^1000000$/m],
    ]) {
      const call = editor.tool('db_query.execute_query', { sql: 'SELECT count(*) FROM numbers a, numbers b' });
      assert.match(await editor.dialog.textContent(), /about 1,00\d,000 rows/);
      await editor.screenshot('cost-approval');
      await editor.press(button);
      assert.match(await call, answer);
    }
  });

  test('what the person runs is not masked', async () => {
    const sql = 'SELECT email FROM customers WHERE id = 1';
    assert.match(await editor.tool('db_query.execute_query', { sql }), /\[masked\]/);
    await editor.evaluate(
      async (vscode, content) =>
        void (await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'sql', content }))),
      sql,
    );
    await editor.command('sluice.runQuery');
    await editor.webview().getByText('ada@example.test').waitFor();
  });

  /** The first write is approved and the second is not, so each must have been asked about. */
  async function twoWrites(note, { as = (call) => call, first } = {}) {
    const calls = [note, 'unwanted'].map((text) => [as(write(`UPDATE orders SET note = '${text}' WHERE id = 12`))]);
    await editor.chat('@agent Change the note.', [...calls, [`Tried ${note}.`]]);
    await first?.();
    await editor.dialog.getByText(note).waitFor();
    await editor.screenshot(`write-${note}`);
    await editor.press('Run Write');
    await editor.dialog.getByText('unwanted').waitFor();
    await editor.press('Do Not Run');
    await editor.lastResponse.getByText(`Tried ${note}.`).waitFor();
    assert.equal(await notes(), note);
  }

  // db_write asks the editor for no confirmation of its own, so a tool that does stands in front of it.
  test('Allow in this Session does not skip the question', async () => {
    await editor.evaluate((vscode) => {
      vscode.lm.registerTool('probe_tool', {
        prepareInvocation: () => ({ confirmationMessages: { title: 'Write?', message: 'It writes.' } }),
        invoke: ({ input: { name, input }, toolInvocationToken }) => vscode.lm.invokeTool(name, { input, toolInvocationToken }),
      });
    });
    const allow = editor.page.locator('.interactive-session .monaco-button', { hasText: 'Allow in this Session' });
    await twoWrites('session', { as: (input) => ({ name: 'probe_tool', input }), first: () => allow.click() });
  });

  test('Autopilot does not skip the question', async () => {
    await editor.command('workbench.action.chat.openPermissionPicker');
    const choice = editor.page.locator('.action-widget .monaco-list-row', { hasText: 'Autopilot' });
    // The list ignores clicks until the pointer has moved over it.
    await choice.hover({ force: true });
    await choice.click();
    await editor.press('Enable');
    await editor.page.locator('.interactive-session .chat-input-picker-label', { hasText: 'Autopilot' }).waitFor();
    await twoWrites('autopilot');
  });

  test("Add Connection offers the workspace's databases, and connects only to the one that is chosen", async () => {
    const saved = () => JSON.parse(readFileSync(join(editor.home, 'connections.json'), 'utf8')).connections;
    await editor.startCommand('sluice.addConnection');
    const list = editor.page.locator('.quick-input-list');
    await list.getByText('compose.yaml').waitFor();
    assert.doesNotMatch(await list.textContent(), /from-the-file/);
    assert.deepEqual(await server.admin("SELECT 1 FROM pg_stat_activity WHERE usename = 'app'"), []);
    await editor.page.getByText('compose.old.yaml: line 2, column 1 is not valid YAML').first().waitFor();
    await editor.screenshot('discovery');
    await editor.pick('DATABASE_URL');
    await editor.page.locator('.quick-input-widget').getByText('The URL').waitFor();
    await editor.page.keyboard.press('Enter');
    await editor.type('Connected to PostgreSQL', 'app');
    await editor.pick('No agent access');
    assert.deepEqual(await eventually(() => saved().app), {
      url: `postgresql://127.0.0.1:${server.port}/shop?user=app`,
      access: 'none',
    });
  });
});
