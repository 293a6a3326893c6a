import * as vscode from 'vscode';
import type { Sluice } from '../sluice';
import { connectionOf, SQL_DOCUMENTS, statementsOf } from '../statements/sql-files';

/** Longer statements are data loads, where help would only cost time. */
const LONGEST_STATEMENT = 100_000;

/** Hover and completion, from the index that `get_schema_context` keeps. */
export function registerSchemaHelp(sluice: Sluice): void {
  async function around(document: vscode.TextDocument, position: vscode.Position) {
    const connection = connectionOf(sluice, document);
    const [text, cursor] = [document.getText(), document.offsetAt(position)];
    const span = statementsOf(sluice, document).findLast(({ start }) => start <= cursor);
    if (!connection || !span || span.end - span.start > LONGEST_STATEMENT || text.slice(span.end, cursor).includes(';'))
      return undefined;
    try {
      const database = await sluice.database(connection.name);
      const statement = text.slice(span.start, Math.max(span.end, cursor));
      return [await database.schemaIndex({}), database.server.dialect, statement, cursor - span.start] as const;
    } catch {
      // Typing is no time to hear that the server is down. Running a statement says so.
      return undefined;
    }
  }

  const completion: vscode.CompletionItemProvider = {
    async provideCompletionItems(document, position) {
      const context = await around(document, position);
      return context && (await import('./completions')).completionsAt(...context);
    },
  };
  sluice.own(
    vscode.languages.registerCompletionItemProvider(SQL_DOCUMENTS, completion, '.'),
    vscode.languages.registerHoverProvider(SQL_DOCUMENTS, {
      async provideHover(document, position) {
        const context = await around(document, position);
        return context && (await import('./hover')).hoverAt(...context);
      },
    }),
  );
}
