import * as vscode from 'vscode';
import { messageOf } from '../../errors/sluice-error';
import { servicesIn } from '../../runtime/connections/discovery/compose-file';
import { connectionsIn } from '../../runtime/connections/discovery/env-file';
import type { Found } from '../../runtime/connections/discovery/found';
import { readVariables } from '../../runtime/files/dotenv';
import { textOf } from '../../runtime/files/settings-file';

const FILES = '**/{.env,.env.*,*.env,compose*.yml,compose*.yaml,docker-compose*.yml,docker-compose*.yaml}';
const ELSEWHERE = '**/{node_modules,.git,vendor,.venv}/**';
const [MOST_FILES, MOST_BYTES, SEARCH_MS] = [50, 256 * 1024, 3000];

/** What a trusted workspace's `.env` and compose files describe, and why some could not be read. It only reads them. */
export async function workspaceConnections(): Promise<{ found: (Found & { file: string })[]; unread: string[] }> {
  const unread: string[] = [];
  if (!vscode.workspace.isTrusted) return { found: [], unread };
  const search = new vscode.CancellationTokenSource();
  const timer = setTimeout(() => search.cancel(), SEARCH_MS);
  const uris = await vscode.workspace.findFiles(FILES, ELSEWHERE, MOST_FILES, search.token);
  clearTimeout(timer);
  const real = uris.filter(({ path }) => !/\.(example|sample|template|dist)$/.test(path));
  const lists = real
    .sort((a, b) => a.path.length - b.path.length)
    .map(async (uri) => {
      const file = vscode.workspace.asRelativePath(uri);
      const found = await describedIn(uri).catch((error: unknown) => (unread.push(`${file}: ${messageOf(error)}`), []));
      return found.map((one) => ({ ...one, file }));
    });
  const all = (await Promise.all(lists)).flat();
  const isFirst = (one: Found, index: number) =>
    all.findIndex(({ url, password }) => url === one.url && password === one.password) === index;
  return { found: all.filter(isFirst), unread };
}

async function describedIn(uri: vscode.Uri): Promise<Found[]> {
  const text = await read(uri);
  if (/\.ya?ml$/.test(uri.path)) return servicesIn(text, (name) => read(vscode.Uri.joinPath(uri, '..', name)).catch(() => ''));
  return connectionsIn(await readVariables(text));
}

/** Empty for a file that is too large, or outside the workspace. */
async function read(uri: vscode.Uri): Promise<string> {
  if (!vscode.workspace.getWorkspaceFolder(uri) || (await vscode.workspace.fs.stat(uri)).size > MOST_BYTES) return '';
  return textOf(await vscode.workspace.fs.readFile(uri));
}
