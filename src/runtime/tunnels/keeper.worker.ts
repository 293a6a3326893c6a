import { spawn, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import type { KeptCommand } from './kept-process';

// Runs one command for Sluice, and ends it with all that it started once our input closes. The system closes that input however
// Sluice ends, so this also works after a crash or SIGKILL.

const GRACE_MS = 300;

const { command, scratch, asNode } = JSON.parse(process.argv[2]!) as KeptCommand & { asNode?: string };
const [program, ...args] = [command].flat();
const windows = process.platform === 'win32';
const child = spawn(program!, args, {
  shell: typeof command === 'string',
  detached: !windows,
  stdio: ['ignore', 'inherit', 'inherit'],
  env: { ...process.env, ELECTRON_RUN_AS_NODE: asNode },
  windowsHide: true,
});

function signal(name: NodeJS.Signals): boolean {
  try {
    if (windows) spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true });
    return !windows && process.kill(-child.pid!, name);
  } catch {
    return false;
  }
}

function finish(status: number): void {
  if (scratch) rmSync(scratch, { recursive: true, force: true });
  if (!child.pid || !signal('SIGTERM')) process.exit(status);
  setTimeout(() => (signal('SIGKILL'), process.exit(status)), GRACE_MS);
}

child.on('error', (error: NodeJS.ErrnoException) =>
  process.stderr.write(`${program} cannot be started (${error.code})\n`, () => finish(127)),
);
child.on('exit', (status) => finish(status ?? 1));
process.stdin.on('close', () => finish(1)).resume();
process.on('SIGTERM', () => finish(1));
