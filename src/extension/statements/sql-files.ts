import * as vscode from 'vscode';
import type { Connection } from '../../runtime/connection';
import { parseUrl } from '../../runtime/connections/url';
import { splitStatements, statementAt, type Span, type Syntax } from '../../sql/split';
import { activeOrChosen } from '../connections/choose';
import type { Sluice } from '../sluice';

export const SQL_DOCUMENTS: vscode.DocumentSelector = ['sql', 'mysql', 'postgres', 'pgsql', 'redis'].map((language) => ({
  language,
}));

const keyOf = ({ uri }: vscode.TextDocument) => `fileConnection:${uri}`;

/** The connection that a file runs on: the one it was given or first ran on, and until then the active one. */
export function connectionOf(sluice: Sluice, document: vscode.TextDocument): Connection | undefined {
  const remembered = sluice.context.workspaceState.get(keyOf(document));
  // A file whose connection is gone must not quietly run on another.
  return remembered === undefined ? sluice.active : sluice.connections().find(({ name }) => name === remembered);
}

export async function rememberConnection(sluice: Sluice, document: vscode.TextDocument, name: string | undefined): Promise<void> {
  await sluice.context.workspaceState.update(keyOf(document), name);
}

/** Opening a file connects to nothing, so until the server is known its URL's scheme stands in. */
function syntaxOf(connection: Connection | undefined): Syntax {
  if (connection?.knownServer) return connection.knownServer;
  try {
    const { scheme } = parseUrl(connection?.settings.url ?? 'sample:');
    return { engine: scheme === 'sample' ? 'postgres' : scheme };
  } catch {
    return { engine: 'postgres' };
  }
}

const splits = new WeakMap<vscode.TextDocument, { state: string; spans: Span[] }>();

export function statementsOf(sluice: Sluice, document: vscode.TextDocument): Span[] {
  const syntax = syntaxOf(connectionOf(sluice, document));
  const state = `${document.version} ${syntax.engine} ${syntax.dialect?.id}`;
  if (splits.get(document)?.state !== state) splits.set(document, { state, spans: splitStatements(document.getText(), syntax) });
  return splits.get(document)!.spans;
}

export interface FileStatements {
  readonly document: vscode.TextDocument;
  readonly connection: string;
  readonly statements: readonly { sql: string; start: number }[];
}

/** What a query command acts on: the statement that a CodeLens names, else the selection, else the statement at the cursor. */
export async function chosenStatements(sluice: Sluice, uri?: unknown, offset?: unknown): Promise<FileStatements | undefined> {
  const editor = vscode.window.activeTextEditor;
  const fromLens = uri instanceof vscode.Uri && typeof offset === 'number';
  const document = fromLens ? await vscode.workspace.openTextDocument(uri) : editor?.document;
  if (!document) throw new Error('Open a file of SQL, and put the cursor in a statement.');
  const remembered = sluice.context.workspaceState.get(keyOf(document));
  const connection = remembered === undefined ? await activeOrChosen(sluice) : connectionOf(sluice, document)?.name;
  if (connection === undefined && remembered === undefined) return undefined;
  if (connection === undefined)
    throw new Error(`This file ran on ${remembered}, which is gone. Choose another at the top of the file.`);
  await rememberConnection(sluice, document, connection);

  const { server } = await sluice.database(connection);
  const text = document.getText();
  let spans: Span[];
  if (fromLens || editor!.selection.isEmpty) {
    const span = statementAt(
      text,
      statementsOf(sluice, document),
      fromLens ? offset : document.offsetAt(editor!.selection.active),
    );
    spans = span ? [span] : [];
  } else {
    const from = document.offsetAt(editor!.selection.start);
    spans = splitStatements(document.getText(editor!.selection), server).map(({ start, end }) => ({
      start: from + start,
      end: from + end,
    }));
  }
  if (spans.length === 0) throw new Error('There is no statement at the cursor.');
  return { document, connection, statements: spans.map(({ start, end }) => ({ sql: text.slice(start, end), start })) };
}
