import * as vscode from 'vscode';
import { listenForAgents } from '../../runtime/attach/editor-socket';
import type { Sluice } from '../sluice';

/** Answers `sluice serve --attach`, so that stored passwords stay here and approvals appear here. */
export function registerAttachListener(sluice: Sluice): void {
  async function listen(): Promise<void> {
    const socket = await listenForAgents(sluice.home, ({ tool, input, output }, signal) =>
      sluice.backend.ask('call', { asker: { surface: 'attach', actor: 'agent', output }, tool, input }, signal),
    );
    sluice.own(
      socket,
      vscode.window.onDidChangeWindowState(({ focused }) => focused && socket.preferThis()),
    );
  }
  if (vscode.workspace.isTrusted) void listen();
  else sluice.own(vscode.workspace.onDidGrantWorkspaceTrust(listen));
}
