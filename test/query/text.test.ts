import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { row } from '../../src/tools/text/escape';
import { casesFor } from '../cases/load';
import { serve } from '../clients/mcp';
import { describeOnEngines } from '../servers/sql-servers';

const QUERY = 'db_query.execute_query';

describeOnEngines('rows as text', (server) => {
  const postgres = server.engine === 'postgres';
  const pairOf = (settings) => Promise.all(['text', 'json'].map((output) => serve({ url: server.url, settings, output })));
  let pair;
  before(async () => (pair = await pairOf()));

  /** Text is made from the wire's bytes and JSON from values, so each checks the other. */
  async function assertSame([text, json], args) {
    const { columns, rows } = await json.data(QUERY, args);
    const lines = (await text.text(QUERY, args)).split('\n').filter((line) => !line.startsWith('# '));
    assert.deepEqual(lines, [columns.map(({ name }) => name), ...rows].map(row), args.sql);
    return lines;
  }

  test('every value case reads as its JSON does', async () => {
    for (const { sql } of casesFor('values.jsonl', server.engine)) await assertSame(pair, { sql });
    if (postgres) assert.deepEqual(await assertSame(pair, { sql: 'SELECT FROM generate_series(1, 2)' }), ['', '', '']);
    if (postgres) return;
    await server.admin(`CREATE TABLE padded (n int(5) ZEROFILL, f double(12, 7), z double(6, 2) ZEROFILL);
      INSERT INTO padded VALUES (7, 1.5, 1.25), (0, 0.0000001, 0.25), (12345, 0.1234567, 100)`);
    assert.deepEqual(await assertSame(pair, { sql: 'SELECT * FROM padded' }), [
      'n\tf\tz',
      '7\t1.5\t1.25',
      '0\t1e-7\t0.25',
      '12345\t0.1234567\t100',
    ]);
  });

  test('any mix of plain, escaped, masked and missing cells reads as its JSON does', async () => {
    const pieces = [
      'a',
      ' ',
      '#',
      '\t',
      '\n',
      '\\',
      '\\N',
      '"',
      'é',
      '中',
      '🍵',
      '\u0085',
      '\u2028',
      '\u202e',
      '\u{e0041}',
      '\x7f',
    ];
    const piece = fc.constantFrom(...pieces, 'x'.repeat(95), '{"password":"hunter22","a":1}');
    const text = fc.option(fc.array(piece, { maxLength: 3 }).map((parts) => parts.join('')));
    const [whole, real] = [
      fc.option(fc.bigInt(-(2n ** 62n), 2n ** 62n).map(String)),
      fc.constantFrom(null, 0, 0.5, 12.25, 100, -1e21, 1e21, 1e-6, 1e-7, 0.1 + 0.2, 123456.78901234),
    ];
    const rows = await fc.sample(fc.tuple(text, text, whole, whole, real, text), { seed: 5, numRuns: 400 });
    const literal = (value) => (value === null ? 'NULL' : `'${postgres ? value : String(value).replaceAll('\\', '\\\\')}'`);
    await server.admin(`CREATE TABLE mixed (id int, a text, email text, n bigint, phone bigint, f double precision, b text);
      INSERT INTO mixed VALUES ${rows.map((cells, id) => `(${id}, ${cells.map(literal)})`)}`);

    for (const columns of ['a, n, f, b', 'a, email, n, phone, f, b', 'email', 'b, email']) {
      const lines = await assertSame(pair, { sql: `SELECT ${columns} FROM mixed ORDER BY id`, max_rows: 400 });
      assert.equal(lines.length, 401);
      assert.doesNotMatch(lines.join(), /hunter22/);
    }
    const tight = await pairOf({ limits: { maxBytes: 2000 } });
    for (const offset of [0, 100, 200]) {
      const lines = await assertSame(tight, {
        sql: `SELECT n, phone, email, f FROM mixed ORDER BY id LIMIT 99 OFFSET ${offset}`,
      });
      assert.ok(lines.length > 10 && lines.length < 99);
    }
  });

  test('a cell limit holds for short cells too', async () => {
    const sluice = await serve({ url: server.url, settings: { limits: { maxCellChars: 4 } }, output: 'text' });
    assert.match(
      await sluice.text(QUERY, { sql: "SELECT 'abcdefgh' AS a, 12 AS n" }),
      /^a\tn\nabcd\\…\(cut, 8 bytes in all\)\t12\n/,
    );
  });
});
