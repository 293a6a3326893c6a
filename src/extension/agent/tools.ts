import * as vscode from 'vscode';
import { statementIn } from '../../tools/call-record';
import type { Request } from '../../tools/schemas';
import { inlineCode } from '../plain-text';
import { signalOf } from '../progress';
import type { Sluice } from '../sluice';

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
      const { text } = await sluice.call(sluice.agent('chat', signalOf(token)), name, input);
      if (token.isCancellationRequested) throw new vscode.CancellationError();
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
    },
  };
}

/** The editor does not enforce the input schema, so nothing here may count on the input's shape. */
const text = (value: unknown) => (typeof value === 'string' ? value : undefined);

export function subjectOf(input: Request | undefined): string | undefined {
  return statementIn(input) ?? text(input?.arguments?.table) ?? text(input?.arguments?.question);
}

function progressLine(sluice: Sluice, tool: string, input: Request | undefined): string {
  const granted = sluice.connections().filter(({ settings }) => settings.access !== 'none');
  const connection = text(input?.connection) ?? (sluice.active ?? (granted.length === 1 ? granted[0] : undefined))?.name;
  const child = /^\w{1,64}$/.test(text(input?.child_tool) ?? '') ? input!.child_tool! : `list ${tool} capabilities`;
  const subject = subjectOf(input);
  const action = child[0]!.toUpperCase() + child.slice(1).replaceAll('_', ' ');
  return `${action}${connection ? ` on ${inlineCode(connection, 60)}` : ''}${subject ? `: ${inlineCode(subject)}` : ''}`;
}
