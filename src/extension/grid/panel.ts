import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { messageOf } from '../../errors/sluice-error';
import { copy } from '../clipboard';
import { hostPage } from '../page-host';
import { plainText } from '../plain-text';
import type { Sluice } from '../sluice';
import type { ExportFormat, FromGrid, GridHeader, ToGrid } from './messages';

const BYTES_A_MESSAGE = 1024 * 1024;

let view: vscode.WebviewPanel | undefined;
let shown: { header: GridHeader; rows: ArrayBuffer };
let sending = 0;

/** There is one grid, beside the editor. Each result replaces the last, and never takes the focus. */
export function showGrid(sluice: Sluice, header: Omit<GridHeader, 'id'>, rows: ArrayBuffer): void {
  shown = { header: { ...header, id: randomUUID() }, rows };
  if (view) {
    view.reveal(undefined, true);
    return void send(view.webview);
  }
  view = vscode.window.createWebviewPanel('sluice.grid', 'Results', {
    viewColumn: vscode.ViewColumn.Beside,
    preserveFocus: true,
  });
  const { webview } = view;
  view.onDidDispose(() => ((view = undefined), (shown = { ...shown, rows: new ArrayBuffer(0) })));
  webview.onDidReceiveMessage(async (message: FromGrid) => {
    if (message.type === 'ready') await send(webview);
    else if (message.type === 'copy') await copy(message.text, 'to the clipboard');
    else await save(message.text, message.format).catch((error) => vscode.window.showErrorMessage(plainText(messageOf(error))));
  });
  hostPage(webview, sluice.context, 'grid');
}

async function send(webview: vscode.Webview): Promise<void> {
  const { header, rows } = shown;
  const turn = ++sending;
  const post = (message: ToGrid) => webview.postMessage(message);
  await post({ type: 'header', header });
  for (let from = 0; from < rows.byteLength && turn === sending && view; from += BYTES_A_MESSAGE) {
    const end = from + BYTES_A_MESSAGE;
    await post({ type: 'rows', id: header.id, part: rows.slice(from, end), last: end >= rows.byteLength });
  }
}

async function save(text: string, format: ExportFormat): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const uri = await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.joinPath(folder, `results.${format}`) });
  // Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
  if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(format === 'csv' ? `\uFEFF${text}` : text));
}
