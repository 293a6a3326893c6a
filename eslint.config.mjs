import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** What each folder of `src` may import, beside itself. */
const LAYERS = {
  errors: [],
  sql: ['errors'],
  plan: ['errors'],
  engines: ['sql', 'plan', 'errors'],
  runtime: ['engines', 'sql', 'plan', 'errors'],
  tools: ['runtime', 'engines', 'sql', 'plan', 'errors'],
  mcp: ['tools', 'runtime', 'engines', 'sql', 'plan', 'errors'],
  cli: ['mcp', 'tools', 'runtime', 'engines', 'sql', 'plan', 'errors'],
  extension: ['tools', 'runtime', 'engines', 'sql', 'plan', 'errors'],
};

// Two levels down a folder may share a layer's name (tools/query/plan), so the paths are told apart by depth.
function layerRules(layer, depth) {
  const forbidden = Object.keys(LAYERS).filter((other) => other !== layer && !LAYERS[layer].includes(other));
  const patterns = [{ regex: `^(\\.\\./){${depth + 1}}(${forbidden.join('|')})/`, message: 'Imports point one way.' }];
  if (layer !== 'extension') patterns.push({ regex: '^vscode$', message: 'Only src/extension knows the editor.' });
  if (layer !== 'mcp') patterns.push({ regex: '^@modelcontextprotocol/', message: 'Only src/mcp knows the protocol.' });
  if (layer !== 'sql') patterns.push({ regex: '/seal$', message: 'Only src/sql makes checked statements.' });
  if (layer === 'sql' || layer === 'plan') patterns.push({ regex: '^node:(fs|net|http|child_process)', message: 'Stay pure.' });
  return { files: [`src/${layer}/${'*/'.repeat(depth)}*.ts`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  Object.keys(LAYERS).flatMap((layer) => [0, 1, 2, 3].map((depth) => layerRules(layer, depth))),
  {
    files: ['src/extension/backend/*.ts'],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { name: 'vscode', message: 'A worker has no editor API.' }] },
  },
  {
    files: ['webview/**/*.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '/src/(?!plan/|.*messages$)', message: 'A webview knows only src/plan and message types.' }] },
      ],
    },
  },
);
