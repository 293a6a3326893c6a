import * as vscode from 'vscode';
import type { Sluice } from '../sluice';

const FIRST_QUERIES = `-- A generated tea and coffee shop, running inside Sluice.
-- In Chat, try: @sluice Which country spends the most on green tea?

SELECT * FROM monthly_revenue ORDER BY month;

-- Slow for want of an index.
SELECT c.name, (SELECT max(v.viewed_at) FROM page_views v WHERE v.customer_id = c.id) AS last_seen
FROM customers c
WHERE c.country = 'JP'
ORDER BY c.id
LIMIT 40;`;

export function registerSample(sluice: Sluice): void {
  sluice.command('sluice.openSample', () => openSample(sluice));
  // `npm start` opens a development window, which should land on the sample.
  if (sluice.context.extensionMode === vscode.ExtensionMode.Development) void vscode.commands.executeCommand('sluice.openSample');
}

async function openSample(sluice: Sluice): Promise<string> {
  const connections = sluice.store.current();
  let name = [...connections].find(([, { url }]) => /^sample:/i.test(url))?.[0];
  if (name === undefined) {
    name = 'sample';
    for (let number = 2; connections.has(name); number++) name = `sample ${number}`;
    await sluice.store.add(name, { url: 'sample:', access: 'read' });
  }
  await sluice.activate(name);
  await vscode.commands.executeCommand('sluice.revealConnection', name);
  await vscode.commands.executeCommand('sluice.openStatement', { connection: name, sql: FIRST_QUERIES });
  await vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');
  return name;
}
