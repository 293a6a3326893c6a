import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after } from 'node:test';
import { CLI, sluice } from '../clients/command';
import { writeConnections } from '../clients/mcp';
import { eventually, scratchFolder } from '../servers/process';

export const MODERN = { versionNegotiation: { mode: 'auto' } };
export const STRONG_SECRET = 'k3Jq9vXw2LmN8pRt5YbC7dFg1HsZ4aEu6';

const closers = [];
after(() => Promise.all(closers.map((close) => close())));

/** A home folder with these connections, given as URLs or whole entries, and this service file. */
export function homeWith(connections = {}, settings) {
  const home = scratchFolder();
  const entryOf = (url) => (typeof url === 'string' ? { url, access: 'read' } : url);
  writeConnections(home, Object.fromEntries(Object.entries(connections).map(([name, url]) => [name, entryOf(url)])));
  if (settings) writeFileSync(join(home, 'service.json'), `\uFEFF// The service\r\n${JSON.stringify(settings)}`);
  return home;
}

export async function createToken(home, name, ...args) {
  const { code, stdout, stderr } = await sluice(['token', 'create', name, ...args], { home });
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

/** `sluice serve` over HTTP on a free loopback port. */
export async function startService(home, args = [], { env, cwd, flags = ['--transport', 'http', '--port', '0'] } = {}) {
  const child = spawn(process.execPath, [CLI, 'serve', ...flags, ...args], {
    cwd,
    env: { SLUICE_HOME: home, HOME: home, ...env },
  });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const exit = once(child, 'exit');
  closers.push(() => child.kill('SIGKILL'));
  await eventually(() => log.includes('Serving MCP') || child.exitCode !== null);
  const origin = /Serving MCP at (\S+)\/mcp/.exec(log)?.[1];
  assert.ok(origin, log);
  const url = `${origin}/mcp`;
  return {
    home,
    origin,
    url,
    child,
    exit,
    log: () => log,
    connect: (token, options) => connect(url, token, options),
    post: (token, method, params, options) => post(url, token, method, params, options),
    status: async (token, method = 'tools/list', params) => (await post(url, token, method, params)).status,
  };
}

/** A real MCP client, with `ask('db_query.execute_query', args)` for a JSON envelope. */
export async function connect(url, token, options = MODERN) {
  const client = new Client({ name: 'test', version: '1' }, options);
  closers.push(() => client.close());
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, authProvider: options.authProvider }),
  );
  function raw(target, args, more) {
    const [name, child_tool] = target.split('.');
    return client.callTool({ name, arguments: { child_tool, arguments: args, ...more } });
  }
  const ask = async (...call) => (await raw(...call)).structuredContent;
  async function rows(sql, more) {
    const { data, error } = await ask('db_query.execute_query', { sql }, more);
    assert.ifError(error);
    return data.rows;
  }
  return Object.assign(client, { raw, ask, rows });
}

/** Unlike `fetch`, this sends any header that it is given. */
export async function send(url, { body, ...options } = {}) {
  const request = (url.startsWith('https') ? secureRequest : plainRequest)(url, { method: body ? 'POST' : 'GET', ...options });
  const [response] = await once(request.end(body), 'response');
  const answer = await text(response);
  const json = /^(?:data: )?(\{.*)$/m.exec(answer)?.[1];
  return { status: response.statusCode, headers: response.headers, text: answer, json: json && JSON.parse(json) };
}

/** One request of protocol 2026-07-28. */
export function post(url, token, method, params = {}, { headers, ...options } = {}) {
  const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {} };
  const name = params.name ?? params.uri;
  return send(url, {
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }),
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
    ...options,
  });
}

export const queryCall = (sql) => ({ name: 'db_query', arguments: { child_tool: 'execute_query', arguments: { sql } } });
