import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { needsEditor, startEditor } from '../clients/editor';
import { readAudit } from '../clients/mcp';
import { startPostgres } from '../servers/postgres';
import { eventually } from '../servers/process';
import { startRedis } from '../servers/redis';
import { createNumbers, running, slowQuery } from '../servers/sql-servers';

const WIDE = `SELECT ${Array.from({ length: 100 }, (_, n) => `i * 100 + ${n} AS c${n}`).join(', ')} FROM generate_series(1, 10001) i`;
const FILES = {
  'shop.sql': `-- Customers; all of them.\nSELECT id, name, email, profile, '' AS blank FROM customers;\n\nSELECT o.id,\n  o.totl FROM orders o;\n`,
  'other.sql': 'SELECT current_database()',
};

describe('the daily workflow', needsEditor('postgres', 'redis'), () => {
  let editor, server;
  const grid = () => editor.webview();
  const column = (index) => grid().locator(`[role=gridcell][aria-colindex="${index}"]`).allTextContents();
  async function moveFile(from, to) {
    await editor.useLens(from, editor.quickInput.getByPlaceholder('The connection for this file'));
    await editor.pick(to);
    await editor.lens(to).waitFor();
  }

  /** Replaces the text of `other.sql`. A `^` marks the cursor. */
  async function write(marked) {
    await editor.command('workbench.action.focusFirstEditorGroup');
    await editor.open('other.sql');
    await editor.evaluate(async (vscode, marked) => {
      const { activeTextEditor: active } = vscode.window;
      await active.edit((edit) => edit.replace(new vscode.Range(0, 0, 999, 0), marked.replace('^', '')));
      const position = active.document.positionAt(Math.max(0, marked.indexOf('^')));
      active.selection = new vscode.Selection(position, position);
    }, marked);
  }
  const atCursor = (provider) =>
    editor.evaluate(async (vscode, provider) => {
      const { document, selection } = vscode.window.activeTextEditor;
      const found = await vscode.commands.executeCommand(`vscode.execute${provider}Provider`, document.uri, selection.active);
      return (
        found.items?.filter((item) => item.label.label).map((item) => item.label.label) ??
        found[0].contents[0].value.replaceAll('&nbsp;', ' ')
      );
    }, provider);

  before(async () => {
    server = await startPostgres();
    await createNumbers(server);
    await server.admin("COMMENT ON COLUMN orders.total IS 'In euros'");
    const connections = { shop: { url: server.url }, admin: { url: server.url.replace('/shop', '/postgres') } };
    connections.cache = { url: (await startRedis()).url };
    editor = await startEditor({ connections, files: FILES });
    await editor.command('sluice.selectConnection', { connection: 'shop' });
    await editor.command('workbench.view.extension.sluice');
  });
  after(() => editor?.close());

  test('Run shows a statement in the grid, unmasked, with NULL apart from empty', async () => {
    await editor.open('shop.sql');
    await editor.useLens('Run', grid().getByText('3 rows · shop'));
    assert.deepEqual(
      [await column(3), await column(5)],
      [
        ['ada@example.test', 'NULL', 'li@example.test'],
        ['', '', ''],
      ],
    );
    assert.match(await grid().getByRole('columnheader').nth(3).textContent(), /profile\s*jsonb/);
    assert.equal(await editor.evaluate((vscode) => vscode.window.activeTextEditor.document.fileName.endsWith('shop.sql')), true);
    await grid().getByText('"plan": "pro"').dblclick();
    assert.match(await grid().locator('aside pre').textContent(), /^\{\n {2}"plan": "pro",\n/);
    await editor.screenshot('grid-dark');
  });

  test('the grid sorts, filters, resizes, copies and saves', async () => {
    const heading = grid().getByRole('columnheader').first();
    await heading.getByRole('button').click();
    await heading.getByRole('button').click();
    assert.deepEqual(await column(1), ['3', '2', '1']);
    await grid().getByRole('textbox').fill('EXAMPLE');
    await grid().getByText('2 of 3 rows').waitFor();

    const box = await heading.boundingBox();
    await editor.page.mouse.move(box.x + box.width - 3, box.y + 10);
    await editor.page.mouse.down();
    await editor.page.mouse.move(box.x + box.width + 57, box.y + 10, { steps: 3 });
    await editor.page.mouse.up();
    await eventually(async () => Math.round((await heading.boundingBox()).width - box.width) === 60);

    await grid().getByLabel('Copy Rows').first().click();
    await eventually(async () => (await editor.clipboard()).startsWith('"id","name","email","profile","blank"\r\n3,"李雷"'));
    await grid().getByRole('combobox', { name: 'Format' }).click();
    await grid().getByRole('option', { name: 'JSON' }).click();
    await grid().getByLabel('Save Rows').first().click();
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    const saved = join(editor.workspace, 'results.json');
    await eventually(() => existsSync(saved) && JSON.parse(readFileSync(saved, 'utf8'))[1].name === 'Ada');
  });

  test("a server's error is underlined where it points", async () => {
    await editor.useLens('Run', editor.page.locator('.squiggly-error'), 1);
    const underlined = await eventually(() =>
      editor.evaluate((vscode) => {
        const { document } = vscode.window.activeTextEditor;
        return vscode.languages
          .getDiagnostics(document.uri)
          .map(({ range, message }) => `${document.getText(range)}: ${message}`)[0];
      }),
    );
    assert.match(underlined, /^o\.totl: column o.totl does not exist. Nearest columns: orders.total/);
    await editor.command('notifications.clearAll');
  });

  test('each file keeps its connection, and the key runs the statement at the cursor', async () => {
    await editor.command('sluice.selectConnection', { connection: 'admin' });
    await write('SELECT 1;\nSELECT ^current_database()');
    await editor.page.keyboard.press('Control+Enter');
    await eventually(async () => (await column(1))[0] === 'postgres');
    await editor.open('shop.sql');
    await editor.lens('shop').waitFor();
    await editor.open('other.sql');
    await moveFile('admin', 'shop');
    await editor.command('sluice.selectConnection', { connection: 'shop' });
  });

  test('a lens that is clicked straight after an edit runs the statement that it stands on', async () => {
    const runSecondAfter = (edits) =>
      editor.evaluate(async (vscode, edits) => {
        const { activeTextEditor: active } = vscode.window;
        const lenses = await vscode.commands.executeCommand('vscode.executeCodeLensProvider', active.document.uri, 99);
        const { command } = lenses.findLast((lens) => lens.command.command === 'sluice.runQuery');
        await active.edit((edit) =>
          edits.forEach(([line, column, text]) => edit.insert(new vscode.Position(line, column), text)),
        );
        await vscode.commands.executeCommand(command.command, ...command.arguments);
      }, edits);
    const [above, within] = [
      [0, 0, "SELECT 'pasted above the others';\n"],
      [1, 8, 'edited '],
    ];
    for (const [edits, effect] of [
      [[above], grid().getByRole('gridcell', { name: 'second', exact: true })],
      [[within], grid().getByRole('gridcell', { name: 'edited second' })],
      [[above, within], editor.page.locator('.notification-toast', { hasText: 'The file has just changed' })],
    ]) {
      await write("SELECT 'first';\nSELECT 'second';");
      await runSecondAfter(edits);
      await effect.waitFor();
    }
    await editor.command('notifications.clearAll');
  });

  test('10,000 rows by 100 columns show with only a few cells drawn, and the cut is noted', async () => {
    await write(WIDE);
    await editor.command('sluice.runQuery');
    await grid().getByText('10,000 rows · shop').waitFor();
    assert.match(await grid().getByRole('alert').textContent(), /first 10,000 rows/);
    await grid()
      .getByRole('grid')
      .evaluate((table) => table.scrollTo(1e6, 1e6));
    await grid().getByText('1000099', { exact: true }).waitFor();
    assert.ok((await grid().getByRole('gridcell').count()) < 1500);
    await editor.theme('light');
    await editor.screenshot('grid-light');
  });

  test('a result can be charted', async () => {
    await write(
      "SELECT DATE '2025-01-01' + n AS day, round((50 + 40 * sin(n / 4.0))::numeric, 2) AS sales FROM numbers WHERE n <= 30",
    );
    await editor.command('sluice.runQuery');
    await grid().getByText('30 rows').waitFor();
    await grid().getByLabel('Bar Chart').first().click();
    assert.equal(await grid().locator('.chart rect').count(), 30);
    await editor.screenshot('chart');
    await grid().getByLabel('Line Chart').first().click();
    assert.equal((await grid().locator('.chart path').getAttribute('d')).split('L').length, 30);
    await editor.theme('dark');
  });

  test('Cancel stops a statement, from its progress or from Activity', async () => {
    const cancels = [
      () => editor.page.locator('.notification-toast .monaco-button', { hasText: 'Cancel' }).click(),
      async () => {
        const row = editor.pane('Activity').locator('.monaco-list-row', { hasText: 'running' });
        await row.hover();
        await row.getByLabel('Cancel', { exact: true }).click();
      },
    ];
    await editor.command('sluice.activity.focus');
    for (const cancel of cancels) {
      await eventually(async () => !(await editor.pane('Activity').textContent()).includes('running'));
      await write(slowQuery('by_hand'));
      await editor.startCommand('sluice.runQuery');
      await eventually(() => running(server, 'by_hand'));
      await cancel();
      await eventually(async () => (await running(server, 'by_hand')) === 0, 5000);
    }
  });

  test("the person's write needs the prompt, and no agent access", async () => {
    await write("UPDATE orders SET note = 'by hand' WHERE id = 12");
    await editor.startCommand('sluice.runQuery');
    assert.match(await editor.dialog.textContent(), /by hand/);
    await editor.press('Run Write');
    await eventually(async () => (await server.admin("SELECT FROM orders WHERE note = 'by hand'")).length === 1);
  });

  test('hover and completion know the schema', async () => {
    await write('SELECT o.to^tal FROM orders o');
    assert.match(await atCursor('Hover'), /orders\.total numeric\(12,2\) NOT NULL.*In euros/s);
    await write('SELECT 1 FROM ord^ers');
    assert.match(await atCursor('Hover'), /orders.*customer_id int/s);
    await write('SELECT c.^ FROM orders o, customers AS c');
    assert.deepEqual(await atCursor('CompletionItem'), ['id', 'name', 'email', 'tags', 'profile']);
    await write('SELECT * FROM orders o JOIN ^');
    const tables = await atCursor('CompletionItem');
    assert.ok(tables.includes('customers ON o.customer_id = customers.id') && tables.includes('商品'));
    await write('SELECT * FROM customers c JOIN orders o ON ^');
    assert.equal((await atCursor('CompletionItem'))[0], 'o.customer_id = c.id');
  });

  test('Preview Rows reads a table from the tree', async () => {
    await editor.goToTable('change_log');
    await editor.menu(editor.row('Databases', 'change_log'), 'Preview Rows');
    await grid().getByText('not a secret').waitFor();
    assert.ok(readAudit(editor.home).some((line) => line.surface === 'editor' && line.statement === 'SELECT * FROM change_log'));
  });

  test('a Redis file runs a command a line, and a key can be previewed', async () => {
    await write('# a hash\nHSET "my key" colour teal^');
    await moveFile('shop', 'cache');
    await editor.startCommand('sluice.runQuery');
    await editor.press('Run Write');
    await editor.page.getByText('Done on cache').first().waitFor();
    await editor.command('workbench.actions.treeView.sluice.explorer.collapseAll');
    await editor.command('sluice.revealConnection', 'cache');
    await editor.menu(editor.row('Databases', 'my key'), 'Preview Rows');
    await grid().getByText('teal').waitFor();
  });
});
