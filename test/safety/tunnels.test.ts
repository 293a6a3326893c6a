import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { makeCertificates } from '../servers/certificates';
import { startDoris } from '../servers/doris';
import { startMysql } from '../servers/mysql';
import { startPostgres } from '../servers/postgres';
import { eventually, scratchFolder } from '../servers/process';
import { needs } from '../servers/programs';
import { startRedis } from '../servers/redis';
import { createNumbers, running, slowQuery } from '../servers/sql-servers';
import { startSshd } from '../servers/ssh';

/** Every living process as [id, parent, command line]. */
const processes = () =>
  [
    ...execFileSync('ps', ['-eo', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' }).matchAll(
      /^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm,
    ),
  ].map(([, id, parent, line]) => [Number(id), Number(parent), line]);
const below = (pid, all = processes()) =>
  all.filter(([, parent]) => parent === pid).flatMap((child) => [child, ...below(child[0], all)]);
const gone = (children) => eventually(() => !processes().some(([id]) => children.some(([child]) => child === id)), 10_000);

describe('tunnels', needs('sshd', 'postgres', 'mariadb', 'redis', 'openssl'), () => {
  let sshd, postgres, mariadb, redis, doris, certificates;
  const via = (host) => ({ ssh: { host, configFile: sshd.configFile } });
  const forward = () => ['ssh', '-F', sshd.configFile, '-N', '-L', '127.0.0.1:{localPort}:{host}:{port}', 'bastion'];
  const open = (url, settings) => serve({ url, settings, env: { PATH: process.env.PATH } });
  before(async () => {
    certificates = makeCertificates();
    const { cert, key } = certificates.server;
    [sshd, postgres, mariadb, redis, doris] = await Promise.all([
      startSshd(),
      startPostgres({ settings: { ssl: 'on', ssl_cert_file: cert, ssl_key_file: key } }),
      startMysql('mariadb', { flags: [`--ssl-cert=${cert}`, `--ssl-key=${key}`] }),
      startRedis(),
      startDoris(),
    ]);
  });
  after(() => Promise.all([sshd, postgres, mariadb, redis, doris].map((server) => server.stop())));

  test('every engine is reached through an alias and its jump host', async () => {
    const urls = {
      postgres: postgres.url,
      mariadb: mariadb.url,
      doris: doris.url,
      socket: `postgres://postgres@/shop?host=${postgres.socketFolder}&port=${postgres.port}`,
    };
    const connections = Object.fromEntries(
      Object.entries({ ...urls, redis: redis.url }).map(([name, url]) => [name, { url, access: 'read', ...via('inner') }]),
    );
    const sluice = await serve({ connections, env: { PATH: process.env.PATH } });
    for (const connection of Object.keys(urls))
      assert.deepEqual(await sluice.rows('SELECT name FROM customers WHERE id = 1', {}, { connection }), [['Ada']]);
    assert.match(await sluice.text('db_query.execute_redis_command', { command: 'PING' }, { connection: 'redis' }), /PONG/);
    const children = below(sluice.pid);
    const forwarded = children.flatMap(([, , line]) => /^ssh -N .*[:.](\d+) -- inner$/.exec(line)?.[1] ?? []).map(Number);
    assert.deepEqual(new Set(forwarded), new Set([postgres.port, mariadb.port, redis.port, doris.port, doris.httpPort]));
    await sluice.close();
    await gone(children);
  });

  test("TLS checks the URL's host name, not the tunnel's end", async () => {
    for (const { url } of [postgres, mariadb]) {
      const verified = `${url}?sslmode=verify-full&sslrootcert=${certificates.ca}`;
      for (const settings of [via('bastion'), { tunnelCommand: forward() }]) {
        const connections = {
          named: { url: verified.replace('127.0.0.1', 'localhost'), access: 'read', ...settings },
          other: { url: verified, access: 'read', ...settings },
        };
        const sluice = await serve({ connections, env: { PATH: process.env.PATH } });
        assert.deepEqual(await sluice.rows('SELECT 1', {}, { connection: 'named' }), [[1]]);
        assert.match(
          (await sluice.queryError('SELECT 1', {}, { connection: 'other' })).message,
          /certificate is for another host name/,
        );
      }
    }
  });

  test('an error names the hop that failed', async () => {
    const nowhere = postgres.url.replace(String(postgres.port), String(sshd.closedPort));
    const cases = [
      [via('down'), 'ssh', /SSH host down \(.*Connection refused/],
      [via('unknown'), 'ssh', /SSH host unknown \(.*Host key verification failed/],
      [via('locked'), 'ssh', /SSH host locked \(.*Permission denied/],
      [via('behind-down'), 'jump', /jump host on the way to behind-down \(.*Connection refused/],
      [via('down-behind'), 'ssh', /jump host cannot reach the SSH host down-behind/],
      [{ ...via('bastion'), url: nowhere }, 'server', /bastion was reached, but cannot reach the database \(connect failed/],
      [{ tunnelCommand: 'echo no such pod {localPort} >&2; exit 3' }, 'command', /exit status 3 \(no such pod \d+\)/],
      [{ tunnelCommand: ['no-such-program', '{localPort}'] }, 'command', /cannot be started \(ENOENT\)/],
      [{ tunnelCommand: forward(), url: nowhere }, 'server', /tunnel is open, but the server behind it did not answer/],
    ];
    const connections = Object.fromEntries(
      cases.map(([settings], index) => [`c${index}`, { url: postgres.url, access: 'read', ...settings }]),
    );
    const sluice = await serve({ connections, env: { PATH: process.env.PATH } });
    for (const [index, [, hop, message]] of cases.entries()) {
      const error = await sluice.queryError('SELECT 1', {}, { connection: `c${index}` });
      assert.match(error.message, message);
      assert.deepEqual([error.reason_code, error.cause, error.hop], ['CONNECTION_UNREACHABLE', 'tunnel', hop]);
    }
  });

  test('a cancel gets through, and a tunnel that ends is started again', async () => {
    await createNumbers(postgres);
    const sluice = await open(postgres.url, via('bastion'));
    const stop = new AbortController();
    sluice.raw('db_query.execute_query', { sql: slowQuery('tunnelled') }, { signal: stop.signal }).catch(() => {});
    await eventually(() => running(postgres, 'tunnelled'));
    stop.abort();
    await eventually(async () => !(await running(postgres, 'tunnelled')), 5000);
    assert.deepEqual(await sluice.rows('SELECT 1'), [[1]]);
    process.kill(below(sluice.pid).find(([, , line]) => line.startsWith('ssh -N'))[0], 'SIGKILL');
    assert.deepEqual(await sluice.rows('SELECT 2'), [[2]]);
  });

  test('no child outlives Sluice, even when it is killed', async () => {
    const stubborn = `trap '' TERM; sleep 600 & ${forward().join(' ')}`;
    const connections = {
      tunnel: { url: postgres.url, access: 'read', tunnelCommand: stubborn },
      waiting: { url: postgres.url, access: 'read', passwordCommand: 'sleep 601' },
    };
    const sluice = await serve({ connections, env: { PATH: process.env.PATH } });
    await sluice.rows('SELECT 1', {}, { connection: 'tunnel' });
    sluice.raw('db_query.execute_query', { sql: 'SELECT 1' }, { connection: 'waiting' }).catch(() => {});
    await eventually(() => below(sluice.pid).some(([, , line]) => line === 'sleep 601'));
    const children = below(sluice.pid);
    process.kill(sluice.pid, 'SIGKILL');
    await gone(children);
  });

  test('passwordCommand runs again once its token has expired', async () => {
    const file = join(scratchFolder(), 'token');
    await postgres.admin('CREATE ROLE visitor LOGIN');
    const sluice = await open(postgres.urlFor('visitor'), { ...via('bastion'), passwordCommand: ['cat', file] });
    for (const token of ['first-token', 'second-token']) {
      writeFileSync(file, `${token}\n`);
      await postgres.admin(
        `ALTER ROLE visitor PASSWORD '${token}';
          SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'visitor'`,
      );
      assert.deepEqual(await sluice.rows('SELECT current_user'), [['visitor']]);
    }
  });
});
