import { execFileSync } from 'node:child_process';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { dataFolder, freePort, restartable, serverAccount } from './process';
import { findProgram } from './programs';

/** A throw-away PostgreSQL with the database `shop`. `postgres` is trusted; other roles give a password over TCP. */
export async function startPostgres({
  settings = {},
  hba = [],
  fixture = true,
  password = 'scram-sha-256',
  program = findProgram('postgres'),
} = {}) {
  const data = dataFolder(program, (folder) =>
    execFileSync(join(dirname(realpathSync(program)), 'initdb'), ['-U', 'postgres', '-E', 'UTF8', '--locale=C', '-N', folder], {
      ...serverAccount,
      cwd: dirname(folder),
    }),
  );
  const rules = [
    ...hba,
    'local all all trust',
    'host all postgres all trust',
    'host replication postgres all trust',
    `host all all all ${password}`,
  ];
  writeFileSync(join(data, 'pg_hba.conf'), rules.join('\n') + '\n');
  const port = await freePort();
  const socketFolder = dirname(data);
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: socketFolder, fsync: 'off', timezone: 'UTC' };
  const flags = Object.entries({ ...all, ...settings }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);

  async function connect(database = 'shop') {
    const client = new pg.Client({ host: socketFolder, port, user: 'postgres', database });
    client.on('error', () => {});
    await client.connect();
    return client;
  }
  /** Runs SQL as the superuser and gives the last statement's rows. */
  async function admin(sql, database) {
    const client = await connect(database);
    try {
      return [await client.query(sql)].flat().at(-1).rows;
    } finally {
      await client.end();
    }
  }

  const ready = () => admin('SELECT 1', 'postgres');
  const server = await restartable(program, ['-D', data, ...flags], { ...serverAccount, stopSignal: 'SIGQUIT', ready });
  await admin('CREATE DATABASE shop', 'postgres');
  if (fixture) await admin(readFileSync(join(__dirname, '../cases/fixture.postgres.sql'), 'utf8'));
  const urlFor = (account) => `postgres://${account}@127.0.0.1:${port}/shop`;
  return { ...server, engine: 'postgres', port, data, socketFolder, url: urlFor('postgres'), urlFor, admin, connect };
}
