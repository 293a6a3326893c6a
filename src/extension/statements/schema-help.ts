import * as vscode from 'vscode';
import type { Sluice } from '../sluice';
import { connectionOf, SQL_DOCUMENTS, statementsOf } from './sql-files';

/** Longer statements are data loads, where help would only cost time. */
const LONGEST_STATEMENT = 100_000;

/** Hover and completion. */
export function registerSchemaHelp(sluice: Sluice): void {
  async function help<Kind extends 'completions' | 'hover'>(
    kind: Kind,
    document: vscode.TextDocument,
    position: vscode.Position,
  ) {
    const connection = connectionOf(sluice, document)?.name;
    if (connection === undefined) return undefined;
    const [text, cursor] = [document.getText(), document.offsetAt(position)];
    const span = (await statementsOf(sluice, document, text, cursor)).findLast(({ start }) => start <= cursor);
    if (!span || span.end - span.start > LONGEST_STATEMENT || text.slice(span.end, cursor).includes(';')) return undefined;
    const statement = text.slice(span.start, Math.max(span.end, cursor));
    // Typing is no time to hear that the server is down. Running a statement says so.
    return sluice.backend.ask(kind, { connection, statement, cursor: cursor - span.start }).catch(() => undefined);
  }

  const completion: vscode.CompletionItemProvider = {
    async provideCompletionItems(document, position) {
      const list = await help('completions', document, position);
      return list && { ...list, items: list.items.map((item) => ({ ...item, kind: vscode.CompletionItemKind[item.kind] })) };
    },
  };
  sluice.own(
    vscode.languages.registerCompletionItemProvider(SQL_DOCUMENTS, completion, '.'),
    vscode.languages.registerHoverProvider(SQL_DOCUMENTS, {
      async provideHover(document, position) {
        const hover = await help('hover', document, position);
        return (
          hover &&
          new vscode.Hover(new vscode.MarkdownString().appendCodeblock(hover.code, 'sql').appendText(hover.comment ?? ''))
        );
      },
    }),
  );
}
