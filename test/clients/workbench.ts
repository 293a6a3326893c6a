import { join } from 'node:path';
import { eventually } from '../servers/process';

const SCREENSHOTS = join(__dirname, '../../.cache/screenshots');
export const PATIENCE_MS = 60_000;
const ATTEMPT_MS = 10_000;
const THEMES = {
  dark: ['Default Dark Modern', 'vs-dark'],
  light: ['Default Light Modern', 'vs'],
  contrast: ['Default High Contrast', 'hc-black'],
};

/** The editor drops a gesture that meets a redraw, such as a click on a lens that it is renewing. A person would try again. */
function repeatUntil(effect, gesture) {
  return eventually(async () => {
    await gesture();
    await effect.first().waitFor({ timeout: ATTEMPT_MS });
    return true;
  }, PATIENCE_MS);
}

/** What a person does in the editor's window. */
export function workbench(page, evaluate) {
  const quickInput = page.locator('.quick-input-widget');
  const pane = (title) => page.locator('.pane', { has: page.locator(`.pane-header h3.title:text-is("${title}")`) });
  const command = (...call) => evaluate(async (vscode, call) => void (await vscode.commands.executeCommand(...call)), call);
  const lens = (title) => page.locator('.codelens-decoration a', { hasText: title }).filter({ visible: true });
  // Rows are recycled and keep their old text hidden, so only what is visible counts.
  const pick = (label) => quickInput.locator('.monaco-list-row').getByText(label).filter({ visible: true }).first().click();

  return {
    /** Runs a command to its end. */
    command,
    /** Starts a command that will wait for the person. */
    startCommand: (...call) => evaluate((vscode, call) => void vscode.commands.executeCommand(...call), call),
    /** Calls a Language Model Tool, written `db_query.execute_query`, and gives its text. */
    tool(target, args, request) {
      const [name, child_tool] = target.split('.');
      const invoke = async (vscode, { name, input }) => (await vscode.lm.invokeTool(name, { input })).content[0].value;
      return evaluate(invoke, { name, input: { child_tool, arguments: args, ...request } });
    },
    open: (file) =>
      evaluate(async (vscode, file) => {
        await vscode.window.showTextDocument(vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, file));
      }, file),
    clipboard: () => evaluate((vscode) => vscode.env.clipboard.readText()),

    lens,
    useLens: (title, effect, index = 0) => repeatUntil(effect, () => lens(title).nth(index).click()),
    drag: (source, target, effect) =>
      repeatUntil(effect, async () => {
        await source.hover();
        await page.mouse.down();
        const { x, y, width, height } = await target.boundingBox();
        // A target accepts a drop only after the pointer has moved within it.
        for (const part of [0.3, 0.5]) await page.mouse.move(x + width * part, y + height / 2, { steps: 8 });
        await page.mouse.up();
      }),

    pane,
    /** The row with this label in the view with this title. */
    row: (title, label) => pane(title).locator('.monaco-list-row', { has: page.locator(`.label-name :text-is("${label}")`) }),
    menu: (row, label) =>
      eventually(async () => {
        const item = page.locator(`.monaco-menu .action-label:text-is("${label}")`);
        // The menu closes when anything takes the focus, and ignores a click that comes at once.
        if (!(await item.isVisible())) await row.click({ button: 'right' });
        await item.click({ delay: 250, timeout: ATTEMPT_MS });
        await item.waitFor({ state: 'hidden', timeout: ATTEMPT_MS });
        return true;
      }, PATIENCE_MS),
    /** Answers the input box whose text holds `prompt`. */
    async type(prompt, text) {
      await quickInput.getByText(prompt).first().waitFor();
      await quickInput.locator('input[type=text], input[type=password]').fill(text);
      await eventually(async () => (await quickInput.locator('.monaco-inputbox.error').count()) === 0);
      await page.keyboard.press('Enter');
    },
    quickInput,
    pick,
    /** Waits for the command's end: until then the tree scrolls, and the mouse could land on another row. */
    goToTable: (label) => Promise.all([command('sluice.goToTable'), pick(label)]),
    dialog: page.locator('.monaco-dialog-box'),
    press: (label) => page.locator('.monaco-dialog-box .monaco-button', { hasText: label }).click(),
    /** The content of the webview that is showing. */
    webview: () => page.frameLocator('iframe.webview.ready >> visible=true').frameLocator('#active-frame'),

    /** Types into the Chat view. The scripted model answers with `turns`, as described in the probe. */
    async chat(prompt, turns) {
      await evaluate(async (vscode, turns, model) => {
        Object.assign(model, { turns, requests: [] });
        await vscode.lm.selectChatModels({ vendor: 'scripted' });
        await vscode.commands.executeCommand('workbench.action.chat.open');
        await vscode.commands.executeCommand('workbench.action.chat.changeModel', {
          vendor: 'scripted',
          id: 'scripted',
          family: 'scripted',
        });
      }, turns);
      await command('workbench.action.chat.open', { query: prompt });
    },
    lastResponse: page.locator('.interactive-session .interactive-response').last(),
    modelRequests: () => evaluate((_vscode, _, model) => model.requests),

    async theme(name) {
      const [theme, className] = THEMES[name];
      await evaluate((vscode, theme) => vscode.workspace.getConfiguration().update('workbench.colorTheme', theme, true), theme);
      await page.locator(`.monaco-workbench.${className}`).waitFor();
    },
    /** Saves `.cache/screenshots/<name>.png`. */
    screenshot: (name) => page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) }),
  };
}
