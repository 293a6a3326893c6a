import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';

/** Loads `webview/<page>/main.ts` into a webview. The page can run only its own script, and can reach no address. */
export function hostPage(webview: vscode.Webview, { extensionUri }: vscode.ExtensionContext, page: string): void {
  const folder = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
  const address = (extension: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, `${page}.${extension}`));
  const nonce = randomBytes(16).toString('hex');
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  // The toolkit takes the nonce for its own styles from the second meta element.
  webview.html = `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none';
      script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; font-src ${webview.cspSource}">
    <meta property="csp-nonce" content="${nonce}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" nonce="${nonce}" href="${address('css')}">
  </head>
  <body><script nonce="${nonce}" src="${address('js')}"></script></body>
</html>`;
}
