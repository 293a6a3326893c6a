import * as vscode from 'vscode';
import { chooseConnection } from '../connections/choose';
import { plainText } from '../plain-text';
import type { Sluice } from '../sluice';
import { connectionOf, rememberConnection, SQL_DOCUMENTS, statementsOf } from './sql-files';
import { StatementPlace } from './statement-place';

const RUN = { title: '$(play) Run', command: 'sluice.runQuery' };
const PLANS = [
  { title: 'Explain', command: 'sluice.explainQuery' },
  { title: 'Profile', command: 'sluice.profileQuery' },
];
/** Only the statements near those in view have lenses. */
const LINES_BEFORE_RENEWAL = 500;
const QUERY_START = /^(\(|(select|with|values|table)\b)/i;

/** Most of a long file is never looked at, so a lens gets its command only when it comes into view. */
class StatementLens extends vscode.CodeLens {
  constructor(
    range: vscode.Range,
    readonly resolved: vscode.Command,
  ) {
    super(range);
  }
}

export function registerCodeLenses(sluice: Sluice): void {
  const changes = new vscode.EventEmitter<void>();
  /** The line that was in view when a file's lenses were made. */
  const centres = new WeakMap<vscode.TextDocument, number>();
  const provider: vscode.CodeLensProvider<StatementLens> = {
    onDidChangeCodeLenses: changes.event,
    async provideCodeLenses(document) {
      if (sluice.connections().length === 0) return [];
      const text = document.getText();
      const title = `$(database) ${plainText(connectionOf(sluice, document)?.name ?? 'Choose a connection')}`;
      const choose = {
        title,
        tooltip: "This file's connection",
        command: 'sluice.chooseFileConnection',
        arguments: [document.uri],
      };
      const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
      const top = editors.find((editor) => editor?.document === document)?.visibleRanges[0]?.start ?? new vscode.Position(0, 0);
      centres.set(document, top.line);
      const lenses = (await statementsOf(sluice, document, text, document.offsetAt(top))).flatMap(({ start }) => {
        const position = document.positionAt(start);
        const actions = QUERY_START.test(text.slice(start, start + 8)) ? [RUN, ...PLANS] : [RUN];
        const place = new StatementPlace(document.uri, text, start);
        return actions.map(
          (action) => new StatementLens(new vscode.Range(position, position), { ...action, arguments: [place] }),
        );
      });
      return [new StatementLens(new vscode.Range(0, 0, 0, 0), choose), ...lenses];
    },
    resolveCodeLens: (lens) => Object.assign(lens, { command: lens.resolved }),
  };
  sluice.own(
    changes,
    sluice.onDidChange(() => changes.fire()),
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor: { document }, visibleRanges: [range] }) => {
      const centre = centres.get(document);
      if (range && centre !== undefined && Math.abs(range.start.line - centre) > LINES_BEFORE_RENEWAL) changes.fire();
    }),
    vscode.languages.registerCodeLensProvider(SQL_DOCUMENTS, provider),
    // The next untitled file gets the same name.
    vscode.workspace.onDidCloseTextDocument((document) => document.isUntitled && rememberConnection(sluice, document, undefined)),
  );
  sluice.command('sluice.chooseFileConnection', async (uri?: vscode.Uri) => {
    const document = uri ? await vscode.workspace.openTextDocument(uri) : vscode.window.activeTextEditor?.document;
    const name = document && (await chooseConnection(sluice, 'The connection for this file'));
    if (name === undefined) return;
    await rememberConnection(sluice, document!, name);
    changes.fire();
  });
}
