import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from '../servers/process';

export const CLI = join(__dirname, '../../dist/cli.js');

/** Runs the built command to its end. The promise also carries the `child`, for signals. */
export function sluice(args, { home = scratchFolder(), env, cwd } = {}) {
  let child;
  const done = new Promise((resolve) => {
    const options = { cwd, maxBuffer: 1e8, env: { PATH: process.env.PATH, SLUICE_HOME: home, HOME: home, ...env } };
    child = execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
  return Object.assign(done, { child });
}
