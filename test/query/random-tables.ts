import * as fc from 'fast-check';

const ESCAPED = ['#', '\t', '\n', '\r', '\\', '\\N', '\\u{41}', '"', "'", '\x01', '\x7f'];
const LATIN = ['a', ' ', '0', '0x', 'é', 'ÿ', '©', 'x'.repeat(47), 'é'.repeat(47), ...ESCAPED];
const UNICODE = [...LATIN, '中', '🍵', '€', '\u0085', '\u2028', '\u202e', '\ufeff', '\ufffd', '\u{e0041}', '🍵'.repeat(30)];

const textOf = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''));
const among = (...values) => fc.constantFrom(...values);
const integers = (least, most) =>
  fc.oneof(
    fc.bigInt(least, most),
    fc.bigInt(0n, 20n),
    fc.bigInt(0n, most).map((n) => n / 9999n),
  );
const doubles = fc.oneof(
  fc.double({ noNaN: true, min: -1e300, max: 1e300 }),
  fc.tuple(fc.integer({ min: -99, max: 1e9 }), fc.integer({ min: -14, max: 22 })).map(([digits, power]) => `${digits}e${power}`),
);
const singles = fc.float({ noNaN: true, min: -(2 ** 100), max: 2 ** 100 }).filter((n) => n === 0 || Math.abs(n) > 1e-30);
const bytes = fc.uint8Array({ maxLength: 130, size: 'max' }).map((array) => Buffer.from(array));
const moments = fc.date({ min: new Date(1e9), max: new Date(2e12), noInvalidDate: true });
const stamps = moments.map((date) => date.toISOString().slice(0, -1));
const decimals = fc.bigInt(-(10n ** 25n), 10n ** 25n).map((n) => `${n}.050`);

/** A type, how its values are given (see "Values" in docs/tools.md), and values to store in it. */
export function typesFor(engine, latin) {
  const text = textOf(latin ? LATIN : UNICODE);
  const documents = text.map((value) => JSON.stringify({ a: [value, 1.5] }));
  const shared = [
    ['text', 'text', text],
    ['varchar(500)', 'text', text],
    ['char(200)', 'text', text.map((value) => value.slice(0, 150).toWellFormed())],
    ['smallint', 'integer', integers(-32768n, 32767n)],
    ['bigint', 'integer', integers(-(2n ** 63n), 2n ** 63n - 1n)],
    ['bigint', 'integer', fc.bigInt(2n ** 53n - 3n, 2n ** 53n + 3n)],
    ['double precision', 'float', doubles],
    ['decimal(40, 4)', 'text', decimals],
    ['json', 'text', documents],
    ['date', 'text', stamps.map((stamp) => stamp.slice(0, 10))],
    ['time(3)', 'text', stamps.map((stamp) => stamp.slice(11))],
  ];
  if (engine === 'postgres')
    return [
      ...shared,
      ['real', 'float', fc.oneof(singles, among('NaN', 'Infinity', '-Infinity'))],
      ['boolean', 'boolean', fc.boolean()],
      ['bytea', 'binary', bytes],
      ['oid', 'integer', integers(0n, 2n ** 32n - 1n)],
      ['timestamptz', 'text', fc.oneof(stamps, among('infinity', '0044-03-15 BC'))],
      ['jsonb', 'text', documents],
      ['text[]', 'text', text.map((value) => `{"${value.replace(/["\\]/g, '\\$&')}",NULL}`)],
      ['interval', 'text', among('1 year -2 days', '0', '1.5 s')],
      ['uuid', 'text', fc.uuid()],
      ['varbit', 'text', among('', '0', '0101')],
      ['money', 'text', among('0', '-12.5')],
      ['int4range', 'text', among('empty', '[1,)')],
    ];
  return [
    ...shared,
    ['float', 'float', singles],
    ['double(20, 6) zerofill', 'float', fc.nat(1e9).map((n) => n / 1000)],
    ['int(8) zerofill', 'integer', integers(0n, 2n ** 32n - 1n)],
    ['bigint unsigned', 'integer', integers(0n, 2n ** 64n - 1n)],
    ['bit(64)', 'bits', integers(0n, 2n ** 64n - 1n)],
    ['bit(7)', 'bits', integers(0n, 127n)],
    ['blob', 'binary', bytes],
    ['binary(130)', 'binary', bytes],
    ['datetime(3)', 'text', stamps],
    ['year', 'text', among(0, 1999, 2155)],
    ["enum('', '#', '1')", 'text', among('', '#', '1')],
    ["set('a', 'b')", 'text', among('', 'a,b')],
    ['text character set latin1', 'text', textOf([...LATIN, '€'])],
    ['text character set gbk', 'text', textOf(['中', '乗', '\\', 'a'])],
    ['text character set utf16', 'text', textOf(UNICODE)],
  ];
}

/** A table of one to 60 columns of any of these types. */
export const tablesOf = (types) =>
  fc
    .oneof(fc.array(among(...types), { minLength: 1, maxLength: 5 }), fc.array(among(...types), { minLength: 30, maxLength: 60 }))
    .chain((columns) => {
      const row = fc.tuple(...columns.map(([, , values]) => fc.option(values)));
      return fc.record({ columns: fc.constant(columns), rows: fc.array(row, { minLength: 1, maxLength: 60, size: 'max' }) });
    });

/** What a cell that the plain driver hands over as bytes should be given as. */
export function expected(kind, raw, postgres) {
  if (raw === null) return null;
  if (kind === 'binary') return `0x${postgres ? raw.slice(2) : raw.toString('hex')}`;
  const text = kind === 'bits' ? String(BigInt(`0x${raw.toString('hex')}`)) : String(raw);
  if (kind === 'text' || kind === 'boolean') return kind === 'text' ? text : text === 't';
  return (kind === 'float' ? Number.isFinite : Number.isSafeInteger)(Number(text)) ? Number(text) || 0 : text;
}
