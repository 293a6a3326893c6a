import * as vscode from 'vscode';
import { servicesIn } from '../../runtime/connections/discovery/compose-file';
import { connectionsIn, readVariables } from '../../runtime/connections/discovery/env-file';
import type { Found } from '../../runtime/connections/discovery/found';

const FILES = '**/{.env,.env.*,*.env,compose*.yml,compose*.yaml,docker-compose*.yml,docker-compose*.yaml}';
const ELSEWHERE = '**/{node_modules,.git,vendor,.venv}/**';
const [MOST_FILES, MOST_BYTES, SEARCH_MS] = [50, 256 * 1024, 3000];

/** What a trusted workspace's `.env` and compose files describe. It only reads them. */
export async function workspaceConnections(): Promise<(Found & { file: string })[]> {
  if (!vscode.workspace.isTrusted) return [];
  const search = new vscode.CancellationTokenSource();
  const timer = setTimeout(() => search.cancel(), SEARCH_MS);
  const uris = await vscode.workspace.findFiles(FILES, ELSEWHERE, MOST_FILES, search.token);
  clearTimeout(timer);
  const real = uris.filter(({ path }) => !/\.(example|sample|template|dist)$/.test(path));
  const lists = real
    .sort((a, b) => a.path.length - b.path.length)
    .map(async (uri) => {
      const text = await read(uri);
      const found = /\.ya?ml$/.test(uri.path)
        ? await servicesIn(text, (name) => read(vscode.Uri.joinPath(uri, '..', name)))
        : connectionsIn(await readVariables(text));
      return found.map((one) => ({ ...one, file: vscode.workspace.asRelativePath(uri) }));
    });
  // A file that does not parse offers nothing.
  const all = (await Promise.allSettled(lists)).flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
  return all.filter((one, index) => all.findIndex(({ url, password }) => url === one.url && password === one.password) === index);
}

/** Empty for a file that is missing, too large, or outside the workspace. */
async function read(uri: vscode.Uri): Promise<string> {
  try {
    if (!vscode.workspace.getWorkspaceFolder(uri) || (await vscode.workspace.fs.stat(uri)).size > MOST_BYTES) return '';
    return new TextDecoder().decode(await vscode.workspace.fs.readFile(uri));
  } catch {
    return '';
  }
}
