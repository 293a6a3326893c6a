import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, beforeEach, describe, test } from 'node:test';
import { sluice as command } from '../clients/command';
import { serve, writeConnections } from '../clients/mcp';
import { startDoris } from '../servers/doris';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { startProxy } from '../servers/proxy';
import { startRedis } from '../servers/redis';
import { describeOnEngines, running } from '../servers/sql-servers';
import { COPIES, REFUSED, WRITES } from './write-cases';

const WRITE = 'db_write.execute_write';
const MODERN = { versionNegotiation: { mode: 'auto' } };

const agree = ({ message, requestedSchema }) => ({
  action: 'accept',
  content: requestedSchema.properties.name ? { name: /type: (.*)$/.exec(message)[1] } : { approve: true },
});

/** A client whose person gives `answer` to each of the `questions`. */
async function withPerson(url, { settings, clientOptions } = {}) {
  const sluice = await serve({
    url,
    settings: { access: 'write', ...settings },
    clientOptions: { capabilities: { elicitation: { form: {} } }, ...clientOptions },
  });
  Object.assign(sluice, { questions: [], answer: agree });
  sluice.client.setRequestHandler('elicitation/create', ({ params }) => (sluice.questions.push(params), sluice.answer(params)));
  return sluice;
}

describeOnEngines('writes', (server) => {
  const postgres = server.engine === 'postgres';
  const family = postgres ? 'postgres' : 'mysql';
  const amounts = async () => (await server.admin('SELECT amount FROM stock ORDER BY id')).map(({ amount }) => amount);
  const reset = () =>
    server.admin(`DROP TABLE IF EXISTS stock, copy; CREATE TABLE stock (id int PRIMARY KEY, amount int, email varchar(40) UNIQUE);
      INSERT INTO stock VALUES (1, 10, 'leak@example.test'), (2, 20, NULL), (3, 30, NULL)`);
  let sluice;
  before(async () => (sluice = await withPerson(server.url)));
  beforeEach(async () => {
    Object.assign(sluice, { questions: [], answer: agree });
    await reset();
  });

  for (const [generation, clientOptions] of [
    ['2025-11-25', {}],
    ['2026-07-28', MODERN],
  ]) {
    test(`a write runs once, and only on the person's word (${generation})`, async () => {
      const asking = await withPerson(server.url, { clientOptions });
      assert.equal(asking.client.getNegotiatedProtocolVersion(), generation);
      const args = {
        sql: 'UPDATE stock SET amount = amount + %(more)s WHERE id >= %(least)s',
        parameters: { more: 5, least: 2 },
      };
      for (const answer of [{ action: 'decline' }, { action: 'cancel' }, { action: 'accept', content: { approve: false } }]) {
        asking.answer = () => answer;
        assert.equal((await asking.error(WRITE, args)).reason_code, 'WRITE_DECLINED');
      }
      assert.equal((await asking.error(WRITE, { ...args, approve: true })).code, 'CHILD_ARGUMENTS_INVALID');
      assert.deepEqual(await amounts(), [10, 20, 30]);
      asking.answer = agree;
      assert.deepEqual(await asking.data(WRITE, args), { affected_rows: 2 });
      assert.deepEqual([await amounts(), asking.questions.length], [[10, 25, 35], 4]);
      assert.match(
        asking.questions[0].message,
        /Connection: default\nDatabase: shop\n.*2 rows \(counted\)[^]*UPDATE stock SET[^]*1\. 5\n2\. 2$/,
      );
      const [start, end] = asking.audit().slice(-2);
      assert.deepEqual([start.statement, end.outcome, end.row_count], [args.sql, 'ok', 2]);
      assert.equal((await asking.queryError('DELETE FROM stock')).reason_code, 'QUERY_READ_ONLY_VIOLATION');
    });
  }

  test('each kind of write is counted, and a sweeping one needs its name typed', async () => {
    const wrong = [];
    for (const [sql, expected] of Object.entries({ ...WRITES.all, ...WRITES[family] })) {
      await reset();
      const { error } = await sluice.envelope(WRITE, { sql });
      const { message = '' } = sluice.questions.pop() ?? {};
      const found = [/(?:about |at most )?\d+(?= rows? \()/.exec(message)?.[0] ?? '-', /type: (.*)$/.exec(message)?.[1]]
        .filter(Boolean)
        .join(' ');
      if (error || found !== expected) wrong.push([sql, found, error?.message]);
    }
    assert.deepEqual(wrong, []);
    await reset();
    sluice.answer = () => ({ action: 'accept', content: { name: 'orders' } });
    assert.equal((await sluice.error(WRITE, { sql: 'DELETE FROM stock' })).reason_code, 'WRITE_DECLINED');
    assert.equal((await amounts()).length, 3);
  });

  test('accounts, settings, files and second statements are refused unasked', async () => {
    for (const sql of [...REFUSED.all, ...REFUSED[family]]) {
      const { reason_code, message } = await sluice.error(WRITE, { sql });
      assert.equal(reason_code, 'WRITE_STATEMENT_REFUSED', `${sql}: ${message}`);
    }
    assert.deepEqual(sluice.questions, []);
  });

  test('no lock is held while the person decides, and a changed count undoes the write', async () => {
    for (const sql of [
      'UPDATE stock SET amount = 0 WHERE id > 1',
      'TRUNCATE stock',
      postgres
        ? 'MERGE INTO stock s USING (VALUES (1)) v (id) ON s.id > v.id WHEN MATCHED THEN DELETE'
        : 'REPLACE INTO stock (id, amount) SELECT id, 0 FROM stock',
    ]) {
      await reset();
      sluice.answer = async (question) => {
        await server.admin('ALTER TABLE stock ADD note int; INSERT INTO stock (id, amount) VALUES (4, 40)');
        return agree(question);
      };
      assert.equal((await sluice.error(WRITE, { sql })).reason_code, 'WRITE_COUNT_CHANGED');
      assert.deepEqual(await amounts(), [10, 20, 30, 40]);
    }
  });

  test('the question says what cannot be rolled back, and what was only estimated', async () => {
    await sluice.data(WRITE, { sql: 'DELETE FROM stock WHERE id = 3' });
    assert.doesNotMatch(sluice.questions.pop().message, /cannot roll/);
    if (!postgres) await server.admin('ALTER TABLE stock ENGINE = MyISAM');
    await sluice.data(WRITE, {
      sql: postgres ? 'CREATE INDEX CONCURRENTLY ON stock (amount)' : 'DELETE FROM stock WHERE id = 2',
    });
    assert.match(sluice.questions.pop().message, /cannot roll this back/);
    await reset();
    const thrifty = await withPerson(server.url, { settings: { maxScanRows: 1 } });
    await thrifty.data(WRITE, { sql: 'DELETE FROM stock WHERE amount > 10' });
    assert.match(thrifty.questions[0].message, /about \d+ rows? \(an estimate\).*maxScanRows/);
  });

  test('returned rows and errors are masked', async () => {
    const duplicate = await sluice.error(WRITE, { sql: 'INSERT INTO stock SELECT 9, 0, email FROM stock WHERE id = 1' });
    assert.match(duplicate.message, /duplicate.*email/i);
    assert.doesNotMatch(JSON.stringify(duplicate), /leak/);
    if (server.engine === 'mysql') return;
    const { returned } = await sluice.data(WRITE, {
      sql: 'DELETE FROM stock WHERE id = 1 RETURNING id, upper(email) AS e, amount',
    });
    assert.deepEqual(returned.rows, [[1, '[masked]', 10]]);
    await server.admin(
      `CREATE TABLE parcels (body ${postgres ? 'bytea' : 'blob'}); INSERT INTO parcels VALUES ('{"pin": "leak"}')`,
    );
    assert.deepEqual((await sluice.data(WRITE, { sql: 'DELETE FROM parcels WHERE true RETURNING body' })).returned.rows, [
      ['[masked]'],
    ]);
  });

  test('the person is told where a write unmasks values, and its RETURNING does not show them', async () => {
    const warned = () => /masked values into (.*), where/.exec(sluice.questions.pop().message)?.[1];
    for (const sql of server.engine === 'mysql' ? [] : [...COPIES.all, ...COPIES[server.engine]]) {
      await reset();
      await server.admin('ALTER TABLE stock ADD note varchar(40)');
      assert.deepEqual((await sluice.data(WRITE, { sql })).returned.rows, [[9, '[masked]']], sql);
      assert.match(warned(), /note$/, sql);
    }
    await reset();
    for (const [sql, place] of [
      ['UPDATE stock SET email = upper(email), amount = id WHERE id = 1', undefined],
      ['INSERT INTO stock SELECT id + 10, 0, email FROM customers', undefined],
      ['CREATE TABLE copy AS SELECT id, email, email AS contact FROM stock', 'contact'],
      ['ALTER TABLE stock RENAME COLUMN email TO contact', 'contact'],
    ]) {
      await sluice.data(WRITE, { sql });
      assert.equal(warned(), place, sql);
    }
  });

  test('the question shows empty lines, and says when a WHERE takes every row', async () => {
    await sluice.data(WRITE, { sql: `UPDATE stock SET email = 'a\n\nb${'\n'.repeat(9)}c' WHERE id = 1` });
    assert.match(sluice.questions.pop().message, /'a\n│ \n│ b\n\(8 empty lines\)\n│ c'/);
    await sluice.data(WRITE, { sql: 'UPDATE stock SET amount = 5 WHERE id < 3' });
    assert.doesNotMatch(sluice.questions.pop().message, /leaves no row/);
    await sluice.data(WRITE, { sql: 'DELETE FROM stock WHERE amount IN (SELECT amount FROM orders)' });
    assert.match(sluice.questions.pop().message, /3 rows \(counted\).\nIts WHERE leaves no row of the table out/);
  });

  test('the rows that are reported are those that were written', async () => {
    const affected = async (sql) => (await sluice.data(WRITE, { sql })).affected_rows;
    assert.equal(await affected('CREATE TABLE copy AS SELECT id FROM stock'), 3);
    assert.equal(await affected('CREATE TABLE IF NOT EXISTS copy AS SELECT id FROM stock'), 0);
    if (postgres) {
      await server.admin(`CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN UPDATE stock SET amount = 0 WHERE id = OLD.id; RETURN NULL; END';
        CREATE TRIGGER keep BEFORE DELETE ON stock FOR EACH ROW EXECUTE FUNCTION keep()`);
    }
    const sql = postgres ? 'DELETE FROM stock WHERE id = 1' : 'INSERT IGNORE INTO stock (id) VALUES (1)';
    const { data, warnings } = await sluice.envelope(WRITE, { sql });
    assert.deepEqual([data.affected_rows, await amounts()], [0, [postgres ? 0 : 10, 20, 30]]);
    assert.match(warnings.join(), postgres ? /1 row\(s\) were chosen. A trigger/ : /1 warning/);
  });

  test('a write that fails says what it has left behind', async () => {
    const failure = async (sql) => (await sluice.error(WRITE, { sql })).message;
    const twice = 'INSERT INTO stock (id, amount) VALUES (4, 40), (1, 0)';
    assert.doesNotMatch(await failure(twice), /stay/);
    assert.deepEqual(await amounts(), [10, 20, 30]);
    assert.match(await failure('CREATE TABLE stock (n int)'), /stock.* already exists/);
    assert.match(await failure('DROP TABLE absent'), /absent/);
    if (postgres) return assert.match(await failure('CREATE UNIQUE INDEX CONCURRENTLY ON stock ((1))'), /invalid index/);
    await server.admin(`CREATE TABLE copy (id int) ENGINE = MyISAM;
      CREATE TRIGGER noted AFTER INSERT ON stock FOR EACH ROW INSERT INTO copy VALUES (NEW.id)`);
    assert.match(await failure(twice), /without transactions, and that change stays/);
    await sluice.data(WRITE, { sql: 'UPDATE stock s JOIN copy c ON c.id > s.id SET c.id = 0 WHERE s.id = 1' });
    assert.match(sluice.questions.pop().message, /cannot roll this back/);
    await server.admin('ALTER TABLE stock ENGINE = MyISAM');
    assert.match(await failure(twice), /before the error may stay changed/);
    assert.deepEqual(await amounts(), [10, 20, 30, 40]);
  });

  test('a write that waits for a lock past its time, or is cancelled, changes nothing', async () => {
    const holder = await server.connect();
    await holder.query('BEGIN');
    await holder.query('SELECT * FROM stock WHERE id = 3 FOR UPDATE');
    const sql = 'UPDATE stock SET amount = 0 WHERE id > 0';
    const late = await sluice.error(WRITE, { sql, timeout_ms: 200 });
    assert.deepEqual([late.reason_code, /was not committed/.test(late.message)], ['QUERY_TIMEOUT', true]);
    const stop = new AbortController();
    const cancelled = assert.rejects(sluice.raw(WRITE, { sql }, { signal: stop.signal }));
    await eventually(() => running(server, 'SET amount = 0'));
    stop.abort();
    await cancelled;
    await eventually(async () => (await running(server, 'SET amount = 0')) === 0, 15_000);
    await holder.end();
    assert.deepEqual(await amounts(), [10, 20, 30]);
  });

  test('a write whose answer is lost is not sent again', async () => {
    let cut = false;
    const proxy = await startProxy(server.port, {
      rewrite: (chunk) => (cut && proxy.sent.includes('COMMIT') ? ((cut = false), proxy.dropAll(), '') : chunk),
    });
    const fragile = await withPerson(proxy.urlFor(server.url));
    fragile.answer = (question) => {
      // A session that went while the question was open costs nothing, since nothing was sent on it.
      proxy.dropAll();
      [proxy.sent, cut] = ['', true];
      return agree(question);
    };
    const error = await fragile.error(WRITE, { sql: 'UPDATE stock SET amount = amount + 1 WHERE id = 1' });
    assert.deepEqual([error.reason_code, error.retryable, await amounts()], ['WRITE_OUTCOME_UNKNOWN', false, [11, 20, 30]]);
  });

  test('a databases list confines writes', async () => {
    await server.admin('CREATE DATABASE other');
    const confined = await withPerson(server.url, { settings: { databases: ['shop'] } });
    for (const sql of [
      'DROP DATABASE other',
      ...(postgres ? [] : ['CREATE TABLE other.t (n int)', 'UPDATE stock SET amount = (SELECT 1 FROM other.t)']),
    ]) {
      assert.equal((await confined.error(WRITE, { sql })).reason_code, 'DATABASE_NOT_ALLOWED', sql);
    }
    await confined.data(WRITE, { sql: 'UPDATE stock other SET amount = other.id + 1 WHERE other.id = 1' });
  });
});

describeOnEngines(
  'the way to the person',
  (server) => {
    const sql = "UPDATE orders SET note = note || '!' WHERE id = 12";
    const note = async () => (await server.admin('SELECT note FROM orders WHERE id = 12'))[0].note;

    test('with no way to ask, nothing runs', async () => {
      for (const clientOptions of [{}, MODERN]) {
        const mute = await serve({ url: server.url, settings: { access: 'write' }, clientOptions });
        assert.equal((await mute.error(WRITE, { sql })).code, 'CHILD_CONFIRMATION_REQUIRED');
        assert.match(
          (await command(['call', WRITE, JSON.stringify({ sql })], { home: mute.home })).stdout,
          /CHILD_CONFIRMATION_REQUIRED/,
        );
      }
      assert.equal(await note(), 'gift');
    });

    test('the tool is listed only while a connection allows writes, which an open question heeds too', async () => {
      const sluice = await withPerson(server.url);
      const tool = async () => (await sluice.client.listTools()).tools.find(({ name }) => name === 'db_write');
      assert.deepEqual((await tool()).annotations, {
        readOnlyHint: false,
        idempotentHint: false,
        destructiveHint: true,
        openWorldHint: false,
      });
      let changes = 0;
      sluice.client.setNotificationHandler('notifications/tools/list_changed', () => void changes++);
      sluice.answer = (question) => (
        writeConnections(sluice.home, { default: { url: server.url, access: 'read' } }),
        agree(question)
      );
      for (let call = 0; call < 2; call++) assert.equal((await sluice.error(WRITE, { sql })).reason_code, 'WRITE_NOT_GRANTED');
      await eventually(() => changes === 1);
      assert.deepEqual([await tool(), sluice.questions.length, await note()], [undefined, 1, 'gift']);
    });

    test('an approval that comes right after a pause runs nothing', async () => {
      for (const clientOptions of [{}, MODERN]) {
        const sluice = await withPerson(server.url, { clientOptions });
        sluice.answer = (question) => (writeFileSync(join(sluice.home, 'paused'), ''), agree(question));
        assert.match((await sluice.error(WRITE, { sql })).reason_code, /PAUSED/);
        rmSync(join(sluice.home, 'paused'));
      }
      assert.equal(await note(), 'gift');
    });

    test('an answer is good for one statement, once', async () => {
      const { client } = await withPerson(server.url, { clientOptions: { ...MODERN, inputRequired: { autoFulfill: false } } });
      const inputResponses = { approval: { action: 'accept', content: { approve: true } } };
      const send = (sql, more) =>
        client.callTool(
          { name: 'db_write', arguments: { child_tool: 'execute_write', arguments: { sql } }, ...more },
          { allowInputRequired: true },
        );
      const { requestState } = await send(sql);
      for (const [other, state] of [
        [sql, undefined],
        [sql, 'made up'],
        [sql.replace('!', '?'), requestState],
      ]) {
        assert.ok((await send(other, { inputResponses, requestState: state })).inputRequests);
      }
      assert.equal(await note(), 'gift');
      assert.equal((await send(sql, { inputResponses, requestState })).isError, undefined);
      assert.ok((await send(sql, { inputResponses, requestState })).inputRequests);
      assert.equal(await note(), 'gift!');
    });
  },
  ['postgres'],
);

test('writes on Doris are judged by its lexer, and cannot be rolled back', async () => {
  const doris = await startDoris();
  doris.on(/^SELECT count\(\*\) FROM \(.*FROM orders WHERE note = 'it''s'.*\) touched/, {
    columns: [['n', 'BIGINT']],
    rows: [[4]],
  });
  const sluice = await withPerson(doris.url);
  await sluice.data(WRITE, { sql: 'DELETE FROM orders WHERE note = ?', parameters: ["it's"] });
  assert.match(sluice.questions[0].message, /4 rows \(counted\).*\nApache Doris cannot roll this back[^]*note = 'it''s'/);
  for (const sql of REFUSED.doris) assert.equal((await sluice.error(WRITE, { sql })).reason_code, 'WRITE_STATEMENT_REFUSED', sql);
  assert.deepEqual(doris.writes, ["DELETE FROM orders WHERE note = 'it''s'"]);
});

describe('writes on Redis', needs('redis'), () => {
  test('one command on named keys runs when approved, and what it gives back is masked', async () => {
    const redis = await startRedis();
    const sluice = await withPerson(redis.url);
    const reply = async (command) => (await sluice.data(WRITE, { command })).reply;
    assert.deepEqual(
      [await reply('MSET a "one two" user:1:email leak'), await reply('GETSET a b'), await reply('GETDEL user:1:email')],
      ['OK', 'one two', '[masked]'],
    );
    assert.equal(await reply('DEL a b'), 1);
    assert.match(sluice.questions.at(-1).message, /2 key\(s\), of which 1 exist.*\n(Redis|Valkey) cannot roll this back/);
    for (const command of REFUSED.redis)
      assert.equal((await sluice.error(WRITE, { command })).reason_code, 'WRITE_STATEMENT_REFUSED', command);
    assert.equal(sluice.questions.length, 4);

    await redis.admin.lines([
      'SET bytes "\\x00\\xfe"',
      'MSET token:a OK token:b leak',
      `SET doc '{"password":"leak"}'`,
      'HSET user name Ada email leak',
      'RPUSH token:list leak',
      'ZADD token:ranks 5 a',
      'XADD log 1-1 kind click phone leak',
      'XGROUP CREATE log all 0',
      'XREADGROUP GROUP all one STREAMS log >',
    ]);
    for (const [command, expected] of Object.entries({
      'GETDEL bytes': '0x00fe',
      'SET token:a new GET': '[masked]',
      'SET token:a newer': 'OK',
      'BITFIELD doc GET u32 104': ['[masked]'],
      'HGETEX user FIELDS 2 name email': ['Ada', '[masked]'],
      'LMPOP 2 none token:list LEFT': ['[masked]', ['[masked]']],
      'ZINCRBY token:ranks 0 a': '[masked]',
      'ZADD token:ranks INCR 0 a': '[masked]',
      'XCLAIM log all two 0 1-1': [['1-1', ['kind', 'click', 'phone', '[masked]']]],
    }))
      assert.deepEqual(await reply(command), expected, command);
    await reply('RENAME token:b token:c');
    assert.doesNotMatch(sluice.questions.at(-1).message, /masked values/);
    await reply('COPY token:c open');
    assert.match(sluice.questions.at(-1).message, /masked values into open/);
    await redis.stop();
  });
});
