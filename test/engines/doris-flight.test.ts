import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { DORIS_PASSWORDS, startDoris } from '../servers/doris';
import { startTlsFront } from '../servers/doris/tls-front';
import { eventually, freePort, startProcess } from '../servers/process';
import { findProgram, needs } from '../servers/programs';

const [QUERY, INFO] = ['db_query.execute_adbc_query', 'db_query.get_adbc_connection_info'];

describe('Flight SQL', needs('arrow', 'openssl'), () => {
  let doris, flight, sluice, bePort;
  before(async () => {
    const fePort = await freePort();
    bePort = await freePort();
    const ready = async () => {
      const socket = connect(fePort, '127.0.0.1');
      return once(socket, 'connect').finally(() => socket.destroy());
    };
    const args = [join(__dirname, '../servers/flight.py'), fePort, bePort, DORIS_PASSWORDS.reader].map(String);
    flight = await startProcess(findProgram('arrow'), args, { ready });
    doris = await startDoris({ backends: [{ ArrowFlightSqlPort: bePort }] });
    doris.table('internal.shop.kinds', {
      columns: 'big money ratio day local zoned offset flag bytes list map struct label'.split(' '),
      rows: [],
    });
    const on = (server, user = 'reader', port = fePort) => `${server.urlFor(user)}&flight_port=${port}`;
    const front = await startTlsFront(fePort);
    const secure = `${on(doris, 'reader', front.port)}&flight_tls=true&sslmode=disable`;
    const urls = {
      trusted: `${secure}&sslrootcert=${front.cert}`,
      untrusted: secure,
      misnamed: `${secure.replace('127.0.0.1', 'localhost')}&sslrootcert=${front.cert}`,
      ready: on(doris),
      root: on(doris, 'root'),
      off: doris.url,
      closed: on(doris, 'reader', await freePort()),
      early: on(await startDoris({ version: '2.1.4' })),
      old: on(await startDoris({ version: '2.0.15' })),
    };
    sluice = await serve({
      connections: Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, { url, access: 'read' }])),
    });
  });
  const events = () =>
    flight
      .log()
      .match(/^\{.*/gm)
      .map((line) => JSON.parse(line));
  const query = (sql, args) => sluice.data(QUERY, { explicit_adbc: true, sql, ...args }, { connection: 'ready' });
  const failure = (sql, args, connection = 'ready') => sluice.error(QUERY, { explicit_adbc: true, sql, ...args }, { connection });

  test('is off until configured, and degraded on early 2.1', async () => {
    const states = {
      ready: ['available', 'CAPABILITY_AVAILABLE'],
      off: ['misconfigured', 'PROVIDER_NOT_CONFIGURED'],
      closed: ['misconfigured', 'FLIGHT_SQL_ENDPOINT_MISCONFIGURED'],
      early: ['degraded', 'CAPABILITY_AVAILABLE_DEGRADED'],
      old: ['unavailable', 'VERSION_RANGE_NOT_MATCHED'],
    };
    for (const [connection, expected] of Object.entries(states)) {
      const { status, reason_code } = await sluice.availability(QUERY, { connection });
      assert.deepEqual([status, reason_code], expected, connection);
    }
    const info = await sluice.data(INFO, { explicit_adbc: true }, { connection: 'root' });
    assert.deepEqual([info.status, info.reachable_be_count], ['ready', 1]);
    assert.equal((await sluice.data(INFO, { explicit_adbc: true }, { connection: 'closed' })).status, 'not_ready');
  });

  test('needs explicit_adbc and passes the same guard', async () => {
    assert.equal((await failure('SELECT 1', { explicit_adbc: false })).reason_code, 'ADBC_EXPLICIT_USER_INTENT_REQUIRED');
    assert.equal((await failure('SELECT 1; DELETE FROM orders')).reason_code, 'QUERY_READ_ONLY_VIOLATION');
    assert.deepEqual(events(), [{ ready: true }]);
  });

  test('reads masked rows from the BE, on one session', async () => {
    for (let run = 0; run < 2; run++) {
      assert.deepEqual((await query('SELECT * FROM customers')).rows, [
        [1, 'Ada', '[masked]'],
        [2, 'Bo', null],
      ]);
    }
    await eventually(() => events().filter((event) => event.ticket === 'customers' && event.port === bePort).length === 2);
    assert.equal(events().filter((event) => event.signed_in).length, 1);
    const statements = events().map((event) => event.statement);
    for (const sent of ['USE `shop`', 'SET query_timeout = 30', 'SET sql_select_limit = 101'])
      assert.ok(statements.includes(sent), sent);
  });

  test('keeps every value exact', async () => {
    const { columns, rows } = await query('SELECT * FROM kinds');
    assert.deepEqual(
      columns.map(({ type }, index) => [type, rows[0][index]]),
      [
        ['bigint', '9007199254740993'],
        ['decimal', '-0.10'],
        ['float', 0.1],
        ['date', '2025-01-02'],
        ['datetime', '2025-01-02 03:04:05.000006'],
        ['datetime', '2025-01-02 11:04:05.000006'],
        ['datetime', '2025-01-01 23:34:05'],
        ['boolean', true],
        ['binary', '0x00ff'],
        ['array', '[1,null,"9007199254740993"]'],
        ['map', '{"a":1}'],
        ['struct', '{"x":"größe"}'],
        ['string', 'red'],
      ],
    );
  });

  test('stops at the row and time limits', async () => {
    const { row_count, truncated } = await query('SELECT id FROM orders', { max_rows: 150 });
    assert.deepEqual([row_count, truncated], [150, true]);
    assert.equal((await failure('SELECT id FROM slow', { timeout_ms: 200 })).reason_code, 'QUERY_TIMEOUT');
    const traceId = /trace_id:([\w-]+)/.exec(flight.log())[1];
    await eventually(() => doris.statements.includes(`KILL QUERY "${traceId}"`));
  });

  test('with TLS, checks the certificate and takes no rows in the clear', async () => {
    assert.match((await failure('SELECT * FROM customers', {}, 'trusted')).message, /would come without TLS/);
    assert.match((await failure('SELECT * FROM customers', {}, 'untrusted')).message, /self.signed/);
    assert.match((await failure('SELECT * FROM customers', {}, 'misnamed')).message, /Flight SQL failed.*localhost\. is not/);
  });

  test('classifies failures, and fetches only from named hosts', async () => {
    assert.match((await failure('SELECT * FROM custmers')).message, /Nearest tables: customers/);
    assert.equal((await failure('SELECT * FROM customers', {}, 'root')).reason_code, 'QUERY_PERMISSION_DENIED');
    assert.equal((await failure('SELECT * FROM elsewhere')).reason_code, 'ADBC_EXECUTION_FAILED');
  });
});
