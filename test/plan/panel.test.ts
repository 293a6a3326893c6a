import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { sluice } from '../clients/command';
import { needsEditor, startEditor } from '../clients/editor';
import { startPostgres } from '../servers/postgres';
import { eventually } from '../servers/process';
import { running } from '../servers/sql-servers';
import { createSlowShop } from './slow-shop';

const fixture = (name) => readFileSync(join(__dirname, 'fixtures', name), 'utf8');
const MARKUP = '<img src=x onerror=alert(1)>';
const QUERIES = `SELECT b.region, count(*) FROM sales s JOIN buyers b ON b.id = s.buyer_id
  JOIN shelves h ON h.id = s.amount WHERE s.ticket < 900 GROUP BY b.region ORDER BY 2 DESC;
SELECT count(*) AS endless FROM sales a, sales b, sales c;
SELECT nothing FROM sales;`;

function largePlan() {
  const figures = (n) => ({ 'Plan Rows': n, 'Actual Rows': n, 'Actual Loops': 1, 'Actual Total Time': n });
  const subtree = (size) =>
    size <= 2
      ? { 'Node Type': 'Seq Scan', 'Relation Name': MARKUP, ...figures(1), Plans: size === 2 ? [subtree(1)] : [] }
      : {
          'Node Type': 'Append',
          ...figures(size),
          Plans: [Math.floor, Math.ceil].map((round) => subtree(round((size - 1) / 2))),
        };
  return JSON.stringify([{ Plan: subtree(1000) }], null, 1);
}

