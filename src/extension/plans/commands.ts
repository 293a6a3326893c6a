import * as vscode from 'vscode';
import { POSTGRES_FAMILY } from '../../engines/session';
import { statementAt } from '../../sql/split';
import { activeOrChosen } from '../connections/choose';
import type { Sluice } from '../sluice';
import { openPlanPanel } from './open';

export function registerPlans(sluice: Sluice): void {
  const asUri = (value: unknown) => (value instanceof vscode.Uri ? value : undefined);
  sluice.command('sluice.explainQuery', () => planOfStatement(sluice, false));
  sluice.command('sluice.profileQuery', () => planOfStatement(sluice, true));
  sluice.command('sluice.openPlan', async (uri: unknown) => (await import('./files')).openPlan(sluice, asUri(uri)));
  sluice.command('sluice.comparePlans', async (uri: unknown, others: unknown) =>
    (await import('./files')).comparePlans(sluice, asUri(uri), others),
  );
  sluice.own(
    vscode.window.registerWebviewPanelSerializer('sluice.plan', {
      async deserializeWebviewPanel(view, state: { panel?: string } | undefined) {
        if (!/^[\da-f-]{36}$/.test(state?.panel ?? '')) return void view.dispose();
        await (await import('./panel')).PlanPanel.restore(sluice, view, state!.panel!);
      },
    }),
  );
}

async function planOfStatement(sluice: Sluice, profile: boolean): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('Open a file of SQL, and put the cursor in a query.');
  const { document, selection } = editor;
  const connection = await activeOrChosen(sluice);
  if (connection === undefined) return;
  const { engine } = (await sluice.database(connection)).server;
  const text = document.getText();
  const span = statementAt(text, document.offsetAt(selection.active), POSTGRES_FAMILY.includes(engine) ? 'postgres' : 'mysql');
  const sql = selection.isEmpty ? span && text.slice(span.start, span.end) : document.getText(selection);
  if (!sql?.trim()) throw new Error('There is no query at the cursor.');
  await openPlanPanel(sluice, { connection, sql, profile });
}
