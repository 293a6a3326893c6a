import * as vscode from 'vscode';
import type { Sluice } from '../sluice';
import { chosenStatements } from '../statements/sql-files';
import { openPlanPanel } from './open';

export function registerPlans(sluice: Sluice): void {
  const asUri = (value: unknown) => (value instanceof vscode.Uri ? value : undefined);
  sluice.command('sluice.explainQuery', (place: unknown) => planOfStatement(sluice, false, place));
  sluice.command('sluice.profileQuery', (place: unknown) => planOfStatement(sluice, true, place));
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

async function planOfStatement(sluice: Sluice, profile: boolean, place: unknown): Promise<void> {
  const chosen = await chosenStatements(sluice, place);
  if (!chosen) return;
  if (chosen.statements.length > 1) throw new Error('Select one query: a plan is of one statement.');
  const { sql } = chosen.statements[0]!;
  // A Doris query id, copied from a log or a list of slow queries, stands for that query's profile.
  const query_id = profile ? /^\s*([\da-f]{1,16}-[\da-f]{1,16})\s*$/.exec(sql)?.[1] : undefined;
  await openPlanPanel(sluice, { connection: chosen.connection, ...(query_id ? { query_id } : { sql }), profile });
}
