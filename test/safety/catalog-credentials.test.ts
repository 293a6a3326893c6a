import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startMysql } from '../servers/mysql';
import { startPostgres } from '../servers/postgres';
import { eventually, scratchFolder } from '../servers/process';
import { needs } from '../servers/programs';

const QUERY = 'db_query.execute_query';
const ONLY_MASKED = /^\[masked\]$/m;

/** Each statement must be answered, show what matches its pattern, be masked or fail, and hold no planted value. */
async function assertHidden(sluice, cases) {
  for (const [sql, shown] of Object.entries(cases)) {
    const text = await sluice.text(QUERY, { sql, max_rows: 1000 });
    assert.doesNotMatch(text, /leak/i, sql);
    assert.match(text, shown, sql);
    assert.match(text, /^# (Masked|Error)/m, sql);
  }
}

async function assertUntouched(sluice, cases) {
  for (const [sql, shown] of Object.entries(cases)) {
    const text = await sluice.text(QUERY, { sql });
    assert.match(text, shown, sql);
    assert.doesNotMatch(text, /^# (Masked|Error)/m, sql);
  }
}

describe("credentials in PostgreSQL's catalogs", needs('postgres'), () => {
  let server, sluice;
  const monitor = () => serve({ url: server.urlFor('watcher:watching'), output: 'text' });
  before(async () => {
    server = await startPostgres();
    await server.admin(`CREATE ROLE watcher LOGIN PASSWORD 'watching' IN ROLE pg_monitor, pg_read_all_data;
      CREATE FOREIGN DATA WRAPPER wrapper;
      CREATE SERVER keyed FOREIGN DATA WRAPPER wrapper OPTIONS (api_key 'leak');
      CREATE SERVER plain FOREIGN DATA WRAPPER wrapper OPTIONS (host 'there', password_required 'false');
      GRANT USAGE ON FOREIGN SERVER keyed TO watcher;
      CREATE FOREIGN TABLE far (a int) SERVER plain OPTIONS (secret 'leak');
      CREATE FUNCTION remote() RETURNS text LANGUAGE sql AS $$ SELECT 'password=''a leak'' dbname=other' $$;
      CREATE FUNCTION checks(token text, p text) RETURNS text LANGUAGE sql AS $$ SELECT 'bad password' || 'x' WHERE token=p $$;
      CREATE FUNCTION signs() RETURNS int LANGUAGE sql SET app.api_key = 'leak' SET work_mem = '8MB' AS 'SELECT 1';
      CREATE VIEW linked AS SELECT length('host=there password=leak'), length('postgres://app:leak@there') AS other;
      CREATE VIEW all_settings AS SELECT name AS n, setting AS s FROM pg_settings`);
    sluice = await monitor();
  });
  after(() => server.stop());

  test('harmless settings, options and definitions are given as they are', () =>
    assertUntouched(sluice, {
      "SELECT setting::int * 2, split_part(setting, '1', 1) || 'x' FROM pg_settings WHERE name = 'max_connections'": /^200\tx$/m,
      "SELECT current_setting(name), short_desc FROM pg_settings WHERE name = 'password_encryption'": /^scram/m,
      "SELECT split_part(coalesce(current_setting('app.absent', true), 'a,b'), ',', 2)": /^b$/m,
      "SELECT 'token=mine', current_setting('TimeZone')": /^token=mine\tUTC$/m,
      "SELECT srvoptions FROM pg_foreign_server WHERE srvname = 'plain'": /host=there,password_required=false/,
      "SELECT pg_get_functiondef('checks'::regproc)": /'bad password' \|\| 'x' WHERE token=p/,
    }));

  test("a replica's password and a command's key are hidden among the settings", async () => {
    await server.admin("ALTER SYSTEM SET primary_conninfo = 'host=localhost user=copier password=leak'");
    await server.admin("ALTER SYSTEM SET restore_command = 'AWS_SECRET_ACCESS_KEY=leak fetch %f'");
    await server.admin('SELECT pg_reload_conf()');
    await eventually(async () => (await server.admin('SHOW restore_command'))[0].restore_command);
    await assertHidden(await monitor(), {
      'SHOW ALL': /^primary_conninfo\t\[masked\]\t[^]*KEY=\*\*\* fetch %f/m,
      'SHOW restore_command': /KEY=\*\*\* fetch/,
      'SELECT * FROM pg_settings': /^max_connections\t100\t/m,
      'SELECT * FROM pg_show_all_settings()': /^max_connections\t100\t/m,
      'SELECT s FROM all_settings': /user=copier password=\*\*\*/,
      "SELECT json_agg(setting) FROM pg_settings WHERE name ~ 'conninfo'": /password=\*\*\*/,
      'SELECT name, current_setting(name) FROM pg_settings': /^max_connections\t100$/m,
      "SELECT current_setting('primary_conninfo'), current_setting('primary_' || 'conninfo'), current_setting('restore_command')":
        /^\[masked\]\t\[masked\]\tAWS/m,
      "SELECT split_part(setting, '=', 4) FROM pg_settings": ONLY_MASKED,
      "SELECT split_part(setting, '=', 4) FROM pg_show_all_settings()": ONLY_MASKED,
      "SELECT split_part(current_setting(name), '=', 4) FROM pg_settings": ONLY_MASKED,
      "SELECT split_part(current_setting('restore_command'), '=', 2)": ONLY_MASKED,
    });
    await assertUntouched(await monitor(), { "SELECT substr(current_setting('archive_command'), 2)": /^disabled\)$/m });
  });

  test("an extension's secret setting is hidden without its name too", async (t) => {
    const own = await startPostgres({
      fixture: false,
      settings: { shared_preload_libraries: 'postgres_fdw', 'postgres_fdw.application_name': 'leak"0123456789' },
    });
    t.after(() => own.stop());
    await own.admin(`CREATE TABLE wanted AS SELECT 'app.api_key' AS key; ALTER DATABASE shop SET app.api_key = 'leak'`);
    // No extension that comes with the server has a secret, so the owner names one.
    const agent = await serve({ url: own.url, settings: { mask: { columns: ['application_name'] } }, output: 'text' });
    const row = "FROM pg_settings WHERE name = 'postgres_fdw.application_name'";
    const pieces = ['setting', 'upper(setting)', 'left(setting, 5)', 'substr(setting, 1 + 0)', 'current_setting(name)'];
    await assertHidden(agent, {
      ...Object.fromEntries(pieces.map((piece) => [`SELECT ${piece} ${row}`, ONLY_MASKED])),
      [`SELECT json_agg(setting) ${row}`]: ONLY_MASKED,
      [`SELECT name || ' is ' || setting ${row}`]: ONLY_MASKED,
      [`SELECT setting::int ${row}`]: /invalid input syntax for type integer: \[masked\]/,
      'SELECT setting FROM pg_settings': /^scram-sha-256$/m,
      'SELECT current_setting(key) FROM wanted': ONLY_MASKED,
    });
    await assertUntouched(agent, { "SELECT setting FROM pg_settings WHERE name = 'max_connections'": /^100$/m });
    assert.match(await agent.text(QUERY, { sql: "SELECT current_setting('app.absent')" }), /parameter "app.absent"/);
  });

  test('a definition can be cut for as long as none holds a password', async () => {
    const cuts = ["substr(prosrc, 2) FROM pg_proc WHERE proname = 'one'", "split_part(pg_get_viewdef('two'), ' ', 3)"];
    const holders = [
      "FUNCTION holder() RETURNS text LANGUAGE sql AS $$ SELECT 'host=there password=leak' $$",
      "FUNCTION holder() RETURNS text LANGUAGE sql RETURN 'HOST=there PWD=leak'",
      "FUNCTION holder() RETURNS int LANGUAGE sql SET app.api_key = 'leak' AS 'SELECT 1'",
      "MATERIALIZED VIEW holder AS SELECT length('postgres://app:leak@there')",
      `TRIGGER holder BEFORE UPDATE ON kept FOR EACH ROW
        EXECUTE FUNCTION suppress_redundant_updates_trigger('host=there password=leak')`,
    ];
    for (const [index, holder] of [undefined, ...holders].entries()) {
      const database = `cut_${index}`;
      await server.admin(`CREATE DATABASE ${database}`);
      await server.admin(
        `CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE VIEW two AS SELECT 2 AS n;
        CREATE VIEW site AS SELECT 'https://example.com/?id=1' AS u; CREATE TABLE kept (); ${holder ? `CREATE ${holder}` : ''}`,
        database,
      );
      const answers = await Promise.all(cuts.map((cut) => sluice.text(QUERY, { sql: `SELECT ${cut}`, database })));
      const cells = answers.map((answer) => answer.split('\n')[1]);
      assert.deepEqual(cells, holder ? ['[masked]', '[masked]'] : ['ELECT 1', '2'], holder);
    }
  });

  test('options and definitions show no password', () =>
    assertHidden(sluice, {
      'SELECT srvname, srvoptions FROM pg_foreign_server': /^keyed\t\[masked\]$/m,
      'SELECT o.* FROM pg_foreign_table, pg_options_to_table(ftoptions) o': /\[masked\]/,
      'SELECT * FROM information_schema.foreign_server_options': /api_key\t\[masked\]/,
      "SELECT prosrc FROM pg_proc WHERE proname = 'remote'": /password=\*\*\* dbname=other/,
      "SELECT pg_get_functiondef('remote'::regproc)": /password=\*\*\* dbname=other/,
      "SELECT definition FROM pg_views WHERE viewname = 'linked'": /password=\*\*\*.*app:\*\*\*@there/,
      "SELECT pg_catalog.pg_get_viewdef('linked')": /password=\*\*\*/,
      "SELECT pg_get_functiondef('signs'::regproc)": /"app.api_key" TO '\*\*\*'.*work_mem TO '8MB'/,
      "SELECT substring(prosrc FROM 'password=(.*)') FROM pg_proc WHERE proname = 'remote'": ONLY_MASKED,
      "SELECT regexp_split_to_table(pg_get_functiondef('remote'::regproc), '=')": ONLY_MASKED,
      "SELECT split_part(definition, ':', 5) FROM pg_views WHERE viewname = 'linked'": ONLY_MASKED,
      "SELECT prosrc::int FROM pg_proc WHERE proname = 'remote'": /integer: \[masked\]/,
    }));
});

for (const [release, engine] of Object.entries({ mysql: 'mysql', mysql57: 'mysql', mariadb: 'mariadb' })) {
  test(`credentials in the catalogs of ${release} are hidden`, needs(release), async (t) => {
    const server = await startMysql(engine, { release, fixture: false, flags: ['--report-password=leak'] });
    t.after(() => server.stop());
    await server.admin(`CREATE TABLE far (a int) CONNECTION = 'mysql://app:leak@there/shop/t';
      CREATE VIEW linked AS SELECT length('DSN=there;PWD=leak') AS n;
      CREATE FUNCTION one() RETURNS int NO SQL RETURN 1;
      CREATE TABLE logins (a int COMMENT 'the password', b int COMMENT 'its token=kind');
      CREATE USER plain@'%'; GRANT SELECT, SHOW VIEW ON shop.* TO plain@'%'`);
    const sluice = await serve({ url: server.url, output: 'text' });
    const variables = `${engine === 'mysql' ? 'performance' : 'information'}_schema.global_variables`;
    await assertHidden(sluice, {
      "SHOW VARIABLES LIKE 'report%'": /^report_password\t\[masked\]\nreport_port\t\d/m,
      [`SELECT * FROM ${variables} WHERE variable_name LIKE 'report%'`]: /^report_password\t\[masked\]$/im,
      [`SELECT variable_value FROM ${variables} WHERE variable_name = 'report_password'`]: ONLY_MASKED,
      [`SELECT concat(variable_name, ' ', variable_value) FROM ${variables} WHERE variable_name LIKE 'report%'`]: ONLY_MASKED,
      [`SELECT reverse(variable_value) FROM ${variables} WHERE variable_name = 'report_password'`]: ONLY_MASKED,
      "SELECT substring_index(view_definition, '=', -1) FROM information_schema.views WHERE table_name = 'linked'": ONLY_MASKED,
      'SHOW CREATE TABLE far': /app:\*\*\*@there/,
      "SELECT view_definition FROM information_schema.views WHERE table_name = 'linked'": /PWD=\*\*\*/,
    });
    await assertUntouched(sluice, {
      'SHOW CREATE TABLE logins': /'the password',.*'its token=kind'/,
      "SHOW VARIABLES LIKE '%password_lifetime'": /^default_password_lifetime\t0$/m,
      [`SELECT variable_value + 1 FROM ${variables} WHERE variable_name = 'max_connections'`]: /^152$/m,
      "SELECT substr(routine_definition, 8) FROM information_schema.routines WHERE routine_name = 'one'": /^1;?$/m,
    });
    await assertHidden(await serve({ url: server.urlFor('plain'), output: 'text' }), {
      [`SELECT variable_value FROM ${variables} WHERE variable_name LIKE 'report_p%'`]: ONLY_MASKED,
    });
    for (const sql of ['SELECT @@report_password', 'SELECT @@global.report_password'])
      assert.match(await sluice.text(QUERY, { sql }), /this setting holds credentials/);
  });
}

test("the password of MariaDB's encryption keys is hidden", needs('mariadb'), async (t) => {
  const keys = join(scratchFolder(), 'keys');
  const cipher = ['enc', '-aes-256-cbc', '-md', 'sha1', '-k', 'leak', '-out', keys];
  execFileSync('openssl', cipher, { input: `1;${'0'.repeat(64)}\n`, stdio: 'pipe' });
  const flags = ['--plugin-load-add=file_key_management', `--file-key-management-filename=${keys}`];
  const server = await startMysql('mariadb', { fixture: false, flags: [...flags, '--file-key-management-filekey=leak'] });
  t.after(() => server.stop());
  const sluice = await serve({ url: server.url, output: 'text' });
  await assertHidden(sluice, {
    "SHOW VARIABLES LIKE 'file_key%'": /^file_key_management_filekey\t\[masked\]$/m,
    "SELECT global_value FROM information_schema.system_variables WHERE variable_name LIKE '%filekey'": ONLY_MASKED,
    'SELECT @@file_key_management_filekey': /this setting holds credentials/,
  });
});
