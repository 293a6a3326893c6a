import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAuditLine } from '../src/runtime/audit-tail';
import { startEditor } from '../test/clients/editor';
import { figure, median, printRow } from './measure';

/** What Sluice costs inside the extension host, on PostgreSQL. */
export async function inEditor(url) {
  const editor = await startEditor({ connections: { bench: { url, access: 'read' } } });
  printRow(['In the editor', 'ms'], true);

  // The editor's own figure, from loading the code to the end of `activate`.
  const activations = [];
  for (let run = 0; run < 5; run++) {
    await editor.command('workbench.action.showRuntimeExtensions');
    const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Sluice' });
    activations.push(Number(/Activation: (\d+)ms/.exec(await row.locator('.activation-time').textContent())[1]));
    await editor.command('workbench.action.closeAllEditors');
    await editor.reload();
  }
  printRow(['Activation', figure(median(activations))]);

  // `invokeTool` goes to the window and back, for any tool. A tool that does nothing but call the driver shows that cost.
  const times = await editor.evaluate(
    async (vscode, { url, driver }) => {
      const client = new (process.getBuiltinModule('module').createRequire(driver)(driver).Client)(url);
      await client.connect();
      const sql = 'SELECT * FROM big WHERE id = 7';
      const times = { db_query: [], probe_tool: [], driver: [] };
      async function bare() {
        const start = performance.now();
        const { rows } = await client.query(sql);
        times.driver.push(performance.now() - start);
        return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(JSON.stringify(rows))]);
      }
      vscode.lm.registerTool('probe_tool', { invoke: bare });
      for (let round = 0; round < 2400; round++) {
        const name = Object.keys(times)[round % 2];
        const start = performance.now();
        await vscode.lm.invokeTool(name, { input: { child_tool: 'execute_query', arguments: { sql } } });
        times[name].push(performance.now() - start);
      }
      return times;
    },
    { url, driver: join(__dirname, '../node_modules/pg') },
  );
  const audit = readFileSync(join(editor.home, 'audit.jsonl'), 'utf8').split('\n').flatMap(parseAuditLine);
  times.runtime = audit.filter(({ event }) => event === 'end').map(({ duration_ms }) => duration_ms);
  const halves = (name) => [0, 600].map((from) => figure(median(times[name].slice(from, from + 600))));
  console.log();
  printRow(['A one-row tool call, ms', 'First 600', 'Next 600'], true);
  printRow(['Sluice', ...halves('db_query')]);
  printRow(['Of that, in the runtime and the database', ...halves('runtime')]);
  printRow(['A tool that only calls the driver', ...halves('probe_tool')]);
  printRow(['Of that, in the driver and the database', ...halves('driver')]);
  await editor.close();
}
