import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after } from 'node:test';
import { scratchFolder } from '../servers/process';
import { CLI } from './command';

const open = new Set();
after(() => Promise.all([...open].map((client) => client.close())));

export function writeConnections(home, connections) {
  writeFileSync(join(home, 'connections.json'), JSON.stringify({ version: 1, connections }));
}

export function readAudit(home) {
  return readFileSync(join(home, 'audit.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
}

/**
 * `sluice serve` behind a real MCP client, on one `url` (with `settings`) or on a file of `connections`.
 * Targets are written `db_query.execute_query`, or `db_query` for the manifest.
 */
export async function serve({
  url,
  settings,
  connections,
  output = 'json',
  env,
  args = [],
  home = scratchFolder(),
  launcher,
  clientOptions,
}) {
  if (settings || connections) writeConnections(home, connections ?? { default: { url, access: 'read', ...settings } });
  const transport = new StdioClientTransport({
    command: launcher ?? process.execPath,
    args: [...(launcher ? [] : [CLI]), 'serve', '--output', output, ...(url && !settings ? ['--url', url] : []), ...args],
    env: { SLUICE_HOME: home, HOME: home, ...env },
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr.on('data', (chunk) => ((stderr += chunk), process.stderr.write(chunk)));
  const client = new Client({ name: 'test', version: '1' }, clientOptions);
  open.add(client);
  await client.connect(transport);

  function raw(target, args, { signal, ...request } = {}) {
    const [name, child_tool] = target.split('.');
    return client.callTool({ name, arguments: { child_tool, arguments: args, ...request } }, { signal });
  }
  const text = async (...call) => (await raw(...call)).content[0].text;
  const envelope = async (...call) => JSON.parse(await text(...call));
  /** The payload of a call that must succeed. */
  async function data(...call) {
    const answer = await envelope(...call);
    assert.equal(answer.mode, 'result', JSON.stringify(answer.error));
    return answer.data;
  }
  /** The error of a call that must fail, with its details spread in. */
  async function error(...call) {
    const answer = await envelope(...call);
    assert.equal(answer.mode, 'error', `${JSON.stringify(call)} gave ${JSON.stringify(answer.data)?.slice(0, 300)}`);
    return { ...answer.error, ...answer.error.details };
  }
  return {
    client,
    home,
    pid: transport.pid,
    raw,
    text,
    envelope,
    data,
    error,
    rows: async (sql, args, request) => (await data('db_query.execute_query', { sql, ...args }, request)).rows,
    queryError: (sql, args, request) => error('db_query.execute_query', { sql, ...args }, request),
    async availability(target, request) {
      const [domain, child] = target.split('.');
      return (await envelope(domain, undefined, request)).children.find(({ name }) => name === child).availability;
    },
    stderr: () => stderr,
    audit: () => readAudit(home),
    close: () => client.close(),
  };
}
