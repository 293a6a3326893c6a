import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { eventually, freePort, scratchFolder, startProcess } from '../servers/process';
import { findProgram, needs } from '../servers/programs';
import { PATIENCE_MS, workbench } from './workbench';

export const needsEditor = (...more) => needs('editor', 'chromium', ...more);

const ROOT = join(__dirname, '../..');
const run = promisify(execFile);

const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': 'Default Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  // A view that takes the focus late would close an open list, and a hover would cover the next thing to click.
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.hover.delay': 60_000,
  'editor.minimap.enabled': false,
  'chat.disableAIFeatures': false,
  'security.workspace.trust.startupPrompt': 'never',
  'git.enabled': false,
};
export const QUIET_BROWSER = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

/**
 * The packaged extension, installed in a real VS Code (code-server) and opened in headless Chromium.
 * `connections` are in the file before it starts, and `files` are in its workspace. Call `close` when done.
 */
export async function startEditor({ connections, files = {}, settings = {}, trusted = true, env = {}, size = [1400, 860] } = {}) {
  const folder = scratchFolder();
  const [home, workspace, data, extensions] = ['.sluice', 'workspace', 'data', 'extensions'].map((name) => join(folder, name));
  const contents = {
    'config.yaml': 'auth: none\n',
    'data/User/settings.json': JSON.stringify({ ...SETTINGS, ...settings }),
    'data/Machine/settings.json': JSON.stringify({ ...SETTINGS, ...settings }),
    ...(connections && { '.sluice/connections.json': JSON.stringify({ version: 1, connections }) }),
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [join('workspace', name), text])),
  };
  mkdirSync(workspace);
  for (const [name, text] of Object.entries(contents)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  cpSync(join(__dirname, 'probe'), join(extensions, 'test.probe-1.0.0'), { recursive: true });

  const program = findProgram('editor');
  const probe = listenForProbe(join(folder, 'probe.sock'));
  // The launcher runs the first `node` on PATH, which has to be its own.
  const PATH = dirname(program) + delimiter + process.env.PATH;
  const options = { env: { PATH, HOME: folder, USER: 'tester', EXTENSIONS_GALLERY: '{}', PROBE_SOCKET: probe.path, ...env } };
  const flags = ['--user-data-dir', data, '--extensions-dir', extensions, '--config', join(folder, 'config.yaml')];
  const vsix = join(folder, 'sluice.vsix');
  await run('npm', ['run', '--silent', 'vsix', '--', '--out', vsix], { cwd: ROOT });
  await run(program, [...flags, '--install-extension', vsix], options);

  const address = `127.0.0.1:${await freePort()}`;
  flags.push(
    '--bind-addr',
    address,
    '--disable-telemetry',
    '--disable-update-check',
    ...(trusted ? ['--disable-workspace-trust'] : []),
  );
  const [server, browser] = await Promise.all([
    startProcess(program, flags, { ...options, ready: () => fetch(`http://${address}/healthz`) }),
    chromium.launch({ executablePath: findProgram('chromium'), args: QUIET_BROWSER }),
  ]);
  const page = await browser.newPage({
    viewport: { width: size[0], height: size[1] },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.route(
    (url) => url.protocol.startsWith('http') && url.host !== address && !url.host.endsWith('.vscode-cdn.net'),
    (route) => route.abort(),
  );

  async function opened(navigate) {
    await Promise.all([once(probe.server, 'connection'), navigate()]);
    await eventually(() => probe.evaluate((vscode) => vscode.extensions.getExtension('sluice.sluice-db').isActive));
  }
  await opened(() => page.goto(`http://${address}/?folder=${workspace}`));
  return {
    ...workbench(page, probe.evaluate),
    page,
    /** Sluice's own folder, with the connections file and the audit log. */
    home,
    workspace,
    /** Runs `(vscode, argument, model) => ...` in the extension host. It cannot see the test's variables. */
    evaluate: probe.evaluate,
    reload: () => opened(() => page.reload()),
    async close() {
      await browser.close();
      await server.stop();
      probe.server.close();
    },
  };
}

function listenForProbe(path) {
  const waiting = [];
  let host;
  const server = createServer((socket) => {
    host = socket.on('error', () => {}).unref();
    createInterface({ input: socket }).on('line', (line) => {
      const { id, value, error } = JSON.parse(line);
      if (error === undefined) waiting[id].resolve(value);
      else waiting[id].reject(new Error(error));
    });
  });
  const evaluate = (source, argument) =>
    new Promise((resolve, reject) => {
      host.write(`${JSON.stringify({ id: waiting.push({ resolve, reject }) - 1, source: String(source), argument })}\n`);
    });
  return { path, server: server.listen(path).unref(), evaluate };
}
