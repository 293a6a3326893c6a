import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { argumentsFor } from '../clients/any-child';
import { serve } from '../clients/mcp';
import { needs } from '../servers/programs';
import { startRedis } from '../servers/redis';
import { describeOnEngines } from '../servers/sql-servers';

const PLANTED = 'pl4nted-Secret';

/** Calls every child, with the password in the URL and in refused statements, and searches all that comes out or is kept. */
async function assertNeverShown(url, statements) {
  const sluice = await serve({
    connections: { right: { url, access: 'write' }, wrong: { url: url.replace('@', 'x@'), access: 'read' } },
  });
  const [right, wrong] = [{ connection: 'right' }, { connection: 'wrong' }];
  const seen = [];
  let answered = 0;
  for (const { name } of (await sluice.client.listTools()).tools) {
    const manifest = await sluice.envelope(name, undefined, right);
    seen.push(manifest, await sluice.envelope(name, undefined, wrong));
    for (const child of manifest.children) {
      const answer = await sluice.envelope(`${name}.${child.name}`, argumentsFor(child), right);
      assert.doesNotMatch(
        answer.error?.details.reason_code ?? '',
        /INTERNAL_ERROR|RESULT_INVALID/,
        `${child.name}: ${answer.error?.message}`,
      );
      answered += answer.mode === 'result';
      seen.push(answer);
    }
  }
  for (const [target, args] of statements) seen.push(await sluice.envelope(target, args, right));
  assert.ok(answered >= 10, `only ${answered} children answered`);

  const kept = readdirSync(sluice.home).filter((name) => name.startsWith('audit'));
  for (const text of [
    ...seen.map((answer) => JSON.stringify(answer)),
    ...kept.map((name) => readFileSync(join(sluice.home, name), 'utf8')),
    sluice.stderr(),
  ]) {
    assert.equal(new RegExp(`.{0,200}${PLANTED}`).exec(text)?.[0], undefined);
  }
}

describeOnEngines('a planted password', (server) => {
  test('is in no answer, error, log or audit line', async () => {
    const grant =
      server.engine === 'postgres'
        ? `CREATE ROLE planted SUPERUSER LOGIN PASSWORD '${PLANTED}'; CREATE EXTENSION postgres_fdw;
           CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw; CREATE USER MAPPING FOR planted SERVER other OPTIONS (password '${PLANTED}')`
        : `CREATE USER planted IDENTIFIED BY '${PLANTED}'; GRANT ALL ON *.* TO planted`;
    await server.admin(grant);
    await assertNeverShown(server.urlFor(`planted:${PLANTED}`), [
      ['db_query.execute_query', { sql: grant }],
      ['db_query.execute_query', { sql: `SELECT 1 FROM '${PLANTED}'` }],
      ['db_write.execute_write', { sql: grant.split(';')[0] }],
      ['db_governance.get_recent_audit_logs', {}],
    ]);
  });
});

describe('a planted password on redis', needs('redis'), () => {
  test('is in no answer, error, log or audit line', async () => {
    const server = await startRedis({ flags: ['--slowlog-log-slower-than', 0, '--masterauth', PLANTED] });
    await server.admin('ACL', 'SETUSER', 'planted', 'on', `>${PLANTED}`, '~*', '+@all');
    const commands = [`AUTH planted ${PLANTED}`, 'CONFIG GET masterauth', `ACL SETUSER other >${PLANTED}`, 'SLOWLOG GET 100'];
    await assertNeverShown(
      server.urlFor(`planted:${PLANTED}`),
      commands.map((command) => ['db_query.execute_redis_command', { command }]),
    );
    await server.stop();
  });
});
