import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Sluice } from '../sluice';

const WINDOWS = process.platform === 'win32';

export const shellQuoted = (word: string) =>
  /^[\w./:=-]+$/.test(word) ? word : WINDOWS ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;

const launcherPath = ({ home }: Sluice) => join(home, 'bin', WINDOWS ? 'sluice.cmd' : 'sluice');

/** The extension's folder and the editor's program both move with updates, so other agents are given a script that does not. */
export async function installLauncher(sluice: Sluice): Promise<string[]> {
  const path = launcherPath(sluice);
  const { home } = sluice;
  const command = [process.execPath, sluice.context.asAbsolutePath('dist/cli.js')].map(shellQuoted).join(' ');
  const script = WINDOWS
    ? `@echo off\r\nsetlocal\r\nset ELECTRON_RUN_AS_NODE=1\r\nset "SLUICE_HOME=${home}"\r\n${command} %*\r\n`
    : `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 SLUICE_HOME=${shellQuoted(home)} exec ${command} "$@"\n`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, script, { mode: 0o700 });
  return WINDOWS ? ['cmd', '/c', path] : [path];
}

export async function refreshLauncher(sluice: Sluice): Promise<void> {
  if (existsSync(launcherPath(sluice))) await installLauncher(sluice);
}
