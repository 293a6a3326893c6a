import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { FRAMES as MYSQL_FRAMES, MysqlExchange } from '../../src/engines/mysql/exchange';
import { FRAMES as POSTGRES_FRAMES, PostgresExchange } from '../../src/engines/postgres/exchange';
import { FrameReader } from '../../src/engines/wire/frame-reader';
import { serve } from '../clients/mcp';
import { describeOnEngines } from '../servers/sql-servers';
import { expected, tablesOf, typesFor } from './random-tables';

const QUERY = 'db_query.execute_query';
const SAMPLE = { seed: 11, numRuns: 8 };
const TIGHT = { maxCellChars: 101, maxBytes: 6000 };

const UNESCAPED = { t: '\t', n: '\n', r: '\r' };
const unescape = (cell) =>
  cell.replace(/\\(?:u\{(\w+)\}|(.))/g, (_, code, char) =>
    code ? String.fromCodePoint(`0x${code}`) : (UNESCAPED[char] ?? char),
  );

/** The rows of a text answer. A cut cell is its start and the size that it claims. */
function rowsOfText(answer) {
  const lines = answer.split('\n').slice(1);
  const cellOf = (cell) => {
    const [, start, bytes] = /^(.*)\\…\(cut, (\d+) bytes in all\)$/.exec(cell) ?? [];
    return bytes ? { start: unescape(start), bytes: Number(bytes) } : cell === '\\N' ? null : unescape(cell);
  };
  return lines.filter((line) => !line.startsWith('#')).map((line) => line.split('\t').map(cellOf));
}

function rowsOfJson({ data, metadata }) {
  for (const { row, column, bytes } of metadata.cut_cells ?? [])
    data.rows[row][column] = { start: data.rows[row][column], bytes };
  return data.rows;
}

