import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { needsEditor, startEditor } from '../clients/editor';
import { startPostgres } from '../servers/postgres';

const HOSTILE = '![x](http://127.0.0.1:1/x) <b>|www.example.com';

describe('operations in the editor', needsEditor('postgres'), () => {
  let editor, server;
  /** Waits for the answer with this heading. */
  async function report(title) {
    const body = editor.webview().locator('body', { has: editor.webview().locator(`h1:text-is("${title}")`) });
    await body.waitFor();
    return body;
  }
  before(async () => {
    server = await startPostgres();
    await server.admin(`UPDATE orders SET note = '${HOSTILE}'; CREATE INDEX again ON orders (customer_id); ANALYZE`);
    editor = await startEditor({ connections: { shop: { url: server.url } } });
    await editor.command('workbench.view.extension.sluice');
  });
  after(() => Promise.all([editor?.close(), server.stop()]));

  test('Run asks for the arguments, refuses a bad one, and shows the answer', async () => {
    // The count comes with a redraw of the domain's rows.
    await editor
      .row('Capabilities', 'db_pipeline')
      .getByText(/\d of \d/)
      .click();
    const child = editor.row('Capabilities', 'monitor_data_freshness');
    await editor.menu(child, 'Run');
    await editor.pick(/^orders/);
    await editor.pick('time_column');
    await editor.type('time_column (string)', 'created_at');
    await editor.pick('threshold_seconds');
    await editor.page.locator('.quick-input-widget').getByText('threshold_seconds (int)').waitFor();
    await editor.page.keyboard.type('soon');
    await editor.page.locator('.quick-input-message', { hasText: 'expected number' }).waitFor();
    await editor.page.locator('.quick-input-widget input[type=text]').fill('60');
    await editor.page.locator('.quick-input-widget').getByText('threshold_seconds (int)').waitFor();
    await editor.page.keyboard.press('Enter');
    await editor.page.locator('.quick-input-widget').getByText('= 60').waitFor();
    await editor.screenshot('operations-arguments');
    await editor.pick('Run');
    assert.match(await (await report('Freshness')).innerText(), /medium: orders[^]*threshold seconds: 60[^]*status: stale/);
  });

  test("a table's menu gives its columns, storage and lineage, with the database's text as text", async () => {
    const connection = editor.row('Databases', 'shop').first();
    if ((await connection.getAttribute('aria-expanded')) !== 'true') await connection.click();
    const orders = editor.row('Databases', 'orders');
    await editor.menu(orders, 'Analyze Columns');
    const columns = await report('Columns of orders');
    assert.ok((await columns.innerText()).includes(HOSTILE));
    assert.equal(await columns.locator('img, a, b').count(), 0);
    await editor.screenshot('operations-columns');
    await editor.menu(orders, 'Analyze Storage');
    assert.match(await (await report('Storage of orders')).innerText(), /Fix: DROP INDEX CONCURRENTLY orders_by_customer;/);
    await editor.screenshot('operations-storage');
    await editor.menu(orders, 'Trace Lineage');
    assert.match(await (await report('Lineage of orders')).innerText(), /total\s+public\.paid_orders\s+total/);
    await editor.screenshot('operations-lineage');
  });
});
