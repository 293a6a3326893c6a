import { tableDragging } from '../chat/table-attachments';
import { copy } from '../clipboard';
import { activeOrChosen } from '../connections/choose';
import { pickAmongMany } from '../long-pick';
import { plainText } from '../plain-text';
import type { Sluice } from '../sluice';
import { NodeTree, type TreeNode } from '../trees/node-tree';
import { rowCommand } from '../trees/row-command';
import { connectionNode, looseningNode } from './connection-node';
import { byName, type ExplorerNode } from './explorer-node';
import { tablesIn } from './table-folders';

export function registerExplorer(sluice: Sluice): void {
  const tree = new NodeTree(
    'sluice.explorer',
    () => [
      ...sluice.store.loosenings().map(looseningNode),
      ...sluice
        .connections()
        .sort((a, b) => byName(a.name, b.name))
        .map((connection) => connectionNode(sluice, connection)),
    ],
    { dragAndDropController: tableDragging },
  );
  sluice.own(
    tree,
    sluice.onDidChange(() => tree.refresh()),
  );
  sluice.command('sluice.refreshExplorer', (node?: TreeNode) => tree.refresh(node?.key === undefined ? undefined : node));
  rowCommand(sluice, 'sluice.copyName', ({ sqlName }: ExplorerNode) => sqlName && copy(sqlName, 'the name'));
  sluice.command('sluice.goToTable', () => goToTable(sluice, tree));
  sluice.command('sluice.revealConnection', (name: string) => tree.reveal((node) => node.key === name, Boolean));
}

async function goToTable(sluice: Sluice, tree: NodeTree): Promise<void> {
  const name = await activeOrChosen(sluice);
  if (name === undefined) return;
  const tables = await tablesIn(await sluice.backend.ask('tables', { connection: name, scope: {} }));
  const items = tables.map((table) => ({ label: plainText(table.sqlName), description: plainText(table.comment ?? ''), table }));
  const picked = await pickAmongMany(items, { placeHolder: `A table in ${name}`, matchOnDescription: true });
  if (!picked) return;
  const onPath = (node: Partial<ExplorerNode>) => node.connection === name && (node.leadsTo?.(picked.table) ?? node.key === name);
  await tree.reveal(onPath, (node) => 'table' in node);
}
