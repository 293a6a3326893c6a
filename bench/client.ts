import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { scratchFolder } from '../test/servers/process';

const cwd = scratchFolder();

/** A bare MCP client over stdio, so that the times are the server's and not a client library's. */
export async function launch(contestant) {
  const [program, ...args] = contestant.command;
  const child = spawn(program, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...contestant.env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const waiting = new Map();
  let next = 0;
  createInterface({ input: child.stdout }).on('line', (line) => {
    const message = line.startsWith('{') ? JSON.parse(line) : {};
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });
  child.on('exit', () => waiting.forEach((answer) => answer({ error: { message: `${program} ended` } })));
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  async function request(method, params) {
    const { result, error } = await new Promise((resolve) => {
      waiting.set(++next, resolve);
      send({ id: next, method, params });
    });
    if (error || result.isError) throw new Error(`${args[0]}: ${JSON.stringify(error ?? result)}`);
    return result;
  }

  await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } });
  send({ method: 'notifications/initialized' });
  const call = async ([name, args]) =>
    (await request('tools/call', { name, arguments: args })).content.map(({ text }) => text).join('\n');
  const megabytes = (field) =>
    new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1] / 1024;
  return {
    call,
    ask: (job, ...args) => call(contestant[job](...args)),
    tools: async () => (await request('tools/list', {})).tools,
    peakMegabytes: () => megabytes('VmHWM'),
    megabytes: () => megabytes('VmRSS'),
    stop: (signal) => (child.kill(signal ?? 'SIGKILL'), signal && once(child, 'exit')),
  };
}
