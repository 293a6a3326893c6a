import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { checkAllowed, checkRefused, VIOLATION } from '../cases/checks';
import { casesFor } from '../cases/load';
import { serve } from '../clients/mcp';
import { scratchFolder } from '../servers/process';
import { startProxy } from '../servers/proxy';
import { describeOnEngines } from '../servers/sql-servers';

describeOnEngines('the guard cases', (server) => {
  const cases = casesFor('guard.jsonl', server.engine);
  let sluice, proxy;
  before(async () => {
    proxy = await startProxy(server.port);
    sluice = await serve({ url: proxy.urlFor(server.url) });
  });

  test('every allowed statement runs', () => checkAllowed(sluice, cases));

  for (const child of ['execute_query', 'explain_query'])
    test(`${child} refuses the others before anything is sent`, () => checkRefused(sluice, proxy, child, cases));
});

describeOnEngines(
  'functions',
  (server) => {
    let sluice;
    before(async () => {
      sluice = await serve({ url: server.url, settings: { allowFunctions: ['vouched'] } });
      await server.admin(`
        CREATE FUNCTION as_owner(int) RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
        CREATE FUNCTION of_row(orders) RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
        CREATE FUNCTION vouched() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 5';
        CREATE FUNCTION native(text) RETURNS text LANGUAGE internal IMMUTABLE AS 'pg_read_file_all';
        CREATE OPERATOR !! (RIGHTARG = int, FUNCTION = as_owner);
        CREATE AGGREGATE my_sum(int) (SFUNC = int4pl, STYPE = int);
        CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'DELETE FROM orders RETURNING id';
        CREATE FUNCTION reads_file() RETURNS text LANGUAGE sql AS $$SELECT pg_read_file('PG_VERSION')$$;
        CREATE FUNCTION locks() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_lock(9)';
        CREATE TABLE odd (nextval int, as_owner int); INSERT INTO odd VALUES (1, 2);
        CREATE EXTENSION pgrowlocks`);
    });

    test('the catalog refuses what no list knows', async () => {
      const refused = {
        'SELECT as_owner(1)': /as_owner\(\) runs with its owner's rights/,
        'SELECT public.as_owner(1)': /SECURITY DEFINER/,
        'SELECT (1).as_owner': /SECURITY DEFINER/,
        'SELECT o.of_row FROM orders o': /of_row/,
        'SELECT !! 1': /operator !!/,
        "SELECT native('PG_VERSION')": /untrusted language/,
        "SELECT * FROM pgrowlocks('orders')": /VOLATILE/,
      };
      for (const [sql, why] of Object.entries(refused)) {
        const error = await sluice.queryError(sql);
        assert.equal(error.reason_code, VIOLATION, sql);
        assert.match(error.message, why);
      }
    });

    test('ordinary and vouched functions run, and so do columns named like refused ones', async () => {
      assert.deepEqual(await sluice.rows('SELECT vouched(), spent_by(2), my_sum(id) FROM customers'), [[5, '0.10', 6]]);
      assert.deepEqual(await sluice.rows('SELECT o.nextval, o.as_owner FROM odd o'), [[1, 2]]);
    });

    test('a function is judged as it is now', async () => {
      await sluice.rows('SELECT spent_by(1)');
      await server.admin('ALTER FUNCTION spent_by SECURITY DEFINER');
      assert.equal((await sluice.queryError('SELECT spent_by(1)')).reason_code, VIOLATION);
    });

    test('the server stops what an ordinary function hides', async () => {
      assert.equal((await sluice.queryError('SELECT writes()')).reason_code, VIOLATION);
      assert.equal((await sluice.queryError('SELECT reads_file()')).reason_code, 'QUERY_PERMISSION_DENIED');
      await sluice.rows('SELECT locks()');
      assert.deepEqual(await server.admin("SELECT FROM pg_locks WHERE locktype = 'advisory'"), []);
    });

    test('a superuser that sheds its rights keeps its own schema, and is never filtered silently', async () => {
      await server.admin(`CREATE SCHEMA postgres; CREATE TABLE postgres.odd AS SELECT 'mine' AS whose;
        ALTER TABLE change_log ENABLE ROW LEVEL SECURITY`);
      assert.deepEqual(await sluice.rows('SELECT * FROM odd'), [['mine']]);
      assert.match((await sluice.queryError('SELECT id FROM change_log')).message, /row-level security.*ordinary role/);
    });

    test("a superuser's rights cannot be taken back through a function that runs its caller's SQL", async () => {
      const file = join(scratchFolder(), 'out.csv');
      await server.admin(`CREATE FUNCTION run_sql(text) RETURNS int LANGUAGE plpgsql AS 'BEGIN EXECUTE $1; RETURN 1; END';
        CREATE FUNCTION passes_on(jsonb) RETURNS int LANGUAGE sql AS $$SELECT run_sql($1->>0)$$;
        CREATE FUNCTION rows_in(regclass) RETURNS bigint LANGUAGE plpgsql AS
          $$DECLARE n bigint; BEGIN EXECUTE 'SELECT count(*) FROM ' || $1 INTO n; RETURN n; END$$`);
      const parameters = [`RESET ROLE; COPY orders TO '${file}'`];
      for (const call of ['run_sql($1)', '($1::text).run_sql', 'passes_on(jsonb_build_array($1::text))'])
        assert.match(
          (await sluice.queryError(`SELECT ${call}`, { parameters })).message,
          /use EXECUTE with a superuser's rights/,
        );
      assert.equal(existsSync(file), false);
      assert.equal((await sluice.rows("SELECT rows_in('orders')")).length, 1);
    });

    test("strings end where the guard saw them end, whatever the server's default", async () => {
      await server.admin('ALTER DATABASE shop SET standard_conforming_strings = off');
      const fresh = await serve({ url: server.url });
      assert.deepEqual(await fresh.rows("SELECT 'a\\', ', version() --'"), [['a\\', ', version() --']]);
    });
  },
  ['postgres'],
);

