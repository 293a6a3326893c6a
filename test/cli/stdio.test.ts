import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { listenForAgents } from '../../src/runtime/attach/editor-socket';
import { CLI } from '../clients/command';
import { scratchFolder } from '../servers/process';
import { PROGRAMS_FOLDER } from '../servers/programs';

const EDITOR_NODE = join(PROGRAMS_FOLDER, 'editor/bin/node');
const CALL = { name: 'db_catalog', arguments: { child_tool: 'list_connections' } };
const request = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
const envelope = (version) => ({
  'io.modelcontextprotocol/protocolVersion': version,
  'io.modelcontextprotocol/clientCapabilities': {},
});

function start(flags = ['--url', 'sample:'], home = scratchFolder(), node = process.execPath) {
  const child = spawn(node, [CLI, 'serve', ...flags], { env: { SLUICE_HOME: home } });
  after(() => child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  return { child, next, ask: (...message) => (child.stdin.write(`${request(...message)}\n`), next()) };
}

async function startOlder(...options) {
  const sluice = start(...options);
  await sluice.ask(0, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 't', version: '1' } });
  return sluice;
}

test('a plain call gets the answer that the SDK gives, in both eras', async () => {
  const [older, modern] = [await startOlder(), start()];
  await modern.ask(0, 'server/discover', { _meta: envelope('2026-07-28') });
  for (const [{ ask }, _meta] of [
    [older, undefined],
    [older, { progressToken: 1 }],
    [modern, envelope('2026-07-28')],
  ]) {
    for (const call of [CALL, { name: 'db_query', arguments: { child: 1 } }]) {
      // A field that we do not know leaves the call to the SDK.
      assert.deepEqual(await ask(1, 'tools/call', { ...call, _meta }), await ask(1, 'tools/call', { ...call, _meta, more: 1 }));
    }
  }
  assert.ok((await modern.ask(2, 'tools/call', CALL)).error);
});

test('messages may come in pieces, together, with CRLF or among other lines', async () => {
  const { child, next } = await startOlder();
  const bytes = Buffer.from(`not JSON\n\nnull\n${request('茶', 'tools/call', CALL)}\r\n${request(2, 'ping')}\n`);
  const cut = bytes.indexOf('茶') + 1;
  child.stdin.write(bytes.subarray(0, cut));
  await sleep(50);
  child.stdin.write(bytes.subarray(cut));
  assert.deepEqual(new Set([(await next()).id, (await next()).id]), new Set(['茶', 2]));
});

// The editor's Node runs out of stack while it writes such JSON.
for (const [outcome, node, expected] of [
  ['reaches the editor', process.execPath, 'From the editor'],
  ["fails alone on the editor's own Node", EDITOR_NODE, -32603],
]) {
  test(`a deeply nested call ${outcome}`, { skip: !existsSync(node) && "needs conda-forge's editor" }, async () => {
    const home = scratchFolder();
    const editor = await listenForAgents(home, async () => ({ envelope: { mode: 'result' }, text: 'From the editor' }));
    after(() => editor.dispose());
    const { child, next, ask } = await startOlder(['--attach'], home, node);
    const deep = request(1, 'tools/call', CALL).replace('"list_connections"', '['.repeat(50_000) + ']'.repeat(50_000));
    child.stdin.write(`${deep}\n`);
    const { error, result } = await next();
    assert.equal(error?.code ?? result.content[0].text, expected);
    assert.equal((await ask(2, 'tools/call', CALL)).result.content[0].text, 'From the editor');
  });
}

test('a message without end stops the server, which says why', async () => {
  const { child } = await startOlder();
  child.stdin.on('error', () => {}).write('x'.repeat(11 * 1024 * 1024));
  const [[complaint]] = await Promise.all([once(child.stderr, 'data'), once(child, 'exit')]);
  assert.match(String(complaint), /longer than 10 MiB/);
});
