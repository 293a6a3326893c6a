import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Real SQL and server output from other projects. It is not part of this one, so tests that read it skip without it. */
export const SHARED = join(__dirname, '../../../shared');
export const needsShared = { skip: !existsSync(SHARED) && 'needs ../shared' };

export const readLines = (path) => readFileSync(path, 'utf8').trim().split('\n').map(JSON.parse);

/** MySQL's cases also hold for MariaDB, unless they say otherwise. */
export function casesFor(file, engine) {
  return readLines(join(__dirname, file)).filter(
    (item) => item.engine === engine || (engine === 'mariadb' && item.engine === 'mysql' && !item.why?.includes('MySQL-only')),
  );
}
