import { parse } from 'jsonc-parser';
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { serviceSchema } from '../../src/mcp/http/settings';
import { connectionSchema, connectionsFileSchema } from '../../src/runtime/connections/settings';
import { CLI, sluice } from '../clients/command';
import { writeConnections } from '../clients/mcp';
import { scratchFolder } from '../servers/process';

const ROOT = join(__dirname, '../..');
const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocks = (language) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => text),
  );
const commands = blocks('sh').flatMap((text) => text.replaceAll('\\\n', '').match(/^sluice .*/gm) ?? []);

test('every link leads to a file, and to a heading where it names one', () => {
  for (const page of PAGES) {
    for (const [, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(ROOT, target)), `${page} links to ${file}`);
      const headings =
        anchor &&
        read(target)
          .match(/(?<=^#+ ).*/gm)
          .map((title) =>
            title
              .toLowerCase()
              .replace(/[^\w -]/g, '')
              .replaceAll(' ', '-'),
          );
      assert.ok(!anchor || headings.includes(anchor), `${page} links to ${file}#${anchor}`);
    }
  }
});

test('the examples on the sample run as they are written', async () => {
  const examples = commands.filter((line) => /^sluice call .*--url sample:/.test(line));
  const env = { PATH: process.env.PATH, SLUICE_HOME: scratchFolder() };
  assert.ok(examples.length >= 2);
  for (const line of examples) {
    const { stdout } = await promisify(execFile)('sh', ['-c', `sluice() { "$0" '${CLI}' "$@"; }; ${line}`, process.execPath], {
      env,
    });
    assert.ok(stdout.length > 20, line);
  }
});

test('the other commands use only flags that exist', async () => {
  for (const line of commands) {
    const [, command] = /^sluice ((?:token )?\w+)/.exec(line);
    const { stdout } = await sluice([...command.split(' '), '--help']);
    for (const flag of line.replace(/'.*'|#.*/g, '').match(/--[a-z-]+/g) ?? [])
      assert.ok(stdout.includes(flag), `${flag} in ${line}`);
  }
});

test('the examples of connections fit the schema', () => {
  const examples = blocks('jsonc?').map((text) => parse(text.trimStart().startsWith('"') ? `{${text}}` : text));
  const files = examples.flatMap((example) => {
    if (Object.keys(example).every((key) => key in connectionSchema.shape))
      return { connections: { a: { url: 'sample:', ...example } } };
    if (example.connections) return example;
    return Object.values(example).every((entry) => entry.url) ? { connections: example } : [];
  });
  assert.ok(files.length >= 2);
  for (const file of files) connectionsFileSchema.parse(file);
});

test('the examples of the service file fit its schema', (t) => {
  process.env.OAUTH_SECRET = 'example';
  t.after(() => delete process.env.OAUTH_SECRET);
  const examples = blocks('jsonc?').filter((text) => text.includes('"publicUrl"'));
  assert.ok(examples.length >= 2);
  for (const text of examples) serviceSchema.parse(parse(text));
});

test('the example of a semantic model loads, and gives its metric on the sample', async () => {
  const home = scratchFolder();
  for (const text of blocks('yaml')) writeFileSync(join(home, /^# (\w+\.yaml)/.exec(text)[1]), text);
  writeConnections(home, { shop: { url: 'sample:', access: 'read', semantic: { bindings: join(home, 'bindings.yaml') } } });
  const args = JSON.stringify({ model_ref: 'retail/main', request: { question: 'turnover' } });
  const { stdout } = await sluice(['call', 'db_semantic.get_semantic_context', args], { home });
  assert.match(stdout, /dataset sales = orders\n.*\nmetric revenue = SUM\(sales.amount\)/);
});
