import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { installAndBuild, run } from './dependencies.mjs';

// With arguments, only the test files whose paths hold one of them run, and the static checks are left out.
const filters = process.argv.slice(2);
const files = readdirSync('test', { recursive: true })
  .map((file) => join('test', file))
  .filter((file) => file.endsWith('.test.ts') && (filters.length === 0 || filters.some((filter) => file.includes(filter))));
if (files.length === 0) throw new Error(`No test file matches ${filters.join(' or ')}.`);

installAndBuild();
if (filters.length === 0) {
  run('npm', 'run', '--silent', 'lint');
  run('npm', 'run', '--silent', 'typecheck');
}
run(process.execPath, '--import', 'tsx', 'test/servers/install.ts');
run(
  process.execPath,
  '--import',
  'tsx',
  '--test',
  '--test-reporter=spec',
  '--test-concurrency=2',
  '--test-timeout=420000',
  ...files.sort(),
);
