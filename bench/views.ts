import { longestBlock } from './interfaces';

const inFile = (editor, command, line, character) =>
  editor.evaluate(
    async (vscode, [command, ...place]) =>
      void (await vscode.commands.executeCommand(
        command,
        vscode.window.activeTextEditor.document.uri,
        new vscode.Position(...place),
      )),
    [command, line, character],
  );

async function openWithLenses(editor, file) {
  await editor.open(file);
  await editor.page.locator('.codelens-decoration a', { hasText: 'Explain' }).first().waitFor();
}

async function openTree(editor, shown) {
  await editor.command('sluice.revealConnection', 'bench');
  await editor.pane('Databases').getByText(shown).first().waitFor();
}

/** What a person does with the large inputs. */
const ON_SQL = {
  'The tree of 20,000 tables': (editor) => openTree(editor, /^20,0\d\d$/),
  async 'Go to Table, and 1,000 columns in the tree'(editor) {
    await editor.startCommand('sluice.goToTable');
    await editor.page.getByPlaceholder('A table in bench').fill('wide');
    await editor.pick(/^wide$/);
    await editor.row('Databases', 'note').waitFor();
  },
  async 'CodeLens, hover and completion in 5,000 statements'(editor) {
    await openWithLenses(editor, 'long.sql');
    await inFile(editor, 'vscode.executeHoverProvider', 4000, 10);
    await inFile(editor, 'vscode.executeCompletionItemProvider', 4000, 9);
  },
  async 'Running a 1 MiB statement from its file'(editor) {
    await openWithLenses(editor, 'mebibyte.sql');
    await editor.command('sluice.runQuery');
  },
  async 'A million cells in the grid'(editor) {
    await editor.command('sluice.openInGrid', { connection: 'bench', sql: 'SELECT * FROM wide' });
    await editor.webview().getByText('1,000 rows ·').waitFor();
  },
  'The profile of 5,000 partitions': (editor) =>
    editor.command('sluice.showProfile', { connection: 'bench', sql: 'SELECT * FROM parted' }),
};
const ON_REDIS = { 'The tree of a million keys': (editor) => openTree(editor, /\+ keys$/) };

/** For each thing that a person does, the longest that the extension host's thread was held. */
export async function holdsInViews(editor, engine) {
  const holds = {};
  for (const [title, act] of Object.entries(engine === 'redis' ? ON_REDIS : ON_SQL)) {
    await longestBlock(editor);
    await act(editor);
    holds[title] = await longestBlock(editor);
    await editor.command('workbench.action.closeAllEditors');
  }
  return holds;
}
