import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** Runs a command in view, and ends this process if it fails. */
export function run(command, ...args) {
  // On Windows npm and code are batch files, which only a shell can start.
  const shell = process.platform === 'win32' && command !== process.execPath;
  const quoted = shell ? args.map((arg) => `"${arg}"`) : args;
  const { status } = spawnSync(command, quoted, { stdio: 'inherit', shell });
  if (status !== 0) process.exit(status ?? 1);
}

export function installAndBuild() {
  const read = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});
  const { packages } = read('package-lock.json');
  const folders = Object.keys(packages[''].devDependencies).map((name) => `node_modules/${name}`);
  const installed = folders.every((folder) => read(`${folder}/package.json`).version === packages[folder].version);
  if (!installed) run('npm', 'ci', '--include=dev', '--ignore-scripts', '--loglevel=error');
  run(process.execPath, 'scripts/build.mjs');
}
