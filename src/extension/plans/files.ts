import { basename } from 'node:path';
import * as vscode from 'vscode';
import { plainText } from '../plain-text';
import type { Sluice } from '../sluice';
import { documentFromFile } from './documents';
import type { PlanDocument } from './messages';
import { PlanPanel } from './panel';

type Choice = vscode.QuickPickItem & { panel?: PlanPanel; uri?: vscode.Uri };

export async function openPlan(sluice: Sluice, uri?: vscode.Uri): Promise<void> {
  const plan = await (uri ? documentFromFile(sluice, uri) : (activeText(sluice) ?? chosenFile(sluice, 'Open Plan')));
  if (plan) await PlanPanel.create(sluice).show({ plan });
}

/** From the Explorer, the second argument is every selected file. */
export async function comparePlans(sluice: Sluice, uri?: vscode.Uri, others?: unknown): Promise<void> {
  const [first = uri, second] = Array.isArray(others)
    ? (others as vscode.Uri[])
    : others instanceof vscode.Uri
      ? [uri, others]
      : [];
  const panel = first ? undefined : [...PlanPanel.open].find(({ view, contents }) => view.active && contents.plan);
  const one =
    panel?.contents.plan ??
    (await (first
      ? documentFromFile(sluice, first)
      : (activeText(sluice) ?? chosenFile(sluice, 'Compare Plans: the earlier one'))));
  if (!one) return;
  const choice: Omit<Choice, 'label'> | undefined = second ? { uri: second } : await choose(one, panel);
  const other =
    choice &&
    (choice.panel?.contents.plan ??
      (await (choice.uri ? documentFromFile(sluice, choice.uri) : chosenFile(sluice, 'Compare Plans'))));
  if (!other) return;
  // Of two panels, the one that was opened first is the "before".
  const order = [...PlanPanel.open];
  const reversed = panel && choice.panel && order.indexOf(choice.panel) < order.indexOf(panel);
  await PlanPanel.create(sluice).show(reversed ? { baseline: other, plan: one } : { baseline: one, plan: other });
}

/** The active editor's selection, or all of it. A file of SQL is a query and not a plan, unless a part is selected. */
function activeText({ backend }: Sluice): Promise<PlanDocument> | undefined {
  const { document, selection } = vscode.window.activeTextEditor ?? {};
  if (!document || !selection || (selection.isEmpty && (document.fileName.endsWith('.sql') || document.getText().trim() === '')))
    return undefined;
  const text = document.getText(selection.isEmpty ? undefined : selection);
  return backend.ask('planFromText', { text, title: basename(document.uri.path) });
}

async function chosenFile(sluice: Sluice, title: string): Promise<PlanDocument | undefined> {
  const [uri] = (await vscode.window.showOpenDialog({ title })) ?? [];
  return uri && documentFromFile(sluice, uri);
}

async function choose(one: PlanDocument, own: PlanPanel | undefined): Promise<Choice | undefined> {
  const panels = [...PlanPanel.open].reverse().flatMap((panel) => {
    const { plan } = panel.contents;
    return plan && panel !== own
      ? { label: `$(type-hierarchy) ${plainText(plan.title)}`, description: `${plan.findings.length} finding(s)`, panel }
      : [];
  });
  const files = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap(({ input, label, isActive, group }) => {
      const usable = input instanceof vscode.TabInputText && !(isActive && group.isActive) && !label.endsWith('.sql');
      return usable ? { label: `$(file) ${plainText(label)}`, uri: input.uri } : [];
    });
  const browse = { label: '$(folder-opened) Choose a File…' };
  const choices: Choice[] = [...panels, ...files, browse];
  return choices.length === 1
    ? browse
    : vscode.window.showQuickPick(choices, { placeHolder: plainText(`Compare ${one.title} with`) });
}
