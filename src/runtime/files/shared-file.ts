import { mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/** Changes whenever the file does. */
export function fileStamp(path: string): string {
  const stat = statSync(path, { throwIfNoEntry: false });
  return stat ? `${stat.ino} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}` : '';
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
