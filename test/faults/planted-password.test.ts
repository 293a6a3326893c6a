import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { sluice as command } from '../clients/command';
import { readAudit, serve } from '../clients/mcp';
import { needs } from '../servers/programs';
import { startRedis } from '../servers/redis';
import { describeOnEngines } from '../servers/sql-servers';
import { createToken, homeWith, send, startService } from '../service/service';
import { assertNowhere, everyCall, filesIn, plantAccount, PLANTED } from './planted';

/** With the password in the URL and in refused statements, searches all that comes out of each surface or is kept. */
function neverShown(plant) {
  let connections, statements, stdio, calls;
  before(async () => {
    let url;
    ({ url, statements } = await plant());
    connections = { right: { url, access: 'write' }, wrong: { url: url.replace('@', 'x@'), access: 'read' } };
    stdio = await serve({ connections });
    calls = [...(await everyCall(stdio, 'right')), ...statements];
  });

  async function answersOf(client) {
    const seen = [];
    for (const [target, args] of calls) {
      seen.push(await client.raw(target, args, { connection: 'right' }));
      if (!args) seen.push(await client.raw(target, args, { connection: 'wrong' }));
    }
    const answered = seen.filter(({ isError }) => !isError).length;
    assert.ok(answered >= 18, `only ${answered} calls were answered`);
    return seen.map((answer) => JSON.stringify(answer));
  }

  test('is in no answer, error, log or audit line over stdio', async () => {
    assertNowhere([...(await answersOf(stdio)), stdio.stderr(), ...filesIn(stdio.home)]);
  });

  test('nor over HTTP, as text', async () => {
    const home = homeWith(connections);
    const token = await createToken(home, 'ana', '--connection', 'right', '--connection', 'wrong');
    const service = await startService(home);
    const answers = await answersOf(await service.connect(token));
    const others = [send(`${service.origin}/ready`), service.post(token, 'resources/list'), service.post(PLANTED, 'tools/list')];
    assertNowhere([...answers, JSON.stringify(await Promise.all(others)), service.log(), ...filesIn(home)]);
    assert.ok(readAudit(home).some(({ surface }) => surface === 'http'));
  });

  test('nor from the command', async () => {
    const home = homeWith(connections);
    const { right, wrong } = connections;
    const runs = [
      [0, 'db_catalog.list_connections'],
      [0, 'db_cluster.get_runtime_capabilities', '--url', right.url],
      [1, 'db_cluster.get_runtime_capabilities', '--url', wrong.url],
      [2, 'db_query', '--url', right.url.replace('://', 'ish://')],
      [2, 'db_query', '--url', `${right.url}?sslmode=maybe`],
      [2, 'db_query', `--uri=${right.url}`],
      [2, right.url.replace(PLANTED, `${PLANTED}.more`)],
      [2, 'db_query', '--config', right.url],
      [2, 'db_query.execute_query', right.url],
      ...statements.map(([target, args]) => [undefined, target, JSON.stringify(args), '--connection', 'right']),
    ];
    for (const [expected, ...args] of runs) {
      const { code, stdout, stderr } = await command(['call', ...args], { home });
      assertNowhere([stdout, stderr]);
      assert.ok(expected === undefined ? code < 2 : code === expected, `${args} ended with ${code}: ${stdout}${stderr}`);
    }
    assertNowhere(filesIn(home));
    assert.ok(readAudit(home).some(({ surface }) => surface === 'cli'));
  });
}

describeOnEngines('a planted password', (server) => {
  neverShown(async () => ({ statements: await plantAccount(server), url: server.urlFor(`planted:${PLANTED}`) }));

  const sql = `SELECT 1 FROM '${PLANTED}'`;
  function assertHidden(sluice, error) {
    assertNowhere([JSON.stringify([error, sluice.audit()])]);
    assert.equal(sluice.audit()[0].statement, "SELECT 1 FROM '***'");
  }

  test('is hidden in the first statement when a command gives it, and the command runs once', async () => {
    const passwordCommand = 'echo ran >> "$HOME/runs"; echo "$SECRET"';
    const sluice = await serve({ url: server.urlFor('planted'), settings: { passwordCommand }, env: { SECRET: PLANTED } });
    assertHidden(sluice, await sluice.queryError(sql));
    assert.equal(readFileSync(join(sluice.home, 'runs'), 'utf8'), 'ran\n');
  });

  test('is hidden when .pgpass gives it', { skip: server.engine !== 'postgres' }, async () => {
    const sluice = await serve({ url: server.urlFor('planted') });
    writeFileSync(join(sluice.home, '.pgpass'), `*:*:*:planted:${PLANTED}\n`, { mode: 0o600 });
    assertHidden(sluice, await sluice.queryError(sql));
  });

  test('is hidden in a call for another connection, or for none', async () => {
    const connections = {
      // A password that another one holds must not leave the rest of that one showing.
      shorter: { url: server.urlFor(`planted:${PLANTED.slice(0, 6)}`), access: 'read' },
      own: { url: server.urlFor(`planted:${PLANTED}`), access: 'read' },
      other: { url: server.url, access: 'read' },
    };
    for (const connection of ['other', 'mistyped']) {
      const sluice = await serve({ connections });
      assertHidden(sluice, await sluice.queryError(sql, {}, { connection }));
    }
  });

  test("another connection's plain word spoils no statement, and an ungranted one's confirms no guess", async () => {
    const connections = {
      weak: { url: server.urlFor('planted:test'), access: 'read' },
      ungranted: { url: server.urlFor('planted:guess-1') },
      other: { url: server.url, access: 'read' },
    };
    const sluice = await serve({ connections });
    await sluice.rows("SELECT 'guess-1' AS latest", {}, { connection: 'other' });
    assert.equal(sluice.audit()[0].statement, "SELECT 'guess-1' AS latest");
  });
});

describe('a planted password on redis', needs('redis'), () => {
  let server;
  neverShown(async () => {
    server = await startRedis({ flags: ['--slowlog-log-slower-than', 0, '--masterauth', PLANTED] });
    await server.admin('ACL', 'SETUSER', 'planted', 'on', `>${PLANTED}`, '~*', '+@all');
    const commands = [`AUTH planted ${PLANTED}`, 'CONFIG GET masterauth', `ACL SETUSER other >${PLANTED}`, 'SLOWLOG GET 100'];
    const statements = commands.map((command) => ['db_query.execute_redis_command', { command }]);
    return { url: server.urlFor(`planted:${PLANTED}`), statements };
  });
  after(() => server.stop());

  test("another account's is hidden by its place in a command", async () => {
    const sluice = await serve({ url: server.url, settings: { access: 'write' } });
    const starts = ['auth', 'AUTH ana', 'HELLO 3 AUTH ana', 'CONFIG SET requirepass', 'config set timeout 0 masterauth'];
    const commands = [...starts.map((start) => `${start} ${PLANTED}`), `ACL SETUSER ana on >${PLANTED}`];
    const seen = [];
    for (const command of [...commands, `MIGRATE 127.0.0.1 ${server.port} k 0 1 AUTH2 ana ${PLANTED}`])
      seen.push(JSON.stringify(await sluice.error('db_query.execute_redis_command', { command })));
    await sluice.data('db_query.execute_redis_command', { command: 'HGET auth plain' });
    assertNowhere([...seen, ...filesIn(sluice.home)]);
    assert.equal(sluice.audit().at(-2).statement, 'HGET auth plain');
  });
});
