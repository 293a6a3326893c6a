import type * as vscode from 'vscode';
import { registerActivity } from './activity/view';
import { registerTools } from './agent/tools';
import { registerCapabilities } from './capabilities/view';
import { registerParticipant } from './chat/participant';
import { registerTableAttachments } from './chat/table-attachments';
import { registerConnectionCommands } from './connections/commands';
import { registerLooseningReview } from './connections/loosening-review';
import { registerSample } from './connections/sample';
import { registerStatusBar } from './connections/status-bar';
import { registerExplorer } from './explorer/view';
import { registerOperations } from './operations/commands';
import { registerOtherAgents } from './other-agents/connect';
import { registerAttachListener } from './other-agents/listener';
import { registerPlans } from './plans/commands';
import { Sluice } from './sluice';
import { registerCodeLenses } from './statements/code-lenses';
import { registerStatementCommands } from './statements/commands';
import { registerSchemaHelp } from './statements/schema-help';

const FEATURES: readonly ((sluice: Sluice) => void)[] = [
  registerTools,
  registerConnectionCommands,
  registerLooseningReview,
  registerStatusBar,
  registerExplorer,
  registerCapabilities,
  registerOperations,
  registerActivity,
  registerStatementCommands,
  registerCodeLenses,
  registerSchemaHelp,
  registerParticipant,
  registerTableAttachments,
  registerOtherAgents,
  registerAttachListener,
  registerSample,
  registerPlans,
];

let sluice: Sluice | undefined;

export function activate(context: vscode.ExtensionContext): void {
  sluice = new Sluice(context);
  for (const register of FEATURES) register(sluice);
}

export async function deactivate(): Promise<void> {
  await sluice?.backend.close();
}
