import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

export const PROGRAMS_FOLDER = resolve(process.env.SLUICE_TEST_PROGRAMS ?? join(__dirname, '../../.cache/programs'));

/** `conda` lists the conda-forge packages that hold the program; the others come from the system. */
export const PROGRAMS = {
  postgres: { file: 'postgres', conda: ['postgresql=18', 'pgvector'] },
  mysql: { file: 'mysqld', conda: ['mysql-server=9.6'], notVersion: /mariadb/i },
  redis: { file: 'redis-server', conda: ['redis-server'] },
  // The nearest that conda-forge has to Greenplum 6's base.
  postgres95: { file: 'postgres', conda: ['postgresql=9.5'], notVersion: /\) (?!9\.5)/ },
  postgres13: { file: 'postgres', conda: ['postgresql=13'], notVersion: /\) (?!13\.)/ },
  mysql80: { file: 'mysqld', conda: ['mysql-server=8.0.33'], notVersion: /Ver (?!8\.0\.)/ },
  mysql57: { file: 'mysqld', conda: ['mysql=5.7.20'], notVersion: /Ver (?!5\.7\.)/ },
  arrow: { file: 'python3.12', conda: ['python=3.12', 'pyarrow', 'libarrow-flight'], notVersion: /./ },
  editor: { file: 'code-server', conda: ['code-server=4.114.0'] },
  mariadb: { file: 'mariadbd' },
  pgbouncer: { file: 'pgbouncer' },
  chromium: { file: 'chromium' },
  openssl: { file: 'openssl' },
  sshd: { file: 'sshd' },
};

export function onPath(file) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, file)).find((path) => existsSync(path));
}

export function findProgram(name) {
  const { file, notVersion } = PROGRAMS[name];
  const installed = join(PROGRAMS_FOLDER, name, 'bin', file);
  if (existsSync(installed)) return installed;
  const found = onPath(file);
  return found && notVersion?.test(execFileSync(found, ['--version'], { encoding: 'utf8' })) ? undefined : found;
}

/** conda-forge comes first where it can be had: it has the certified versions, and its PostgreSQL has pgvector. */
export function installProgram(name) {
  const { file, conda } = PROGRAMS[name];
  const prefix = join(PROGRAMS_FOLDER, name);
  if (!conda || !onPath('micromamba') || existsSync(join(prefix, 'bin', file))) return;
  console.log(`Installing ${conda.join(' and ')} from conda-forge`);
  mkdirSync(PROGRAMS_FOLDER, { recursive: true });
  spawnSync('micromamba', ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...conda], {
    stdio: 'inherit',
  });
}

/** Options for `describe` or `test` that skip it, by name, when a program is missing. */
export function needs(...names) {
  const missing = names.filter((name) => !findProgram(name));
  return { skip: missing.length > 0 && `needs ${missing.join(', ')}` };
}
