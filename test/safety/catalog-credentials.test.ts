import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startMysql } from '../servers/mysql';
import { startPostgres } from '../servers/postgres';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';

const QUERY = 'db_query.execute_query';

/** Each statement must be answered, show what matches its pattern, say that it masked something, and hold no planted value. */
async function assertHidden(sluice, cases) {
  for (const [sql, shown] of Object.entries(cases)) {
    const text = await sluice.text(QUERY, { sql, max_rows: 1000 });
    assert.doesNotMatch(text, /leak/, sql);
    assert.match(text, shown, sql);
    assert.match(text, /^# Masked: /m, sql);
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
      CREATE VIEW linked AS SELECT length('host=there password=leak'), length('postgres://app:leak@there') AS other;
      CREATE VIEW all_settings AS SELECT name AS n, setting AS s FROM pg_settings`);
    sluice = await monitor();
  });
  after(() => server.stop());

  test('harmless settings, options and definitions are given as they are', () =>
    assertUntouched(sluice, {
      "SELECT setting::int * 2, split_part(setting, '1', 1) || 'x' FROM pg_settings WHERE name = 'max_connections'": /^200\tx$/m,
      "SELECT current_setting(name), short_desc FROM pg_settings WHERE name = 'password_encryption'": /^scram/m,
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
      "SELECT split_part(setting, '=', 4) FROM pg_settings": /^\[masked\]$/m,
    });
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
    }));
});

for (const engine of ['mysql', 'mariadb']) {
  test(`credentials in the catalogs of ${engine} are hidden`, needs(engine), async (t) => {
    const server = await startMysql(engine, { fixture: false, flags: ['--report-password=leak'] });
    t.after(() => server.stop());
    await server.admin(`CREATE TABLE far (a int) CONNECTION = 'mysql://app:leak@there/shop/t';
      CREATE VIEW linked AS SELECT length('DSN=there;PWD=leak') AS n;
      CREATE TABLE logins (a int COMMENT 'the password', b int COMMENT 'its token=kind')`);
    const sluice = await serve({ url: server.url, output: 'text' });
    const variables = `${engine === 'mysql' ? 'performance' : 'information'}_schema.global_variables`;
    await assertHidden(sluice, {
      "SHOW VARIABLES LIKE 'report%'": /^report_password\t\[masked\]\nreport_port\t\d/m,
      [`SELECT * FROM ${variables} WHERE variable_name LIKE 'report%'`]: /^report_password\t\[masked\]$/im,
      'SHOW CREATE TABLE far': /app:\*\*\*@there/,
      "SELECT view_definition FROM information_schema.views WHERE table_name = 'linked'": /PWD=\*\*\*/,
    });
    await assertUntouched(sluice, {
      'SHOW CREATE TABLE logins': /'the password',.*'its token=kind'/,
      "SHOW VARIABLES LIKE '%password_lifetime'": /^default_password_lifetime\t0$/m,
    });
    for (const sql of ['SELECT @@report_password', 'SELECT @@global.report_password'])
      assert.match(await sluice.text(QUERY, { sql }), /this setting holds credentials/);
  });
}
