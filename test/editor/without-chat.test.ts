import assert from 'node:assert/strict';
import Module, { createRequire } from 'node:module';
import { test } from 'node:test';
import manifest from '../../package.json';
import { scratchFolder } from '../servers/process';

// No editor without these APIs can be installed for the tests, so a stand-in accepts every other call and records the names.
test('without vscode.lm and vscode.chat, every view and command is still registered', async () => {
  const named = [];
  const anything = () =>
    new Proxy(function () {}, {
      get: (target, key) => (key === 'then' ? undefined : key === 'prototype' ? target.prototype : anything()),
      apply: (_target, _this, [first]) => (named.push(first), anything()),
      construct: anything,
      set: () => true,
    });
  const namespaces = 'commands window workspace languages Uri EventEmitter CodeLens StatusBarAlignment ExtensionMode'.split(' ');
  const vscode = Object.fromEntries(namespaces.map((name) => [name, anything()]));
  vscode.workspace = new Proxy(anything(), { get: (target, key) => key !== 'isTrusted' && target[key] });
  const load = Module._load;
  Module._load = (request, ...rest) => (request === 'vscode' ? vscode : load(request, ...rest));
  process.env.SLUICE_HOME = scratchFolder();

  const extension = createRequire(__filename)('../../dist/extension.js');
  const context = { subscriptions: [], globalState: new Map(), workspaceState: new Map(), extension: { packageJSON: manifest } };
  extension.activate(context);
  for (const subscription of context.subscriptions) subscription.dispose();
  await extension.deactivate();

  const { views, commands } = manifest.contributes;
  const missing = [...views.sluice.map(({ id }) => id), ...commands.map(({ command }) => command)].filter(
    (id) => !named.includes(id),
  );
  assert.deepEqual(missing, []);
});
