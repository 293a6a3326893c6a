import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import manifest from '../../package.json';
import { generatedFiles } from '../../scripts/generated-files';
import { scratchFolder } from '../servers/process';

const ROOT = join(__dirname, '../..');
const home = scratchFolder();
const run = async (command, args, cwd, env) =>
  (await promisify(execFile)(command, args, { cwd, env: { ...process.env, SLUICE_HOME: home, ...env } })).stdout;

/** A copy of the project's files, since packing and starting rebuild `dist` under the other tests' feet. */
async function checkout() {
  const folder = join(scratchFolder(), 'sluice');
  const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT);
  for (const file of files.split('\0').filter(Boolean)) cpSync(join(ROOT, file), join(folder, file));
  return folder;
}

async function installAndCall(source) {
  const project = scratchFolder();
  writeFileSync(join(project, 'package.json'), '{}');
  await run('npm', ['install', '--prefer-offline', source], project);
  const args = ['call', 'db_query.execute_query', '{"sql":"SELECT count(*) FROM products"}', '--url', 'sample:'];
  assert.match(await run(join(project, 'node_modules/.bin/sluice'), args, project), /^count\n40\n/);
}

test('generated files match the code', async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) {
    assert.equal(readFileSync(join(ROOT, path), 'utf8'), text, `${path} has drifted: run npm run generate`);
  }
});

// The test editor turns every proposed API on, so it would accept what a stock VS Code refuses.
test('the manifest uses only what a stock VS Code accepts', () => {
  assert.equal(manifest.enabledApiProposals, undefined);
  assert.equal(manifest.contributes.languageModelToolSets, undefined);
  for (const tool of manifest.contributes.languageModelTools) {
    assert.match(tool.name, /^db_[a-z]+$/);
    assert.ok(tool.displayName && tool.modelDescription && tool.canBeReferencedInPrompt && tool.toolReferenceName === tool.name);
  }
  const commands = manifest.contributes.commands.map(({ command }) => command);
  for (const { command } of Object.values(manifest.contributes.menus).flat())
    assert.ok(!command || commands.includes(command), command);
});

test('installed from a git URL, the command works on the sample', async () => {
  const folder = await checkout();
  const git = (...args) => run('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args], folder);
  await git('init', '-q');
  await git('add', '.');
  await git('commit', '-qm', 'Test');
  await installAndCall(`git+file://${folder}`);
});

test('npm pack, npm run package and npm start work from a checkout', async () => {
  const folder = await checkout();
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  await installAndCall(join(folder, (await run('npm', ['pack', '--silent'], folder)).trim().split('\n').at(-1)));
  await run('npm', ['run', 'package'], folder);
  assert.ok(statSync(join(folder, 'sluice.vsix')).size < 10_000_000);

  const bin = join(folder, 'bin');
  mkdirSync(bin);
  const start = () => run(process.execPath, ['scripts/start.mjs'], folder, { PATH: [bin, '/nowhere'].join(delimiter) });
  assert.match(await start(), /join .*revenue.*--install-extension/s);
  writeFileSync(join(bin, 'code'), '#!/bin/sh\necho "editor got $*"\n');
  chmodSync(join(bin, 'code'), 0o755);
  assert.match(await start(), /editor got .*--extensionDevelopmentPath=\S+sluice/);
});
