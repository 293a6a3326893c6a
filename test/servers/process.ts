import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, cpSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Database servers refuse to run as root. */
export const serverAccount = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

const cleanups = [];
process.on('exit', () => cleanups.reverse().forEach((cleanup) => cleanup()));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** A folder that goes when the test process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sluice-'));
  chmodSync(folder, 0o777);
  cleanups.push(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function giveToServer(folder) {
  if (!serverAccount.uid) return;
  for (const entry of ['.', ...readdirSync(folder, { recursive: true })]) {
    chownSync(join(folder, entry), serverAccount.uid, serverAccount.gid);
  }
}

/** Initialising a data folder takes seconds, so it is done once for each server version and then copied. */
export function dataFolder(program, initialise) {
  const version = execFileSync(program, ['--version'], { encoding: 'utf8' }).replace(program, '').replace(/\W+/g, '-');
  const template = join(tmpdir(), `sluice-template-${process.getuid?.()}-${version.slice(0, 60)}`);
  if (!existsSync(template)) {
    const fresh = join(scratchFolder(), 'data');
    initialise(fresh);
    if (!existsSync(template)) renameSync(fresh, template);
  }
  const data = join(scratchFolder(), 'data');
  cpSync(template, data, { recursive: true });
  chmodSync(data, 0o700);
  giveToServer(data);
  return data;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Retries until `attempt` gives something truthy without throwing. */
export async function eventually(attempt, timeoutMs = 30_000) {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(50)) {
    try {
      const value = await attempt();
      if (value) return value;
      throw new Error(`Still not true: ${attempt}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Runs a server in a process group of its own, which ends with the test process at the latest. */
export async function startProcess(program, args, { ready, stopSignal = 'SIGKILL', ...options }) {
  const child = spawn(program, args, { detached: true, stdio: ['ignore', 'pipe', 'pipe'], cwd: tmpdir(), ...options });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (log = (log + chunk).slice(-1e6))).unref();
  child.unref();
  const running = () => child.exitCode === null && child.signalCode === null;
  const signal = () => running() && process.kill(-child.pid, stopSignal);
  cleanups.push(signal);
  await eventually(async () => !running() || (await ready()), 90_000);
  if (!running()) throw new Error(`${program} ended at start:\n${log}`);
  return {
    pid: child.pid,
    log: () => log,
    async stop() {
      child.ref();
      if (signal()) await once(child, 'exit');
    },
  };
}

/** Like `startProcess`, for a server that tests stop and start again on the same port and data. */
export async function restartable(...args) {
  let current = await startProcess(...args);
  const start = async () => void (current = await startProcess(...args));
  const stop = () => current.stop();
  return { start, stop, restart: () => stop().then(start), log: () => current.log() };
}
