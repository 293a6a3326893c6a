import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import mysql from 'mysql2/promise';
import { dataFolder, freePort, restartable, serverAccount } from './process';
import { findProgram, onPath } from './programs';

const SMALL = {
  // With "loose", a version that lacks the option still starts.
  mysql: ['--loose-innodb-redo-log-capacity=8M', '--innodb-doublewrite=OFF', '--loose-mysqlx=OFF'],
  mariadb: ['--innodb-log-file-size=8M', '--character-set-server=utf8mb4'],
};

function initialise(engine, program, folder) {
  const [command, ...flags] =
    engine === 'mysql'
      ? [program, '--initialize-insecure']
      : [onPath('mariadb-install-db'), '--auth-root-authentication-method=normal', '--skip-test-db'];
  const options = { ...serverAccount, cwd: dirname(folder), stdio: 'pipe' };
  execFileSync(command, ['--no-defaults', ...flags, `--datadir=${folder}`, ...SMALL[engine]], options);
}

/** A throw-away MySQL or MariaDB with the database `shop`. `root` has no password. `release` is one of `PROGRAMS`. */
export async function startMysql(engine = 'mysql', { flags = [], fixture = true, release = engine } = {}) {
  const program = findProgram(release);
  const data = dataFolder(program, (folder) => initialise(engine, program, folder));
  const port = await freePort();
  const socket = join(dirname(data), 'mysql.sock');

  const connect = (database = 'shop') =>
    mysql.createConnection({ socketPath: socket, user: 'root', database, multipleStatements: true, charset: 'utf8mb4' });
  /** Runs SQL as root and gives a single statement's rows. */
  async function admin(sql, database) {
    const connection = await connect(database);
    try {
      return (await connection.query(sql))[0];
    } finally {
      await connection.end();
    }
  }

  const args = [
    ...['--no-defaults', `--datadir=${data}`, `--port=${port}`, `--socket=${socket}`, '--bind-address=127.0.0.1'],
    // A server that starts deletes every temporary table in this folder, other servers' too.
    `--tmpdir=${dirname(data)}`,
    // conda-forge's 5.7 does not find the texts of its errors by itself.
    ...(engine === 'mysql' ? [`--lc-messages-dir=${join(program, '../../share/mysql')}`] : []),
    ...['--default-time-zone=+00:00', '--skip-log-bin', '--secure-file-priv=', ...SMALL[engine], ...flags],
  ];
  const server = await restartable(program, args, { ...serverAccount, ready: () => admin('SELECT 1', 'mysql') });
  await admin('CREATE DATABASE shop CHARACTER SET utf8mb4', 'mysql');
  if (fixture) await admin(readFileSync(join(__dirname, '../cases/fixture.mysql.sql'), 'utf8'));
  const urlFor = (account) => `${engine}://${account}@127.0.0.1:${port}/shop`;
  return { ...server, engine, port, data, socket, url: urlFor('root'), urlFor, admin, connect };
}