describeOnEngines('rows beside the plain driver', (server) => {
  const postgres = server.engine === 'postgres';
  const clients = {};
  before(async () => {
    await server.admin(`CREATE DATABASE latin ${postgres ? "ENCODING 'LATIN1' TEMPLATE template0" : 'CHARACTER SET latin1'}`);
    for (const output of ['text', 'json']) {
      const roomy = { maxCellChars: 1e6, maxBytes: 8e6 };
      const on = (limits) => ({ url: server.url, access: 'read', mask: false, limits });
      clients[output] = await serve({ connections: { roomy: on(roomy), tight: on(TIGHT) }, output });
    }
  });

  async function compare(driver, database, sql, kinds) {
    const raw = postgres
      ? (await driver.query({ text: sql, rowMode: 'array', types: { getTypeParser: () => (text) => text } })).rows
      : (await driver.query({ sql, rowsAsArray: true, typeCast: (field) => field.buffer() }))[0];
    const values = raw.map((row) => row.map((cell, column) => expected(kinds[column], cell, postgres)));
    const asText = values.map((row) => row.map((cell) => (cell === null ? null : String(cell))));
    for (const connection of ['roomy', 'tight']) {
      const [text, json] = await Promise.all(
        ['text', 'json'].map((output) => clients[output].text(QUERY, { sql, database }, { connection })),
      );
      for (const [given, whole, stopped] of [
        [rowsOfText(text), asText, /^# .*cut by byte_limit/m.test(text)],
        [rowsOfJson(JSON.parse(json)), values, JSON.parse(json).metadata.truncation_reason === 'byte_limit'],
      ]) {
        const restored = given.map((row, at) =>
          row.map((cell, column) => {
            if (cell?.start === undefined) return cell;
            const value = whole[at][column];
            assert.ok(connection === 'tight' && value.startsWith(cell.start) && cell.start.isWellFormed(), `${sql}: ${at}`);
            assert.equal(cell.bytes, kinds[column] === 'binary' ? value.length / 2 - 1 : Buffer.byteLength(value));
            return value;
          }),
        );
        assert.ok(given.length > 0 && stopped === given.length < whole.length && (!stopped || connection === 'tight'), sql);
        assert.deepEqual(restored, whole.slice(0, given.length), sql);
      }
    }
  }

  for (const database of ['shop', 'latin']) {
    test(`random tables in ${database === 'latin' ? 'Latin-1' : 'UTF-8'} give the same values, whole or cut`, async (context) => {
      const driver = await server.connect(database);
      context.after(() => driver.end());
      const literal = (value) => {
        if (value === null || typeof value === 'bigint') return String(value);
        if (Buffer.isBuffer(value)) return postgres ? `'\\x${value.toString('hex')}'` : `X'${value.toString('hex')}'`;
        return postgres ? driver.escapeLiteral(String(value)) : driver.escape(value);
      };
      const tables = await fc.sample(tablesOf(typesFor(server.engine, database === 'latin')), SAMPLE);
      for (const [index, { columns, rows }] of tables.entries()) {
        await driver.query(`CREATE TABLE t${index} (id int, ${columns.map(([type], at) => `c${at} ${type}`)});
          INSERT INTO t${index} VALUES ${rows.map((cells, id) => `(${id}, ${cells.map(literal)})`)}`);
        const sql = `SELECT ${columns.map((_, at) => `c${at}`)} FROM t${index} ORDER BY id`;
        await compare(
          driver,
          database,
          sql,
          columns.map(([, kind]) => kind),
        );
      }
    });
  }

  test('rows too large to hold keep their place among small ones', async (context) => {
    const driver = await server.connect();
    context.after(() => driver.end());
    const long = "repeat('#é\t🍵', (id % 2) * 40000 + 1)";
    const binary = postgres ? `convert_to(${long}, 'UTF8')` : `CAST(${long} AS BINARY)`;
    const sql = `SELECT ${long}, NULL, '', id, ${binary}, note FROM orders ORDER BY id`;
    const kinds = ['text', 'text', 'text', 'integer', 'binary', 'text'];
    for (const order of ['', ' % 2 DESC, id']) await compare(driver, 'shop', sql + order, kinds);
  });
});

test('an answer reads the same wherever its bytes are split', async () => {
  const int = (size, value, order) => Buffer.alloc(size).map((_, at) => value >> (8 * (order === 'LE' ? at : size - 1 - at)));
  const postgres = (type, ...parts) => [Buffer.from(type), int(4, Buffer.concat(parts).length + 4), ...parts];
  const mysql = (...parts) => [int(3, Buffer.concat(parts).length, 'LE'), int(1, 0), ...parts];
  const prefix = ({ length }) => (length < 251 ? [int(1, length)] : [int(1, 0xfd), int(3, length, 'LE')]);
  const eof = mysql(Buffer.from([0xfe, 0, 0, 0, 0]));
  const column = mysql(Buffer.from([0, 0, 0, 0, 0, 0, 12, 45, 0, 0, 0, 0, 0, 253, 0, 0, 0, 0, 0]));
  const protocols = [
    {
      frames: POSTGRES_FRAMES,
      exchange: (limits) => new PostgresExchange([limits]),
      head: postgres('T', int(2, 2), Buffer.alloc(38)),
      row: (cells) => postgres('D', int(2, 2), ...cells.flatMap((cell) => (cell ? [int(4, cell.length), cell] : int(4, -1)))),
    },
    {
      frames: MYSQL_FRAMES,
      exchange: (limits) => new MysqlExchange([{ text: '', limits }]),
      head: [...mysql(int(1, 2)), ...column, ...column, ...eof],
      row: (cells) => mysql(...cells.flatMap((cell) => (cell ? [...prefix(cell), cell] : int(1, 0xfb)))),
    },
  ];
  const cell = fc.option(fc.constantFrom(0, 1, 1, 9, 130, 300, 34_000).map((times) => 'a中🍵'.repeat(times)));
  const rows = fc.array(fc.tuple(cell, cell), { maxLength: 8 });
  const sizes = fc.array(fc.constantFrom(1, 1, 2, 3, 5, 1023, 1024, 1025, 65_536), { minLength: 1, maxLength: 30 });
  const property = fc.property(fc.constantFrom(...protocols), rows, sizes, fc.boolean(), (protocol, rows, sizes, packed) => {
    const encoded = rows.flatMap((row) => protocol.row(row.map((text) => (text === null ? null : Buffer.from(text)))));
    const bytes = Buffer.concat([...protocol.head, ...encoded]);
    const exchange = protocol.exchange({ maxRows: 100, maxBytes: 1e8, maxCellBytes: 1e8, packed });
    const reader = new FrameReader(protocol.frames, exchange);
    const cycle = [...sizes, 4099];
    for (let at = 0, turn = 0; at < bytes.length; turn++) reader.feed(bytes.subarray(at, (at += cycle[turn % cycle.length])));
    assert.deepEqual(exchange.collectors[0].result.rows, rows);
  });
  await fc.assert(property, { seed: SAMPLE.seed, numRuns: SAMPLE.numRuns * 25 });
});
