import assert from 'node:assert/strict';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { makeCertificates } from '../servers/certificates';
import { eventually, freePort, scratchFolder, serverAccount, startProcess } from '../servers/process';
import { findProgram, needs } from '../servers/programs';
import { createNumbers, running, slowQuery, SQL_ENGINES, startSqlServer } from '../servers/sql-servers';

const PASSWORD = 'p@ss#/%:w?rd';

for (const engine of SQL_ENGINES) {
  describe(`reaching ${engine}`, needs(engine, 'openssl'), () => {
    const postgres = engine === 'postgres';
    const mode = (libpq, mysql) => (postgres ? `sslmode=${libpq}` : `ssl-mode=${mysql}`);
    let server, files;

    /** Tries each connection, and gives its user name or the cause of its failure. */
    async function outcomes(entries, options) {
      const connections = Object.fromEntries(
        entries.map((entry, index) => [`c${index}`, { access: 'read', ...(entry.url ? entry : { url: entry }) }]),
      );
      const sluice = await serve({ connections, ...options });
      const answers = [];
      for (const connection of Object.keys(connections)) {
        answers.push(await sluice.envelope('db_query.execute_query', { sql: 'SELECT current_user' }, { connection }));
      }
      assert.doesNotMatch(JSON.stringify([answers, sluice.audit()]), /p@ss|wrong-one/);
      await sluice.close();
      return answers.map(
        ({ data, error }) => data?.rows[0][0].split('@')[0] ?? `${error.details.reason_code} ${error.details.cause}`,
      );
    }

    before(async () => {
      files = makeCertificates();
      const { ca, server: own } = files;
      server = await startSqlServer(engine, {
        settings: { ssl: 'on', ssl_ca_file: ca, ssl_cert_file: own.cert, ssl_key_file: own.key },
        hba: ['hostssl all holder all cert', 'hostnossl all holder,strict all reject'],
        flags: [`--ssl-ca=${ca}`, `--ssl-cert=${own.cert}`, `--ssl-key=${own.key}`],
      });
      await server.admin(
        postgres
          ? `CREATE ROLE app LOGIN PASSWORD '${PASSWORD}'; CREATE ROLE strict LOGIN PASSWORD 'strict'; CREATE ROLE holder LOGIN`
          : `CREATE USER app IDENTIFIED BY '${PASSWORD}'; CREATE USER strict IDENTIFIED BY 'strict' REQUIRE SSL;
             CREATE USER holder REQUIRE X509; GRANT SELECT ON shop.* TO app, strict, holder`,
      );
      await createNumbers(server);
    });
    after(() => server.stop());

    test('a password comes from the URL, raw or encoded, the environment or a command', async () => {
      const entries = [
        server.urlFor(`app:${PASSWORD}`),
        server.urlFor(`app:${encodeURIComponent(PASSWORD)}`),
        server.urlFor('${env:WHO}:${env:SECRET}'),
        '${env:WHOLE}',
        { url: server.urlFor('app'), passwordCommand: 'echo "$SECRET"' },
        { url: server.urlFor('app'), passwordCommand: [process.execPath, '-p', 'process.env.SECRET'] },
      ];
      const env = { WHO: 'app', SECRET: PASSWORD, WHOLE: entries[0] };
      assert.deepEqual(await outcomes(entries, { env }), Array(entries.length).fill('app'));
    });

    test('.pgpass is read however it was saved, or the failure says why not', { skip: !postgres }, async () => {
      const sluice = await serve({ url: server.urlFor('app') });
      const path = join(sluice.home, '.pgpass');
      const line = `127.0.0.1:${server.port}:*:app:${PASSWORD.replace(':', '\\:')}`;
      writeFileSync(path, Buffer.from(`\uFEFF${line}`, 'utf16le'), { mode: 0o600 });
      assert.match((await sluice.queryError('SELECT 1')).message, /\.pgpass is not UTF-8/);
      chmodSync(path, 0o644);
      assert.match((await sluice.queryError('SELECT 1')).message, /others may read it. Run: chmod 600/);
      chmodSync(path, 0o600);
      for (const text of [`${line}\n`, `\uFEFF${line}\r\n`, `# mine\r\n\r\n  ${line}`]) {
        writeFileSync(path, text);
        assert.deepEqual(await outcomes([server.urlFor('app')], { home: sluice.home }), ['app']);
      }
    });

    test('a Unix socket is reached', async () => {
      const urls = postgres
        ? [
            `postgres://app@/shop?host=${server.socketFolder}&port=${server.port}`,
            `postgres://app@${encodeURIComponent(server.socketFolder)}:${server.port}/shop`,
          ]
        : [`mysql://app:${PASSWORD}@localhost/shop?socket=${server.socket}`];
      assert.deepEqual(await outcomes(urls), Array(urls.length).fill('app'));
    });

    test('a failure names its cause', async () => {
      const failures = {
        password: [
          server.urlFor('app:wrong-one'),
          server.urlFor('app'),
          { url: server.urlFor('app'), passwordCommand: 'echo wrong-one; exit 3' },
        ],
        port: [server.url.replace(server.port, await freePort())],
        database: [server.url.replace('/shop', '/nowhere')],
        // A label this long is refused by the resolver itself, with no lookup.
        name: [server.url.replace('127.0.0.1', `${'x'.repeat(70)}.invalid`)],
      };
      const expected = Object.entries(failures).flatMap(([cause, list]) => list.map(() => `CONNECTION_UNREACHABLE ${cause}`));
      assert.deepEqual(await outcomes(Object.values(failures).flat()), expected);
    });

    test('each TLS mode checks what its name says', async () => {
      const [byAddress, ca] = [server.urlFor('strict:strict'), `${postgres ? 'sslrootcert' : 'ssl-ca'}=${files.ca}`];
      const byName = byAddress.replace('127.0.0.1', 'localhost');
      const full = mode('verify-full', 'VERIFY_IDENTITY');
      const certificate = `sslcert=${files.client.cert}&sslkey=${files.client.key}`;
      const expected = {
        [byAddress]: 'strict',
        [`${byAddress}?${mode('prefer', 'PREFERRED')}`]: 'strict',
        [`${byAddress}?${mode('require', 'REQUIRED')}`]: 'strict',
        [`${byAddress}?${mode('verify-ca', 'VERIFY_CA')}`]: 'CONNECTION_UNREACHABLE tls',
        [`${byAddress}?${mode('verify-ca', 'VERIFY_CA')}&${ca}`]: 'strict',
        [`${byAddress}?${full}&${ca}`]: 'CONNECTION_UNREACHABLE tls',
        [`${byName}?${full}`]: 'CONNECTION_UNREACHABLE tls',
        [`${byName}?${full}&${ca}`]: 'strict',
        [`${byName.replace('strict:strict', 'holder')}?${ca}&${certificate}`]: 'holder',
        [`${byName.replace('strict:strict', 'holder')}?${ca}`]: `CONNECTION_UNREACHABLE ${postgres ? 'tls' : 'password'}`,
      };
      assert.deepEqual(await outcomes(Object.keys(expected)), Object.values(expected));
    });

    async function cancelsThrough(sluice, mark) {
      const stop = new AbortController();
      sluice.raw('db_query.execute_query', { sql: slowQuery(mark) }, { signal: stop.signal }).catch(() => {});
      await eventually(() => running(server, mark));
      stop.abort();
      await eventually(async () => (await running(server, mark)) === 0, 5000);
    }

    test('cancelling works over TLS', async () =>
      cancelsThrough(await serve({ url: `${server.url}?ssl-mode=REQUIRED` }), 'over_tls'));

    test('PgBouncer in transaction mode gets no state from us', postgres ? needs('pgbouncer') : { skip: true }, async () => {
      const [folder, port] = [scratchFolder(), await freePort()];
      writeFileSync(join(folder, 'users'), '"postgres" ""\n');
      const options = {
        listen_addr: '127.0.0.1',
        listen_port: port,
        unix_socket_dir: '',
        auth_type: 'trust',
        auth_file: `${folder}/users`,
      };
      const lines = Object.entries({ ...options, pool_mode: 'transaction', default_pool_size: 1 }).map((pair) =>
        pair.join(' = '),
      );
      writeFileSync(
        join(folder, 'ini'),
        `[databases]\nshop = host=127.0.0.1 port=${server.port}\n[pgbouncer]\n${lines.join('\n')}\n`,
      );
      const url = server.url.replace(server.port, port);
      const { Client } = await import('pg');
      const other = await (async () => {
        let client;
        const ready = () => (client = new Client(url).on('error', () => {})).connect().then(() => true);
        const bouncer = await startProcess(findProgram('pgbouncer'), [join(folder, 'ini')], { ...serverAccount, ready });
        after(() => bouncer.stop());
        return client;
      })();

      const sluice = await serve({ url });
      const sums = await Promise.all(
        [1, 2, 3, 4, 5, 6].map((n) => sluice.rows('SELECT sum(n) FROM numbers WHERE n <= $1', { parameters: [n] })),
      );
      assert.deepEqual(sums.flat(2), [1, 3, 6, 10, 15, 21]);
      await sluice.queryError('SELECT 1 / 0');
      await cancelsThrough(sluice, 'pooled');
      assert.equal((await sluice.data('db_catalog.get_table_context', { table: 'numbers' })).schema.data.column_count, 1);
      const state = `SELECT current_user::text AS who, current_setting('statement_timeout') AS timeout,
        current_setting('transaction_read_only') AS read_only, (SELECT count(*)::int FROM pg_prepared_statements) AS prepared`;
      assert.deepEqual((await other.query(state)).rows, [{ who: 'postgres', timeout: '0', read_only: 'off', prepared: 0 }]);
      await other.end();
    });
  });
}
