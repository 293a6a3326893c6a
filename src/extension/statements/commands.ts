import * as vscode from 'vscode';
import { SluiceError } from '../../errors/sluice-error';
import type { ExplorerNode } from '../explorer/explorer-node';
import { openPlanPanel } from '../plans/open';
import { wasCancelled } from '../progress';
import type { Sluice } from '../sluice';
import { rowCommand } from '../trees/row-command';
import { chosenStatements, rememberConnection } from './sql-files';
import type { StatementTarget } from './statement-target';

const PREVIEW_ROWS = 200;

export function registerStatementCommands(sluice: Sluice): void {
  const problems = vscode.languages.createDiagnosticCollection('sluice');
  sluice.own(
    problems,
    vscode.workspace.onDidChangeTextDocument(
      ({ document, contentChanges }) => contentChanges.length > 0 && problems.delete(document.uri),
    ),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => problems.delete(uri)),
  );
  const running = () => import('./run');

  sluice.command('sluice.runQuery', async (place?: unknown) => {
    const chosen = await chosenStatements(sluice, place);
    if (!chosen) return;
    const { document, connection, statements } = chosen;
    const { version } = document;
    problems.delete(document.uri);
    for (const { sql, start } of statements) {
      try {
        await (await running()).runStatement(sluice, { connection, sql });
      } catch (error) {
        if (error instanceof SluiceError && !wasCancelled(error) && document.version === version) {
          problems.set(document.uri, [problemAt(document, start, sql, error)]);
        }
        throw error;
      }
    }
  });
  sluice.command('sluice.openInGrid', async (target: StatementTarget) => (await running()).readIntoGrid(sluice, target));
  rowCommand(sluice, 'sluice.previewRows', async ({ connection, preview }: ExplorerNode) =>
    (await running()).readIntoGrid(sluice, { connection, ...preview! }, PREVIEW_ROWS),
  );
  for (const [command, profile] of Object.entries({ 'sluice.showPlan': false, 'sluice.showProfile': true })) {
    sluice.command(command, (target: StatementTarget & { connection: string }) =>
      openPlanPanel(sluice, { ...target, profile }, { preserveFocus: true }),
    );
  }

  sluice.command('sluice.openStatement', async ({ connection, sql }: StatementTarget) => {
    const document = await vscode.workspace.openTextDocument({ language: 'sql', content: `${sql}\n` });
    await rememberConnection(sluice, document, connection);
    await vscode.window.showTextDocument(document, { preserveFocus: true, preview: false });
  });
  sluice.command('sluice.insertStatement', async (target: StatementTarget) => {
    const editor = vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors[0];
    if (!editor) return vscode.commands.executeCommand('sluice.openStatement', target);
    await editor.edit((edit) => edit.insert(editor.selection.active, target.sql));
  });
}

/** Underlines the word that the server points at, or the whole statement when it points nowhere. */
function problemAt(document: vscode.TextDocument, start: number, sql: string, { message, details, reason }: SluiceError) {
  const from = Math.min(details.position ?? 0, sql.length - 1);
  const length = details.position === undefined ? sql.length : (/^[\p{L}\p{N}_$."`]+/u.exec(sql.slice(from))?.[0].length ?? 1);
  const range = new vscode.Range(document.positionAt(start + from), document.positionAt(start + from + length));
  return Object.assign(new vscode.Diagnostic(range, message), { source: 'Sluice', code: details.server_code ?? reason.name });
}
