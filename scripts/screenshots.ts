// Makes the README's picture of the editor, on the sample. The model's words are scripted; the rows are real.
import { startEditor } from '../test/clients/editor';

const SQL = `SELECT c.country, sum(i.quantity * i.unit_price) AS spent
FROM order_items i
JOIN products p ON p.id = i.product_id
JOIN orders o ON o.id = i.order_id
JOIN customers c ON c.id = o.customer_id
WHERE p.name LIKE '%green tea'
GROUP BY 1 ORDER BY 2 DESC`;

async function main() {
  const editor = await startEditor({
    connections: { sample: { url: 'sample:', access: 'read' } },
    files: { 'tea.sql': `${SQL};\n` },
    size: [1440, 860],
    settings: { 'remote.autoForwardPorts': false },
  });
  await editor.command('sluice.revealConnection', 'sample');
  await editor.open('tea.sql');
  const [, [country, spent]] = (await editor.tool('db_query.execute_query', { sql: SQL }))
    .split('\n')
    .map((line) => line.split('\t'));
  const question = 'Which country spends the most on green tea?';
  await editor.chat(`@sluice ${question}`, [
    [{ name: 'db_catalog', input: { child_tool: 'get_schema_context', arguments: { question } } }],
    [{ name: 'db_query', input: { child_tool: 'execute_query', arguments: { sql: SQL } } }],
    [`**${country}**, with €${spent}.\n\n\`\`\`sql\n${SQL}\n\`\`\``],
  ]);
  await editor.lastResponse.getByText('Finished').waitFor();
  await editor.lastResponse.getByText('Open in Grid').click();
  await editor.webview().getByText(spent).waitFor();
  await editor.command('workbench.action.toggleEditorGroupLayout');
  await editor.page.waitForTimeout(2500);
  await editor.page.screenshot({ path: 'docs/images/chat.png' });
  await editor.close();
}

main().then(() => process.exit());
