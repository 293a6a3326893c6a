import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { needsEditor, startEditor } from '../clients/editor';
import { startPostgres } from '../servers/postgres';
import { eventually } from '../servers/process';

const PASSWORD = 'p@ss#/%:word';

describe('the views', needsEditor('postgres'), () => {
  let editor, server;
  const row = (label) => editor.row('Databases', label);
  const saved = () => JSON.parse(readFileSync(join(editor.home, 'connections.json'), 'utf8')).connections;
  const read = () => editor.tool('db_query.execute_query', { sql: 'SELECT current_user AS who' });

  before(async () => {
    [editor, server] = await Promise.all([startEditor(), startPostgres()]);
    await server.admin(`CREATE ROLE reader LOGIN PASSWORD '${PASSWORD}' IN ROLE pg_read_all_data; CREATE SCHEMA many`);
    for (let from = 0; from < 10_000; from += 2500) {
      await server.admin(`DO $$ BEGIN FOR n IN ${from}..${from + 2499} LOOP
        EXECUTE format('CREATE TABLE many.t%s (id int)', lpad(n::text, 4, '0')); END LOOP; END $$`);
    }
    await editor.command('workbench.view.extension.sluice');
  });
  after(() => editor?.close());

  test('the welcome view opens the sample, with comments, sizes, columns and keys', async () => {
    const button = editor.pane('Databases').locator('.monaco-button', { hasText: 'Try the Sample' });
    await button.waitFor();
    await editor.screenshot('welcome');
    await button.click();
    await editor.lens('Run').first().waitFor();
    assert.match(await row('orders').textContent(), /~8K rows, \d+ KiB · One row a purchase/);
    await row('orders').click();
    assert.match(await row('total').textContent(), /numeric\(10,2\) · Sum of/);
    await row('Indexes and keys').click();
    await editor.menu(row('customer_id'), 'Copy Name');
    await eventually(async () => (await editor.clipboard()) === 'customer_id');
    assert.match(await editor.page.locator('.statusbar').textContent(), /sample/);
    await eventually(async () => /7 of 8/.test(await editor.row('Capabilities', 'db_catalog').textContent()));
    await editor.row('Capabilities', 'db_catalog').click();
    assert.match(await editor.row('Capabilities', 'list_catalogs').textContent(), /CAPABILITY_AVAILABLE/);
    await editor.screenshot('views');
  });

  test('Add Connection tests first, offers the fix, and keeps the password out of every file', async () => {
    await editor.startCommand('sluice.addConnection');
    await editor.pick('PostgreSQL');
    await editor.type('The URL', `${server.urlFor('reader')}?sslmode=verify-full`);
    assert.match(await editor.dialog.textContent(), /does not offer TLS/);
    await editor.screenshot('add-connection');
    await editor.press('Use sslmode=disable');
    await editor.type('The password of reader', 'wrong');
    await editor.press('Enter Password');
    assert.deepEqual(Object.keys(saved()), ['sample']);
    await editor.type('The password of reader', PASSWORD);
    await editor.type('Connected to PostgreSQL', 'shop');
    await editor.pick('No agent access');
    await eventually(() => saved().shop);
    assert.deepEqual(saved().shop, { url: `${server.urlFor('reader')}?sslmode=disable`, access: 'none' });
    for (const file of readdirSync(editor.home).filter((name) => /\.jsonl?$/.test(name))) {
      assert.ok(!readFileSync(join(editor.home, file), 'utf8').includes(PASSWORD));
    }
  });

  test('a click grants and withdraws agent access, and the password survives a reload', async () => {
    const connection = editor.pane('Databases').locator('.monaco-list-row[aria-level="1"]', { hasText: 'shop' });
    async function click(action) {
      await editor.command('workbench.actions.treeView.sluice.explorer.collapseAll');
      await connection.hover();
      await connection.getByLabel(action).click();
    }
    await eventually(async () => /active connection is not granted/.test(await read()));
    await click('Grant Agent Access');
    await eventually(async () => (await read()).startsWith('who\nreader\n'));
    await editor.reload();
    assert.match(
      await editor.tool('db_query.execute_query', { sql: 'SELECT current_user' }, { connection: 'shop' }),
      /\nreader\n/,
    );
    await editor.command('sluice.selectConnection', { connection: 'shop' });
    await editor.command('sluice.explorer.focus');
    await connection.getByText('active').waitFor();
    await click('Withdraw Agent Access');
    await eventually(async () => /not granted/.test(await read()));
  });

  test("a row's command says so when a redraw has taken its row", async () => {
    for (const command of ['previewRows', 'activity.cancel']) {
      await editor.command(`sluice.${command}`);
      const message = editor.page.locator('.notification-toast', { hasText: 'the click was lost' });
      await message.waitFor();
      await editor.command('notifications.clearAll');
      await message.waitFor({ state: 'detached' });
    }
  });

  test('Go to Table finds one among 10,000', async () => {
    await editor.startCommand('sluice.goToTable');
    await editor.page.getByPlaceholder('A table in shop').fill('t8765');
    await editor.pick('many.t8765');
    await eventually(async () => (await row('t8765').getAttribute('aria-selected')) === 'true');
    await editor.screenshot('go-to-table');
  });

  test('a child that cannot be called shows its reason, and its fix works', async () => {
    await server.admin('REVOKE pg_read_all_data FROM reader; REVOKE SELECT ON pg_catalog.pg_database FROM PUBLIC');
    await editor.command('sluice.refreshCapabilities');
    const [domain, child] = ['db_catalog', 'list_databases'].map((label) => editor.row('Capabilities', label));
    if ((await domain.getAttribute('aria-expanded')) !== 'true') await domain.click();
    await child.getByText('PROBE_PERMISSION_DENIED').waitFor();
    // A redraw of the tree, as when another domain's probes finish, closes the hover.
    const hover = await eventually(async () => {
      await child.getByText('list_databases').click();
      await editor.command('list.showHover');
      const shown = editor.page.locator('.monaco-hover', { hasText: 'Evidence' });
      return shown.textContent({ timeout: 2000 }).catch(() => editor.page.keyboard.press('Escape'));
    });
    assert.match(hover, /Fix: GRANT.*database_metadata_readable/s);
    await editor.screenshot('capabilities');
    await editor.page.keyboard.press('Escape');
    const fix = await eventually(async () => {
      await child.getByLabel('Copy Fix').click();
      return /^GRANT.*/.exec(await editor.clipboard())?.[0];
    });
    await server.admin(fix);
    await editor.command('sluice.refreshCapabilities');
    await child.getByText('CAPABILITY_AVAILABLE').waitFor();
  });
});
