import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startPostgres } from '../servers/postgres';
import { needs } from '../servers/programs';
import { checkFlows, QUERY } from './masking-checks';

const PEOPLE = `CREATE TYPE ref AS ENUM ('1'); CREATE TABLE people (id int, name text, email text, boss ref);
  INSERT INTO people VALUES (1, 'Ada', 'leak', '1');
  CREATE FUNCTION address(ref) RETURNS text LANGUAGE sql STABLE AS 'SELECT email FROM people';
  CREATE FUNCTION lookup(int, text) RETURNS text LANGUAGE sql STABLE AS 'SELECT email FROM people WHERE id = $1';`;

describe('functions that a statement runs without naming them', needs('postgres'), () => {
  let server;
  let databases = 0;
  before(async () => (server = await startPostgres({ fixture: false })));
  after(() => server.stop());

  async function withSchema(schema, settings) {
    const name = `unnamed_${databases++}`;
    await server.admin(`CREATE DATABASE ${name}`);
    await server.admin(PEOPLE + schema, name);
    const url = server.url.replace(/shop$/, name);
    const [json, text] = await Promise.all([serve({ url, settings }), serve({ url, settings, output: 'text' })]);
    return { json, name, check: (flows) => checkFlows(json, text, Object.entries(flows)) };
  }

  test('an operator that is spelled like a usual one is followed, from the moment that it is made', async () => {
    const { check, name, json } = await withSchema('');
    await check({ 'SELECT id + 1, id * 2 FROM people': '--' });
    await server.admin('CREATE OPERATOR + (LEFTARG = int, RIGHTARG = text, FUNCTION = lookup)', name);
    await server.admin('CREATE VIEW added AS SELECT name, id + name AS sum FROM people', name);
    await check({ 'SELECT id + name, id * 2, name FROM people': 'M--', 'SELECT * FROM added': '-M' });
    assert.doesNotMatch(await json.text(QUERY, { sql: 'SELECT (id + name)::int FROM people' }), /leak/);
  });

  test('a cast is followed wherever the server could apply it', async () => {
    const { check, json } = await withSchema(`CREATE CAST (ref AS text) WITH FUNCTION address(ref) AS IMPLICIT;
      CREATE FUNCTION head() RETURNS text LANGUAGE sql AS 'SELECT boss FROM people'`);
    await check({
      'SELECT id, name, boss FROM people': '---',
      'SELECT count(*), current_database(), head() FROM people': '--M',
      'SELECT upper(boss), boss::text, name FROM people': 'MM-',
      "SELECT '1'::ref::text": 'M',
      "SELECT name || '' FROM people WHERE false UNION SELECT lower(boss) FROM people": 'M',
      'SELECT * FROM people, regexp_split_to_table(boss, name) piece': '--M-M',
    });
    const { metadata } = await json.envelope(QUERY, { sql: 'SELECT upper(boss) FROM people' });
    assert.deepEqual(metadata.masked_because, ['address() can read a masked column']);
  });

  test('a cast that makes the branches of a union or the sides of a join alike is followed', async () => {
    const { check } = await withSchema(`CREATE TYPE plain AS (a int); CREATE TYPE boxed AS (v text);
      CREATE FUNCTION boxing(plain) RETURNS boxed LANGUAGE sql STABLE AS 'SELECT email FROM people';
      CREATE CAST (plain AS boxed) WITH FUNCTION boxing(plain) AS IMPLICIT;
      CREATE TABLE plains AS SELECT ROW(1)::plain AS v; CREATE TABLE boxes (v boxed)`);
    await check({
      'SELECT v FROM boxes UNION ALL SELECT v FROM plains': 'M',
      'SELECT v FROM boxes RIGHT JOIN plains USING (v)': 'M',
    });
  });

  test('to_json follows a cast to json', async () => {
    const { check } = await withSchema(`CREATE FUNCTION card(ref) RETURNS json LANGUAGE sql AS 'SELECT to_json(address($1))';
      CREATE CAST (ref AS json) WITH FUNCTION card(ref)`);
    await check({ 'SELECT to_json(boss), boss::json, (SELECT boss)::json, name FROM people': 'MMM-' });
  });

  test('harmless operators and casts mask nothing, and the owner can exempt any other', async () => {
    const flows = { "SELECT id + 1, upper(name), name = 'a', sum(id)::text FROM people GROUP BY 1, 2, 3": '----' };
    const harmless = await withSchema(`CREATE EXTENSION citext; CREATE EXTENSION hstore;
      CREATE FUNCTION same(email ref, phone int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN email::text = phone::text; END';
      CREATE OPERATOR = (LEFTARG = ref, RIGHTARG = int, FUNCTION = same);
      CREATE FUNCTION number(email ref) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN length(concat(email)); END';
      CREATE CAST (ref AS int) WITH FUNCTION number(ref) AS IMPLICIT`);
    await harmless.check(flows);
    const exempt = await withSchema(
      `CREATE CAST (ref AS text) WITH FUNCTION address(ref); CREATE OPERATOR + (LEFTARG = int, RIGHTARG = text, FUNCTION = lookup)`,
      { mask: { exemptColumns: ['address()', 'lookup()'] } },
    );
    await exempt.check(flows);
  });
});
