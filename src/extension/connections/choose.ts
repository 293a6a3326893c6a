import * as vscode from 'vscode';
import { plainText } from '../plain-text';
import type { Sluice } from '../sluice';
import { ACCESS_WORDS, shownUrl } from './labels';

/** Gives the chosen connection's name. Adding one is a choice too. */
export async function chooseConnection(sluice: Sluice, placeHolder: string): Promise<string | undefined> {
  const items: (vscode.QuickPickItem & { name?: string; command?: string })[] = sluice
    .connections()
    .map(({ name, settings }) => ({
      name,
      label: plainText(name),
      description: ACCESS_WORDS[settings.access],
      detail: plainText(shownUrl(settings.url)),
    }));
  if (items.length === 0) items.push({ label: '$(beaker) Try the Sample', command: 'sluice.openSample' });
  items.push({ label: '$(add) Add Connection…', command: 'sluice.addConnection' });
  const picked = await vscode.window.showQuickPick(items, { placeHolder });
  return picked?.command ? vscode.commands.executeCommand<string | undefined>(picked.command) : picked?.name;
}

/** The active connection's name. With none, the person chooses one, and it becomes the active one. */
export async function activeOrChosen(sluice: Sluice): Promise<string | undefined> {
  if (sluice.active) return sluice.active.name;
  const name = await chooseConnection(sluice, 'Choose the active connection');
  if (name !== undefined) await sluice.activate(name);
  return name;
}
