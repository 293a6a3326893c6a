import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI } from '../test/clients/command';
import { freePort, scratchFolder, startProcess } from '../test/servers/process';
import { dbhubConfig } from './contestants';
import { figure, median, printRow } from './measure';

const CLIENTS = 64;
const VERSION = '2026-07-28';
const _meta = { 'io.modelcontextprotocol/protocolVersion': VERSION, 'io.modelcontextprotocol/clientCapabilities': {} };

/** Sluice runs with its defaults: a token, masking and the audit log. `url` is a reader's, on a server with the table `big`. */
export async function overHttp(url, { seconds = 60, protocols = [VERSION, '2025-11-25'] } = {}) {
  const home = scratchFolder();
  const contestants = {
    Sluice: {
      args: [CLI, 'serve', '--url', url],
      headers: () => ({ authorization: `Bearer ${readFileSync(join(home, 'local.token'), 'utf8').trim()}` }),
      call: (sql) => ({ name: 'db_query', arguments: { child_tool: 'execute_query', arguments: { sql } } }),
    },
    DBHub: { args: dbhubConfig(url), headers: () => ({}), call: (sql) => ({ name: 'execute_sql', arguments: { sql } }) },
  };
  printRow(
    [`${CLIENTS} clients, ${seconds} s`, 'Calls a second', 'Errors', 'Median ms', 'Own CPU ms a call', 'MB in each quarter'],
    true,
  );
  for (const protocol of protocols) {
    for (const [name, contestant] of Object.entries(contestants)) {
      const port = await freePort();
      const server = await startProcess(
        process.execPath,
        [...contestant.args, '--transport', 'http', '--host', '127.0.0.1', '--port', port],
        {
          cwd: home,
          env: { PATH: process.env.PATH, HOME: home, SLUICE_HOME: home },
          ready: () => fetch(`http://127.0.0.1:${port}/mcp`, { method: 'POST' }),
        },
      );
      const lookUp = clientOf(port, protocol, contestant);
      await load(lookUp, server.pid, Math.min(seconds / 2, 15));
      const { times, errors, memory, cpuMs } = await load(lookUp, server.pid, seconds);
      const cells = [
        figure(Math.round(times.length / seconds)),
        errors,
        figure(median(times)),
        figure(cpuMs / times.length),
        memory.map(figure).join(', '),
      ];
      printRow([`${name}, ${protocol}`, ...cells]);
      await server.stop();
    }
  }
}

/** A bare client, so that the load takes as little as it can from the server. A call counts only if the row came back. */
function clientOf(port, protocol, contestant) {
  const agent = new Agent({ keepAlive: true });
  const modern = protocol === VERSION;
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': protocol,
    ...(modern && { 'mcp-method': 'tools/call', 'mcp-name': contestant.call('').name }),
    ...contestant.headers(),
  };
  return (id) =>
    new Promise((resolve) => {
      const params = {
        ...contestant.call(`SELECT id + 7000000 AS n, status FROM big WHERE id = ${id}`),
        ...(modern && { _meta }),
      };
      request({ host: '127.0.0.1', port, path: '/mcp', method: 'POST', agent, headers }, (response) => {
        let body = '';
        response.on('data', (chunk) => (body += chunk)).on('close', () => resolve(body.includes(id + 7_000_000)));
      })
        .on('error', () => resolve(false))
        .end(JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }));
    });
}

async function load(lookUp, pid, seconds) {
  const result = { times: [], errors: 0, memory: [] };
  const end = performance.now() + seconds * 1000;
  const cpuBefore = cpuMsOf(pid);
  let calls = 0;
  async function client() {
    for (let start = performance.now(); start < end; start = performance.now()) {
      if (await lookUp(1 + (calls++ % 100_000))) result.times.push(performance.now() - start);
      else result.errors++;
    }
  }
  async function watchMemory() {
    while (result.memory.length < 4) {
      await sleep(seconds * 250);
      result.memory.push(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);
    }
  }
  await Promise.all([watchMemory(), ...Array.from({ length: CLIENTS }, client)]);
  return { ...result, cpuMs: cpuMsOf(pid) - cpuBefore };
}

function cpuMsOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
  return (Number(user) + Number(system)) * 10;
}
