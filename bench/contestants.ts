import { buildSync } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI } from '../test/clients/command';
import { scratchFolder } from '../test/servers/process';
import { PROGRAMS_FOLDER } from '../test/servers/programs';

const PEERS = [
  '@bytebase/dbhub@2.1.0',
  '@modelcontextprotocol/server-postgres@0.6.2',
  '@benborla29/mcp-server-mysql@2.0.9',
  '@toolbox-sdk/server@1.12.0',
];
const PEER_FOLDER = join(PROGRAMS_FOLDER, 'peers');
const peer = (path) => join(PEER_FOLDER, 'node_modules', path);

export function installPeers() {
  if (existsSync(peer('@bytebase/dbhub'))) return;
  mkdirSync(PEER_FOLDER, { recursive: true });
  writeFileSync(join(PEER_FOLDER, 'package.json'), '{}');
  execFileSync('npm', ['install', '--ignore-scripts', ...PEERS], { cwd: PEER_FOLDER, stdio: 'inherit' });
}

export function dbhubConfig(url) {
  const path = join(scratchFolder(), 'dbhub.toml');
  const tools =
    '[[tools]]\nname = "execute_sql"\nsource = "db"\nreadonly = true\nmax_rows = 1000\n[[tools]]\nname = "search_objects"\nsource = "db"';
  writeFileSync(path, `[[sources]]\nid = "db"\ndsn = "${url}"\n${tools}\n`);
  return [peer('@bytebase/dbhub/dist/index.js'), '--config', path];
}

/** What a model writes for a server that has only a query tool. */
function byHand(query, postgres) {
  const schema = `table_schema = '${postgres ? 'public' : 'shop'}'`;
  return {
    query,
    find: (word) =>
      query(`SELECT table_name FROM information_schema.tables WHERE ${schema} AND table_name LIKE '%${word}%'
        UNION SELECT table_name FROM information_schema.columns WHERE ${schema} AND column_name LIKE '%${word}%'`),
    describe: (table) =>
      query(
        `SELECT column_name, data_type, is_nullable, column_default FROM information_schema.columns WHERE ${schema} AND table_name = '${table}'`,
      ),
    names: () => query(`SELECT table_name FROM information_schema.tables WHERE ${schema} LIMIT 5000`),
  };
}

/** The names and nothing else, parted by spaces, which cost no token. */
const spacedNames = (postgres) =>
  postgres
    ? "SELECT string_agg(table_name, ' ') FROM information_schema.tables WHERE table_schema = 'public'"
    : "SELECT /*+ SET_VAR(group_concat_max_len = 1000000) */ group_concat(table_name SEPARATOR ' ') FROM information_schema.tables WHERE table_schema = 'shop'";

let floorBundle;

/** How to start each server on `url`, and how to ask it for each job: as `[tool, arguments]`. */
export function contestants(url) {
  const postgres = url.startsWith('postgres');
  const { hostname, port, username, password } = new URL(url);
  const variables = (prefix, ...names) =>
    Object.fromEntries([hostname, port, username, password, 'shop'].map((value, index) => [prefix + names[index], value]));
  const child = (name, child_tool, args) => [name, { child_tool, arguments: args }];
  if (!floorBundle) {
    floorBundle = join(scratchFolder(), 'floor.js');
    buildSync({
      entryPoints: [join(__dirname, 'floor.ts')],
      outfile: floorBundle,
      bundle: true,
      minify: true,
      platform: 'node',
      external: ['pg-native'],
    });
  }

  return {
    sluice: {
      command: [process.execPath, CLI, 'serve', '--url', url],
      env: { SLUICE_HOME: scratchFolder() },
      query: (sql) => child('db_query', 'execute_query', { sql, max_rows: 1000 }),
      find: (question) => child('db_catalog', 'get_schema_context', { question }),
      describe: (table) => child('db_catalog', 'get_table_context', { table }),
      names: () => child('db_catalog', 'list_tables', { limit: 5000 }),
    },
    floor: {
      command: [process.execPath, floorBundle, url],
      ...byHand((sql) => ['query', { sql }], postgres),
      names: () => ['query', { sql: spacedNames(postgres) }],
    },
    dbhub: {
      command: [process.execPath, ...dbhubConfig(url), '--transport', 'stdio'],
      query: (sql) => ['execute_sql', { sql }],
      find: (word) => ['search_objects', { object_type: 'table', pattern: `%${word}%` }],
      describe: (table) => ['search_objects', { object_type: 'table', pattern: table, detail_level: 'full' }],
      names: () => ['search_objects', { object_type: 'table', limit: 1000 }],
    },
    reference: postgres
      ? {
          command: [process.execPath, peer('@modelcontextprotocol/server-postgres/dist/index.js'), url],
          ...byHand((sql) => ['query', { sql }], true),
        }
      : {
          command: [process.execPath, peer('@benborla29/mcp-server-mysql/dist/index.js')],
          env: variables('MYSQL_', 'HOST', 'PORT', 'USER', 'PASS', 'DB'),
          ...byHand((sql) => ['mysql_query', { sql }], false),
        },
    toolbox: {
      command: [
        peer(`@toolbox-sdk/server-${process.platform}-${process.arch}/bin/toolbox`),
        ...['--prebuilt', postgres ? 'postgres' : 'mysql', '--stdio', '--disable-version-check'],
      ],
      env: variables(postgres ? 'POSTGRES_' : 'MYSQL_', 'HOST', 'PORT', 'USER', 'PASSWORD', 'DATABASE'),
      ...byHand((sql) => ['execute_sql', { sql }], postgres),
    },
  };
}
