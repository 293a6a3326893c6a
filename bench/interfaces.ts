import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { CLI } from '../test/clients/command';
import { startEditor } from '../test/clients/editor';
import { freePort, scratchFolder, startProcess } from '../test/servers/process';
import { launch } from './client';
import { contestants } from './contestants';

/** The longest that the extension host's thread was held since the last call of this, less its wait for a free core. */
export const longestBlock = (editor) =>
  editor.evaluate(() => {
    const { readFileSync } = process.getBuiltinModule('fs');
    const now = () => performance.now() - readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1] / 1e6;
    const watch = (globalThis.blocks ??= { longest: 0, last: now() });
    watch.timer ??= setInterval(() => {
      const time = now();
      watch.longest = Math.max(watch.longest, time - watch.last);
      watch.last = time;
    }, 2);
    return [watch.longest, (watch.longest = 0)][0];
  });

/** The four ways into Sluice on one connection. Each calls a child, whatever its answer. */
export async function openInterfaces(url, files) {
  const env = { SLUICE_HOME: scratchFolder() };
  const address = `http://127.0.0.1:${await freePort()}`;
  const serveHttp = [
    CLI,
    'serve',
    '--url',
    url,
    '--transport',
    'http',
    '--no-auth',
    '--host',
    '127.0.0.1',
    '--port',
    new URL(address).port,
  ];
  const [stdio, http, editor] = await Promise.all([
    launch(contestants(url).sluice),
    startProcess(process.execPath, serveHttp, { env, ready: () => fetch(`${address}/live`) }),
    startEditor({ connections: { bench: { url, access: 'read' } }, files }),
  ]);
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': '2025-11-25',
  };
  const calls = {
    editor: (name, child_tool, args) => editor.tool(`${name}.${child_tool}`, args),
    stdio: (name, child_tool, args) => stdio.call([name, { child_tool, arguments: args }]).catch((error) => error.message),
    async http(name, child_tool, args) {
      const body = JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: { child_tool, arguments: args } },
      });
      return (await fetch(`${address}/mcp`, { method: 'POST', headers, body })).text();
    },
    command: (name, child, args) =>
      promisify(execFile)(process.execPath, [CLI, 'call', `${name}.${child}`, JSON.stringify(args), '--url', url], {
        env,
        maxBuffer: 1e8,
      }).catch(() => {}),
  };
  return { calls, editor, close: () => Promise.all([stdio.stop(), http.stop(), editor.close()]) };
}