describe('the plan panel', needsEditor('postgres'), () => {
  let editor, server;
  const violations = [];
  const find = (selector, options) => editor.webview().locator(selector, options);
  const tab = (name) => find('vscode-panel-tab', { hasText: name }).click();
  const press = (name) =>
    find(`vscode-button:text-is("${name}"), vscode-button[title="${name}"]`).locator('visible=true').click();
  const selected = (kind, hasText) => find(`${kind}[aria-selected=true]`, { hasText }).waitFor();
  const alone = async () => {
    await editor.command('workbench.action.joinAllGroups');
    await editor.command('workbench.action.closeOtherEditors');
  };
  async function fromLine(line, command) {
    await editor.command('workbench.action.closeAllEditors');
    await editor.open('queries.sql');
    await editor.evaluate(
      (vscode, line) => void (vscode.window.activeTextEditor.selection = new vscode.Selection(line, 3, line, 3)),
      line,
    );
    if (command) await editor.startCommand(command);
  }
  async function openFile(name) {
    await editor.command('workbench.action.closeAllEditors');
    await editor.open(name);
    await editor.command('sluice.openPlan');
  }

  before(async () => {
    server = await startPostgres({ fixture: false });
    const files = {
      'queries.sql': QUERIES,
      'doris.txt': fixture('doris-profile-4.txt'),
      'doris-explain.txt': fixture('doris-explain.txt'),
      'large.json': largePlan(),
      'notes.txt': 'Lunch at noon',
    };
    [editor] = await Promise.all([startEditor({ connections: { shop: { url: server.url } }, files }), createSlowShop(server)]);
    editor.page.on('console', (message) => /Content Security Policy/.test(message.text()) && violations.push(message.text()));
    await editor.command('workbench.action.closeSidebar');
  });
  after(() => editor?.close());

  test("Explain Query, from the editor's menu, shows estimates as estimates", async () => {
    await fromLine(1);
    await editor.menu(editor.page.locator('.view-line', { hasText: 'shelves' }).locator('span span').first(), 'Explain Query');
    await find('.kind', { hasText: 'Estimated, not run' }).waitFor();
    assert.match(await find('.card', { hasText: 'sales s' }).innerText(), /est\. ~\d+ rows\s+\d+% of cost/);
    assert.doesNotMatch(await find('.graph').innerText(), /\d ms/);
    assert.equal(await find('body').evaluate(async () => (await document.fonts.load('16px codicon')).length), 1);
    await editor.screenshot('plan-estimated');
  });

  test('one selection is shared by the findings and every view', async () => {
    await fromLine(0, 'sluice.profileQuery');
    await selected('.card', 'sales s');
    await alone();
    await find('.card', { hasText: 'buyers b' }).click();
    await find('.details', { hasText: 'buyers b' }).waitFor();
    for (const [name, kind] of [
      ['Table', '.row'],
      ['Flame', '.bar'],
      ['Text', '.text-line'],
    ]) {
      await tab(name);
      await selected(kind, 'buyers b');
      await editor.screenshot(`plan-${name.toLowerCase()}`);
    }
    await find('.text-line', { hasText: 'shelves h' }).click();
    await tab('Graph');
    await selected('.card', 'shelves h');
    await find('.finding', { hasText: 'Scan discards most rows' }).click();
    await selected('.card', 'sales s');
    for (const theme of ['light', 'contrast', 'dark']) {
      await editor.theme(theme);
      await find(`body.vscode-${theme === 'contrast' ? 'high-contrast' : theme}`).waitFor();
      await editor.screenshot(`plan-${theme}`);
    }
    await editor.page.setViewportSize({ width: 480, height: 860 });
    await eventually(() => find('body').evaluate((body) => body.clientWidth < 480 && body.scrollWidth <= body.clientWidth));
    await find('.card[aria-selected=true]').click();
    await editor.screenshot('plan-narrow');
    await editor.page.setViewportSize({ width: 1400, height: 860 });
  });

  test('search, keys, folding, zoom and sorting, all kept across hiding and a reload', async () => {
    await find('vscode-text-field input').fill('Seq Scan');
    await find('.found', { hasText: /^\d of 3$/ }).waitFor();
    await find('.graph').press('Home');
    await find('.graph').press('ArrowDown');
    await find('.graph').press('Enter');
    assert.equal(await find('.card').count(), 2);
    const transform = () => find('.stage').evaluate((stage) => stage.style.transform);
    const places = [await transform()];
    await press('Zoom In');
    places.push(await transform());
    await find('.graph').dragTo(find('.graph'), { sourcePosition: { x: 30, y: 30 }, targetPosition: { x: 70, y: 50 } });
    places.push(await transform());
    assert.equal(new Set(places).size, 3);
    await tab('Table');
    await find('[role=columnheader] button', { hasText: 'Own time' }).click();
    const shares = (await find('.percent').allInnerTexts()).map(parseFloat);
    assert.deepEqual(
      shares,
      shares.toSorted((a, b) => b - a),
    );

    const hide = async () => {
      await editor.open('notes.txt');
      await editor.page.locator('iframe.webview').waitFor({ state: 'detached' });
      await editor.command('workbench.action.closeActiveEditor');
    };
    // The command lets the window save its state first, which a browser's own reload does not wait for.
    const reload = () =>
      Promise.all([editor.page.waitForEvent('load'), void editor.startCommand('workbench.action.reloadWindow')]);
    for (const interrupt of [hide, reload]) {
      await interrupt();
      await find('[aria-sort=descending]', { hasText: 'Own time' }).waitFor();
      assert.equal(await find('vscode-text-field input').inputValue(), 'Seq Scan');
    }
    await tab('Graph');
    await selected('.card[aria-expanded=false]', 'Aggregate');
    assert.equal(await transform(), places[2]);
    // Until the probe has connected again, its calls go unanswered.
    await eventually(() => Promise.race([editor.evaluate(() => true), sleep(300)]));
  });

  test('the copied fix, applied, shows in the comparison with the next profile', async () => {
    await find('.finding').first().click();
    await press('Copy Fix');
    await eventually(async () => (await editor.clipboard()) === 'CREATE INDEX ON sales (ticket);');
    await server.admin(await editor.clipboard());
    await press('Profile Again');
    assert.match(
      await find('.row.changed', { hasText: 'Seq Scan sales' }).innerText(),
      /(Index|Bitmap Heap) Scan sales[^]*ms → [^]*900 → 900/,
    );
    await find('.clear', { hasText: 'No findings' }).waitFor();
    await editor.screenshot('plan-comparison');
  });

  test('a saved plan reopens, in the panel and in the command', async () => {
    await press('Save Plan');
    const saved = join(editor.workspace, 'query.plan.json');
    await eventually(async () => (await editor.page.locator('.quick-input-widget input[type=text]').inputValue()) === saved);
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await eventually(() => existsSync(saved) && readFileSync(saved, 'utf8').endsWith('}\n'));
    assert.match(readFileSync(saved, 'utf8'), /sales_ticket_idx/);
    // The digest leaves out a bitmap's index scan when it took next to no time.
    assert.match((await sluice(['plan', saved])).stdout, /(Index|Bitmap Heap) Scan sales/);
    await openFile('query.plan.json');
    await find('.facts pre', { hasText: 'SELECT b.region' }).waitFor();
  });

  test('Cancel stops a profile on the server, and an error is shown in place', async () => {
    await fromLine(2, 'sluice.profileQuery');
    await eventually(() => running(server, 'endless'));
    await press('Cancel');
    await find('.notice', { hasText: 'Cancelled' }).waitFor();
    await eventually(async () => (await running(server, 'endless')) === 0, 15_000);
    await fromLine(3, 'sluice.explainQuery');
    await find('.notice', { hasText: 'column "nothing" does not exist' }).waitFor();
    await openFile('notes.txt');
    await editor.page.locator('.notification-toast', { hasText: 'Line 1 does not start a plan' }).waitFor();
    await editor.command('notifications.clearAll');
  });

  test('a plan of 1,000 nodes is drawn whole, with its names as text', async (context) => {
    await openFile('large.json');
    await eventually(async () => (await find('.card').count()) === 1000);
    const drawn = () => find('body').evaluate(() => performance.getEntriesByName('plan drawn')[0]?.duration);
    await eventually(drawn);
    context.diagnostic(`drawn in ${Math.round(await drawn())} ms`);
    const frameMs = await find('.graph').evaluate(async (graph) => {
      const start = performance.now();
      for (let frame = 0; frame < 30; frame++) {
        graph.dispatchEvent(new WheelEvent('wheel', { deltaY: 40, clientX: 400, clientY: 300, view: window }));
        await new Promise(requestAnimationFrame);
      }
      return (performance.now() - start) / 30;
    });
    context.diagnostic(`${frameMs.toFixed(1)} ms a frame while zooming`);
    await find('vscode-text-field input').fill('onerror');
    await selected('.card', MARKUP);
    await press('Fit to Window');
    await press('Fold All but the Selected Path');
    assert.ok((await find('.card').count()) < 25);
    await editor.screenshot('plan-large');
    await tab('Table');
    await selected('.row', MARKUP);
    assert.deepEqual([await find('img').count(), (await find('.row').count()) < 100, violations], [0, true, []]);
  });

  test('fragments are groups, two files compare, and Ask Copilot writes the digest into Chat', async () => {
    await openFile('doris.txt');
    await find('.group-name').first().waitFor();
    assert.deepEqual(await find('.group-name').allTextContents(), ['Fragment 0', 'Fragment 1', 'Fragment 2']);
    await editor.screenshot('plan-doris');
    await editor.evaluate(async (vscode) => {
      await vscode.window.showTextDocument(vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'doris-explain.txt'), {
        preview: false,
      });
    });
    await editor.startCommand('sluice.comparePlans');
    await editor.pick('finding(s)');
    await find('[role=columnheader]', { hasText: 'Est. rows' }).waitFor();
    await press('Ask Copilot');
    await editor.page
      .locator('.interactive-input-editor .view-line', { hasText: /Why.is.this.query.slow|Selected:/ })
      .first()
      .waitFor();
  });
});
