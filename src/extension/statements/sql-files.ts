import * as vscode from 'vscode';
import { statementAt, type Span } from '../../sql/split';
import { activeOrChosen } from '../connections/choose';
import type { NamedConnection, Sluice } from '../sluice';
import { StatementPlace } from './statement-place';

export const SQL_DOCUMENTS: vscode.DocumentSelector = ['sql', 'mysql', 'postgres', 'pgsql', 'redis'].map((language) => ({
  language,
}));

const keyOf = ({ uri }: vscode.TextDocument) => `fileConnection:${uri}`;

/** The connection that a file runs on: the one it was given or first ran on, and until then the active one. */
export function connectionOf(sluice: Sluice, document: vscode.TextDocument): NamedConnection | undefined {
  const remembered = sluice.context.workspaceState.get(keyOf(document));
  // A file whose connection is gone must not quietly run on another.
  return remembered === undefined ? sluice.active : sluice.connections().find(({ name }) => name === remembered);
}

export async function rememberConnection(sluice: Sluice, document: vscode.TextDocument, name: string | undefined): Promise<void> {
  await sluice.context.workspaceState.update(keyOf(document), name);
}

export function statementsOf(sluice: Sluice, document: vscode.TextDocument, text: string, near?: number): Promise<Span[]> {
  return sluice.backend.ask('split', { connection: connectionOf(sluice, document)?.name, text, near });
}

export interface FileStatements {
  readonly document: vscode.TextDocument;
  readonly connection: string;
  readonly statements: readonly { sql: string; start: number }[];
}

/** What a query command acts on: the statement that a CodeLens names, else the selection, else the statement at the cursor. */
export async function chosenStatements(sluice: Sluice, argument?: unknown): Promise<FileStatements | undefined> {
  const editor = vscode.window.activeTextEditor;
  const fromLens = argument instanceof StatementPlace;
  const document = fromLens ? await vscode.workspace.openTextDocument(argument.uri) : editor?.document;
  if (!document) throw new Error('Open a file of SQL, and put the cursor in a statement.');
  const remembered = sluice.context.workspaceState.get(keyOf(document));
  const connection = remembered === undefined ? await activeOrChosen(sluice) : connectionOf(sluice, document)?.name;
  if (connection === undefined && remembered === undefined) return undefined;
  if (connection === undefined)
    throw new Error(`This file ran on ${remembered}, which is gone. Choose another at the top of the file.`);
  await rememberConnection(sluice, document, connection);

  const selection = fromLens || editor!.selection.isEmpty ? undefined : editor!.selection;
  const from = selection ? document.offsetAt(selection.start) : 0;
  const text = document.getText(selection);
  const cursor = fromLens ? argument.offsetIn(text) : document.offsetAt(editor!.selection.active);
  // How a file splits depends on the server's own rules.
  await sluice.backend.ask('server', connection);
  const all = await statementsOf(sluice, document, text, selection ? undefined : cursor);
  const spans = selection ? all : [statementAt(text, all, cursor) ?? []].flat();
  if (spans.length === 0) throw new Error('There is no statement at the cursor.');
  return {
    document,
    connection,
    statements: spans.map(({ start, end }) => ({ sql: text.slice(start, end), start: from + start })),
  };
}
