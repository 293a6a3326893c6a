import type * as vscode from 'vscode';
import { registerTools } from './agent/tools';
import { registerCapabilities } from './capabilities/view';
import { registerConnectionCommands } from './connections/commands';
import { registerLooseningReview } from './connections/loosening-review';
import { registerSample } from './connections/sample';
import { registerStatusBar } from './connections/status-bar';
import { registerExplorer } from './explorer/view';
import { registerPlans } from './plans/commands';
import { Sluice } from './sluice';

const FEATURES: readonly ((sluice: Sluice) => void)[] = [
  registerTools,
  registerConnectionCommands,
  registerLooseningReview,
  registerStatusBar,
  registerExplorer,
  registerCapabilities,
  registerSample,
  registerPlans,
];

let sluice: Sluice | undefined;

export function activate(context: vscode.ExtensionContext): void {
  sluice = new Sluice(context);
  for (const register of FEATURES) register(sluice);
}

export async function deactivate(): Promise<void> {
  await sluice?.runtime.close();
}
