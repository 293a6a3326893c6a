import * as vscode from 'vscode';
import type { ChildNode } from '../capabilities/child-node';
import type { TableNode } from '../explorer/explorer-node';
import { withCancel } from '../progress';
import type { Sluice } from '../sluice';
import { rowCommand } from '../trees/row-command';

const SCHEME = 'sluice-answer';

/** The children as a person uses them: from the Capabilities view, and from a table's menu. */
export function registerOperations(sluice: Sluice): void {
  const reports = new Map<string, string>();
  const changes = new vscode.EventEmitter<vscode.Uri>();
  const provider = {
    onDidChange: changes.event,
    provideTextDocumentContent: (uri: vscode.Uri) => reports.get(uri.toString()) ?? 'This answer is gone. Run it again.',
  };
  sluice.own(changes, vscode.workspace.registerTextDocumentContentProvider(SCHEME, provider));

  async function show(connection: string, target: string, title: string, args: object): Promise<void> {
    const report = await withCancel(title, (signal) => sluice.backend.ask('report', { connection, target, title, args }, signal));
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${title.replace(/[/\\]/g, ' ')}.md`, query: connection });
    reports.set(uri.toString(), report);
    changes.fire(uri);
    await vscode.commands.executeCommand('markdown.showPreview', uri);
  }

  rowCommand(sluice, 'sluice.runCapability', async (node: ChildNode) => {
    const args = await (await import('./ask-arguments')).askArguments(sluice, node);
    if (args) await show(node.connection, `${node.domain}.${node.child.name}`, node.child.title, args);
  });

  function onTable(command: string, child: string, title: string, argumentsFor: (target: TableNode['target']) => object) {
    rowCommand(sluice, command, ({ connection, table, target }: TableNode) =>
      show(connection, `db_governance.${child}`, `${title} of ${table.name}`, argumentsFor(target)),
    );
  }
  onTable('sluice.analyzeColumns', 'analyze_columns', 'Columns', (target) => ({ ...target, sample_ratio: 0.25 }));
  onTable('sluice.analyzeStorage', 'analyze_table_storage', 'Storage', (target) => ({
    ...target,
    include_indexes: true,
    include_partitions: true,
  }));
  onTable('sluice.traceLineage', 'trace_column_lineage', 'Lineage', ({ table, ...scope }) => ({ ...scope, object: table }));
}
