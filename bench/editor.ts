import { join } from 'node:path';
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
      const bare = async () =>
        new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(JSON.stringify((await client.query(sql)).rows))]);
      vscode.lm.registerTool('probe_tool', { invoke: bare });
      const times = { db_query: [], probe_tool: [] };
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
  const [cold, warm] = [0, 600].map((from) => (name) => median(times[name].slice(from, from + 600)));
  printRow(['A one-row tool call, after 600 to warm up', figure(warm('db_query'))]);
  printRow(['The same through a tool that only calls the driver', figure(warm('probe_tool'))]);
  printRow(['The difference during the warm-up', figure(cold('db_query') - cold('probe_tool'))]);
  await editor.close();
}
