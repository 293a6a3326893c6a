import { applyEdits, modify, parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { CONFIG_INVALID } from '../../errors/reasons/connections';
import { messageOf, SluiceError } from '../../errors/sluice-error';
import { placeIn } from '../../sql/refusal';
import { connectionsFileSchema, FILE_VERSION, type ConnectionSettings } from './settings';

const EMPTY_FILE = `{\n  "version": ${FILE_VERSION},\n  "connections": {}\n}\n`;

/** Changes whenever the file does. */
export function fileStamp(path: string): string {
  const stat = statSync(path, { throwIfNoEntry: false });
  return stat ? `${stat.ino} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}` : '';
}

export function readConnections(path: string): Map<string, ConnectionSettings> {
  return parseConnections(path, readText(path));
}

/** Edits one value under `connections`, keeping comments. `undefined` removes it. */
export function editConnections(path: string, keys: string[], value: unknown): Promise<void> {
  return rewriteExclusively(path, () => {
    const text = readText(path);
    // A file that cannot be read may hold what this version does not know, so it is left as it is.
    parseConnections(path, text);
    const formattingOptions = { insertSpaces: true, tabSize: 2 };
    const edited = applyEdits(text, modify(text, ['connections', ...keys], value, { formattingOptions }));
    parseConnections(path, edited);
    return edited;
  });
}

/** Replaces an owner-only file with what `rewrite` makes of it. Safe against other writers and crashes. */
export async function rewriteExclusively(path: string, rewrite: () => string): Promise<void> {
  const [{ lock }, { default: writeAtomically }] = await Promise.all([import('proper-lockfile'), import('write-file-atomic')]);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const release = await lock(path, { realpath: false, stale: 5000, retries: { retries: 60, minTimeout: 10, maxTimeout: 200 } });
  try {
    await writeAtomically(path, rewrite(), { mode: 0o600 });
  } finally {
    await release();
  }
}

export function createConnectionsFile(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, EMPTY_FILE, { flag: 'wx', mode: 0o600 });
}

function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return EMPTY_FILE;
    throw new SluiceError(CONFIG_INVALID, `${path} cannot be read: ${messageOf(error)}`);
  }
}

function parseConnections(path: string, text: string): Map<string, ConnectionSettings> {
  const problem = (what: string, hint?: string) => new SluiceError(CONFIG_INVALID, `${path}: ${what}.`, { hint });
  if (text.includes('\0')) throw problem('the file is not UTF-8', 'Save it as UTF-8.');
  if (!text.trim()) throw problem('the file is empty', 'Delete it, or write {} into it.');
  const errors: ParseError[] = [];
  const content: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw problem(`${printParseErrorCode(errors[0].error)} at ${placeIn(text, errors[0].offset)}`);

  const version = (content as { version?: unknown } | null)?.version;
  if (typeof version === 'number' && version > FILE_VERSION)
    throw problem(`version ${version} is from a newer Sluice`, 'Update Sluice.');
  const { data, error } = connectionsFileSchema.safeParse(content);
  if (error) throw problem(error.issues.map((issue) => `${issue.path.join('.') || 'top level'}: ${issue.message}`).join('; '));
  return new Map(Object.entries(data.connections));
}