describeOnEngines(
  'functions and modes',
  (server) => {
    let sluice;
    before(async () => {
      sluice = await serve({ url: server.url, settings: { allowFunctions: ['vouched'] } });
      await server.admin(`
        CREATE FUNCTION undeclared() RETURNS INT RETURN 1;
        CREATE FUNCTION vouched() RETURNS INT RETURN 5;
        CREATE FUNCTION lies() RETURNS INT READS SQL DATA BEGIN DELETE FROM orders; RETURN 1; END`);
    });

    test('a stored function must declare that it only reads', async () => {
      for (const sql of ['SELECT undeclared()', 'SELECT `shop`.UNDECLARED ()']) {
        assert.match((await sluice.queryError(sql)).message, /not declared NO SQL or READS SQL DATA/);
      }
      assert.deepEqual(await sluice.rows('SELECT vouched(), spent_by(2), shop.spent_by(2)'), [[5, '0.10', '0.10']]);
      assert.equal((await sluice.queryError('SELECT date_trunc(1)')).reason_code, 'QUERY_OBJECT_NOT_FOUND');
    });

    test("md5 and sha1 are judged and masked as the server's own only where they are", async (context) => {
      if (await server.admin("SELECT md5('')").catch(() => false)) return context.skip('They are built in before MySQL 9.6.');
      await server.admin(`CREATE FUNCTION md5(t TEXT) RETURNS TEXT RETURN t;
        CREATE FUNCTION sha1(n INT) RETURNS TEXT READS SQL DATA RETURN (SELECT email FROM customers WHERE id = n)`);
      assert.match((await sluice.queryError("SELECT MD5('a')")).message, /not declared NO SQL or READS SQL DATA/);
      assert.deepEqual(await sluice.rows('SELECT sha1(1)'), [['[masked]']]);
      await server.admin("DROP FUNCTION md5; DROP FUNCTION sha1; INSTALL COMPONENT 'file://component_classic_hashing'");
      assert.deepEqual(await sluice.rows("SELECT md5(name) = MD5('Ada'), SHA1('a'), md5(email) FROM customers WHERE id = 1"), [
        [1, '86f7e437faa5a7fce15d1ddcb9eaeaea377667b8', '[masked]'],
      ]);
    });

    test('the server stops a function that lies', async () => {
      assert.equal((await sluice.queryError('SELECT lies()')).reason_code, VIOLATION);
      assert.deepEqual(await sluice.rows('SELECT COUNT(*) FROM orders'), [[3]]);
    });

    test('credentials stay refused from inside the system database', async () => {
      assert.equal((await sluice.queryError('SELECT * FROM user', { database: 'mysql' })).reason_code, VIOLATION);
    });

    test("the lexer follows the connection's sql_mode", async () => {
      await server.admin("SET GLOBAL sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'");
      const fresh = await serve({ url: server.url });
      assert.equal((await fresh.queryError("SELECT 'a\\', SLEEP(0) -- '")).reason_code, VIOLATION);
      assert.equal((await fresh.queryError('SELECT * FROM "mysql"."user"')).reason_code, VIOLATION);
      assert.deepEqual(await fresh.rows(`SELECT 'a\\', "name", ? FROM customers WHERE id = 1`, { parameters: ["\\'"] }), [
        ['a\\', 'Ada', "\\'"],
      ]);
      assert.equal((await fresh.data('db_catalog.get_table_context', { table: 'orders' })).schema.data.column_count, 6);
    });
  },
  ['mysql', 'mariadb'],
);
