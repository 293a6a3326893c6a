import { applyEdits, modify } from 'jsonc-parser';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { checked, parseSettings, problemIn, readText } from '../files/settings-file';
import { rewriteExclusively } from '../files/shared-file';
import { connectionsFileSchema, FILE_VERSION, type ConnectionSettings } from './settings';

const EMPTY_FILE = `{\n  "version": ${FILE_VERSION},\n  "connections": {}\n}\n`;

export function readConnections(path: string): Map<string, ConnectionSettings> {
  return parseConnections(path, currentText(path));
}

/** Edits one value under `connections`, keeping comments. `undefined` removes it. */
export function editConnections(path: string, keys: string[], value: unknown): Promise<void> {
  return rewriteExclusively(path, () => {
    const text = currentText(path);
    // A file that cannot be read may hold what this version does not know, so it is left as it is.
    parseConnections(path, text);
    const formattingOptions = { insertSpaces: true, tabSize: 2 };
    const edited = applyEdits(text, modify(text, ['connections', ...keys], value, { formattingOptions }));
    parseConnections(path, edited);
    return edited;
  });
}

export function createConnectionsFile(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, EMPTY_FILE, { flag: 'wx', mode: 0o600 });
}

const currentText = (path: string) => (statSync(path, { throwIfNoEntry: false }) ? readText(path) : EMPTY_FILE);

function parseConnections(path: string, text: string): Map<string, ConnectionSettings> {
  const content = parseSettings(path, text);
  const version = (content as { version?: unknown } | null)?.version;
  if (typeof version === 'number' && version > FILE_VERSION)
    throw problemIn(path, `version ${version} is from a newer Sluice`, 'Update Sluice.');
  return new Map(Object.entries(checked(connectionsFileSchema, content, path).connections));
}
