import { execFileSync } from 'node:child_process';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { dataFolder, freePort, restartable, scratchFolder, serverAccount } from './process';
import { findProgram } from './programs';

const majorOf = (program) => Number(/\) (\d+)/.exec(execFileSync(program, ['--version'], { encoding: 'utf8' }))[1]);

/** Before version 14, a function's body has to be a string. */
const withQuotedBodies = (sql) =>
  sql.replace(/(LANGUAGE sql[A-Z ]*) RETURN ([^;]+)/g, (_, head, value) => `${head} AS $body$SELECT ${value}$body$`);

/** A throw-away PostgreSQL with the database `shop`. `postgres` is trusted; other roles give a password over TCP. */
export async function startPostgres({
  settings = {},
  hba = [],
  fixture = true,
  program = findProgram('postgres'),
  major = majorOf(program),
  password = major >= 10 ? 'scram-sha-256' : 'md5',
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
  const server = await runPostgres(program, major, data, settings);
  await server.admin('CREATE DATABASE shop', 'postgres');
  if (fixture) await server.admin(readFileSync(join(__dirname, '../cases/fixture.postgres.sql'), 'utf8'));
  return server;
}

/** A hot standby that streams from `primary`. */
export function startStandby({ program, major, port }, settings = {}) {
  const data = join(scratchFolder(), 'standby');
  const backup = ['-h', '127.0.0.1', '-p', String(port), '-U', 'postgres', '-D', data, '-R', '-c', 'fast'];
  execFileSync(join(dirname(realpathSync(program)), 'pg_basebackup'), [...backup, major >= 10 ? '-N' : '-x'], {
    ...serverAccount,
    cwd: dirname(data),
  });
  return runPostgres(program, major, data, { hot_standby: 'on', ...settings });
}

async function runPostgres(program, major, data, settings) {
  const port = await freePort();
  const socketFolder = dirname(data);
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: socketFolder, fsync: 'off', timezone: 'UTC' };
  const hashing = major >= 10 && { password_encryption: 'scram-sha-256' };
  const flags = Object.entries({ ...all, ...hashing, ...settings }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);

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
      return [await client.query(major >= 14 ? sql : withQuotedBodies(sql))].flat().at(-1).rows;
    } finally {
      await client.end();
    }
  }

  const ready = () => admin('SELECT 1', 'postgres');
  const server = await restartable(program, ['-D', data, ...flags], { ...serverAccount, stopSignal: 'SIGQUIT', ready });
  const urlFor = (account) => `postgres://${account}@127.0.0.1:${port}/shop`;
  return {
    ...server,
    engine: 'postgres',
    program,
    major,
    port,
    data,
    socketFolder,
    url: urlFor('postgres'),
    urlFor,
    admin,
    connect,
  };
}
