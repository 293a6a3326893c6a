import * as vscode from 'vscode';
import type { Request } from '../../tools/schemas';
import type { Asker } from '../backend/state';
import { inlineCode } from '../plain-text';
import { signalOf } from '../progress';
import type { Sluice } from '../sluice';

/** Copilot writes an answer of over 8,000 characters to a file, and gives the model only its path. */
export const CHAT: Asker = { surface: 'chat', actor: 'agent', output: 'text', pageChars: 8000 };

/** The manifest's entries are generated from the catalog, so their names are the domains'. */
export function registerTools(sluice: Sluice): void {
  // Some editors built on VS Code have no tool API; the views work there all the same.
  if (!vscode.lm?.registerTool) return;
  const tools: { name: string }[] = sluice.context.extension.packageJSON.contributes.languageModelTools;
  for (const { name } of tools) sluice.own(vscode.lm.registerTool(name, toolFor(sluice, name)));
  const offerWrites = () =>
    vscode.commands.executeCommand(
      'setContext',
      'sluice.writesAllowed',
      sluice.connections().some(({ settings }) => settings.access === 'write'),
    );
  sluice.own(sluice.onDidChange(offerWrites));
  void offerWrites();
}

function toolFor(sluice: Sluice, name: string): vscode.LanguageModelTool<Request | undefined> {
  return {
    prepareInvocation: ({ input }) => ({ invocationMessage: new vscode.MarkdownString(progressLine(sluice, name, input)) }),
    async invoke({ input }, token) {
      const text = await sluice.backend.ask('callForText', { asker: CHAT, tool: name, input }, signalOf(token));
      if (token.isCancellationRequested) throw new vscode.CancellationError();
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
    },
  };
}

/** The editor does not enforce the input schema, so nothing here may count on the input's shape. */
const text = (value: unknown) => (typeof value === 'string' ? value : undefined);

function onlyGranted(sluice: Sluice) {
  const granted = sluice.connections().filter(({ settings }) => settings.access !== 'none');
  return granted.length === 1 ? granted[0] : undefined;
}

function progressLine(sluice: Sluice, tool: string, input: Request | undefined): string {
  const connection = text(input?.connection) ?? (sluice.active ?? onlyGranted(sluice))?.name;
  const child = /^\w{1,64}$/.test(text(input?.child_tool) ?? '') ? input!.child_tool! : `list ${tool} capabilities`;
  const subject = ['sql', 'command', 'table', 'question'].map((name) => text(input?.arguments?.[name])).find(Boolean);
  const action = child[0]!.toUpperCase() + child.slice(1).replaceAll('_', ' ');
  return `${action}${connection ? ` on ${inlineCode(connection, 60)}` : ''}${subject ? `: ${inlineCode(subject)}` : ''}`;
}
