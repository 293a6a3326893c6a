import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { createConnectionsFile } from '../../runtime/connections/file';
import { passwordKey } from '../../runtime/connections/password';
import type { ConnectionSettings } from '../../runtime/connections/settings';
import { parseUrl } from '../../runtime/connections/url';
import type { ExplorerNode } from '../explorer/explorer-node';
import type { Sluice } from '../sluice';
import { addConnection, askPassword } from './add-connection';
import { chooseConnection } from './choose';

export function registerConnectionCommands(sluice: Sluice): void {
  /** From the tree the command gets its node; from the palette, the person chooses. */
  function connectionCommand(id: string, prompt: string, run: (name: string) => PromiseLike<unknown>): void {
    sluice.command(id, async (node?: ExplorerNode) => {
      const name = node?.connection ?? (await chooseConnection(sluice, prompt));
      if (name !== undefined) await run(name);
    });
  }
  function changeCommand(id: string, prompt: string, change: (name: string) => Promise<unknown>): void {
    connectionCommand(id, prompt, (name) => change(name).then(() => sluice.changed()));
  }

  sluice.command('sluice.addConnection', () => addConnection(sluice));
  sluice.command('sluice.editConnections', async () => {
    if (!existsSync(sluice.store.path)) createConnectionsFile(sluice.store.path);
    await vscode.window.showTextDocument(vscode.Uri.file(sluice.store.path));
  });
  connectionCommand('sluice.selectConnection', 'Choose the active connection', (name) => sluice.activate(name));
  changeCommand('sluice.grantAccess', 'Let agents read', (name) => sluice.store.setAccess(name, 'read'));
  changeCommand('sluice.withdrawAccess', 'Withdraw agent access to', (name) => sluice.store.setAccess(name, 'none'));
  changeCommand('sluice.setPassword', 'Store a password for', (name) => setPassword(sluice, name));
  changeCommand('sluice.removeConnection', 'Remove', (name) => removeConnection(sluice, name));
}

async function setPassword(sluice: Sluice, name: string): Promise<void> {
  const settings = sluice.store.current().get(name)!;
  const endpoint = parseUrl(settings.url);
  const password = await askPassword(endpoint, 'Leave it empty to forget the stored one.');
  if (password === undefined) return;
  const { secrets } = sluice.context;
  const key = passwordKey(endpoint, settings);
  await (password ? secrets.store(key, password) : secrets.delete(key));
  await sluice.backend.ask('reset', name);
}

async function removeConnection(sluice: Sluice, name: string): Promise<void> {
  const detail = 'Its stored password is forgotten too. The database itself is not touched.';
  if (!(await vscode.window.showWarningMessage(`Remove the connection "${name}"?`, { modal: true, detail }, 'Remove'))) return;
  const keys = new Map([...sluice.store.current()].map(([other, settings]) => [other, keyOrNothing(settings)]));
  const key = keys.get(name);
  keys.delete(name);
  await sluice.store.remove(name);
  if (key && ![...keys.values()].includes(key)) await sluice.context.secrets.delete(key);
}

function keyOrNothing(settings: ConnectionSettings): string | undefined {
  try {
    return passwordKey(parseUrl(settings.url), settings);
  } catch {
    return undefined;
  }
}
