import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { argumentsFor } from '../clients/any-child';

export const PLANTED = 'pl4nted-Secret';

/** Makes the account `planted`, and gives calls whose statements hold its password or could read it back. */
export async function plantAccount(server) {
  const grant =
    server.engine === 'postgres'
      ? `CREATE ROLE planted SUPERUSER LOGIN PASSWORD '${PLANTED}'; CREATE EXTENSION postgres_fdw;
         CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw;
         CREATE USER MAPPING FOR planted SERVER other OPTIONS (password '${PLANTED}')`
      : `CREATE USER planted IDENTIFIED BY '${PLANTED}'; GRANT ALL ON *.* TO planted`;
  await server.admin(grant);
  return [
    ['db_query.execute_query', { sql: grant }],
    ['db_query.execute_query', { sql: `SELECT 1 FROM '${PLANTED}'` }],
    ['db_write.execute_write', { sql: grant.split(';')[0] }],
    ['db_governance.get_recent_audit_logs', {}],
  ];
}

/** A call for each manifest and each child that a client with JSON output is offered. */
export async function everyCall(sluice, connection) {
  const calls = [];
  for (const { name } of (await sluice.client.listTools()).tools) {
    const { children } = await sluice.envelope(name, undefined, { connection });
    calls.push([name], ...children.map((child) => [`${name}.${child.name}`, argumentsFor(child)]));
  }
  return calls;
}

/** The texts of the files below a folder, but for the one that the password was put in. */
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => !path.endsWith('connections.json') && statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => readFileSync(path, 'utf8'));

export function assertNowhere(texts) {
  for (const text of texts) {
    assert.ok(!text.includes(PLANTED), text.slice(0, text.indexOf(PLANTED) + PLANTED.length).slice(-300));
    assert.doesNotMatch(text, /INTERNAL_ERROR|RESULT_INVALID/);
  }
}
