import { build } from 'esbuild';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const ASSETS = [
  'libpg-query/wasm/libpg-query.wasm',
  '@electric-sql/pglite/dist/pglite.wasm',
  '@electric-sql/pglite/dist/pglite.data',
  '@electric-sql/pglite/dist/initdb.wasm',
  '@electric-sql/pglite-pgvector/dist/vector.tar.gz',
];

const common = { bundle: true, minify: true, logLevel: 'warning', legalComments: 'none', metafile: true, outdir: 'dist' };
// The editor runs all of this, the command too, on a Node of its own.
const forNode = { ...common, platform: 'node', target: 'node22', loader: { '.sql': 'text' }, external: ['vscode', 'pg-native'] };

/** A package behind `import()` becomes a file of its own, so that it is not even parsed until its first use. */
const lazyPackages = {};
const splitLazyPackages = {
  name: 'split-lazy-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ kind, path, importer }) => {
      if (kind !== 'dynamic-import' || path.startsWith('node:') || importer.includes('node_modules')) return undefined;
      const name = `lib-${path.replace(/\W+/g, '-').replace(/^-/, '')}`;
      lazyPackages[name] = path;
      return { path: `./${name}.js`, external: true };
    });
  },
};

/** Otherwise each module that imports `vscode` copies its hundreds of names, which was a sixth of activation. */
const oneEditorApi = {
  name: 'one-editor-api',
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/, namespace: 'file' }, ({ path }) => ({ path, namespace: 'editor' }));
    bundler.onLoad({ filter: /^/, namespace: 'editor' }, () => ({ contents: "export * from 'vscode'" }));
  },
};

/** Files that start a thread or a process: `x.worker.ts` becomes `dist/x.worker.js`. */
const workers = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.worker.ts'))
  .map((file) => [basename(file, '.ts'), join('src', file)]);
const pages = (existsSync('webview') ? readdirSync('webview') : [])
  .map((page) => [`webview/${page}`, join('webview', page, 'main.ts')])
  .filter(([, entry]) => existsSync(entry));

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
const results = await Promise.all([
  // Each is one file, because a `require` costs more than the code it spares. A module behind `import()` still runs only on use.
  build({
    ...forNode,
    entryPoints: {
      cli: 'src/cli/launch.ts',
      command: 'src/cli/main.ts',
      extension: 'src/extension/launch.ts',
      editor: 'src/extension/main.ts',
      ...Object.fromEntries(workers),
    },
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    define: { BUILD_ID: JSON.stringify(Date.now().toString(36)) },
    plugins: [splitLazyPackages, oneEditorApi],
  }),
  build({
    ...forNode,
    entryPoints: { 'sample-server': 'src/engines/sample/server.ts' },
    format: 'esm',
    outExtension: { '.js': '.mjs' },
  }),
  build({
    ...common,
    entryPoints: Object.fromEntries(pages),
    target: 'es2024',
    loader: { '.ttf': 'file' },
    assetNames: 'webview/[name]',
  }),
]);
results.push(await build({ ...forNode, entryPoints: lazyPackages, supported: { 'dynamic-import': false } }));
for (const asset of ASSETS) copyFileSync(join('node_modules', asset), join('dist', basename(asset)));

// Bundling drops the packages' own licence files, which their licences ask us to pass on.
const inputs = results.flatMap((result) => Object.keys(result.metafile.inputs));
const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
const notices = [...folders].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
});
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices.join(`\n${'-'.repeat(80)}\n`));
