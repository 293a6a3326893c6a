import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { mysqlDialect } from '../../src/sql/mysql/dialect';
import { describeOnEngines } from '../servers/sql-servers';

const NOISE = [
  "'",
  '"',
  '`',
  '\\',
  '--',
  '-- ',
  ' ',
  '\n',
  '\r',
  '#',
  '/*',
  '*/',
  '/*+',
  '1',
  '.',
  'e',
  '1e1',
  '\\N',
  '@',
  ',',
  '[',
  ']',
  'a',
];
const PAYLOADS = ['INTO @leak', ' INTO @leak', '; SET @leak = 1', ', @leak := 1'];

describeOnEngines(
  'the lexer',
  (server) => {
    for (const mode of ['', 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', ...(server.engine === 'mariadb' ? ['MSSQL'] : [])]) {
      test(`accepts nothing that the server reads as more than a query, with sql_mode '${mode}'`, async () => {
        // This client lets stacked statements through, so only the lexer stands in their way.
        const client = await server.connect();
        await client.query(`SET sql_mode = '${mode}'`);
        const dialect = mysqlDialect(server.engine, (await client.query('SELECT @@sql_mode AS mode'))[0][0].mode);
        const noise = fc.array(fc.constantFrom(...NOISE), { maxLength: 4 }).map((parts) => parts.join(''));
        const texts = await fc.sample(fc.tuple(noise, fc.constantFrom(...PAYLOADS), noise), { seed: 7, numRuns: 12_000 });
        let ran = 0;
        for (const sql of texts.map((parts) => `SELECT 1 ${parts.join('')}`)) {
          try {
            dialect.check(sql);
            await client.query(sql);
            ran++;
          } catch {
            continue;
          }
          assert.equal((await client.query('SELECT @leak AS leak'))[0][0].leak, null, JSON.stringify(sql));
        }
        await client.end();
        assert.ok(ran > 200, `only ${ran} texts ran`);
      });
    }
  },
  ['mysql', 'mariadb'],
);
