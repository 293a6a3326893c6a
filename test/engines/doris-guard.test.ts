import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { SluiceError } from '../../src/errors/sluice-error';
import { dorisDialect } from '../../src/sql/doris/dialect';
import { casesFor, needsShared, readLines, SHARED } from '../cases/load';
import { sluice } from '../clients/command';
import { splitStatements, unquote } from '../servers/doris/lexing';
import { scratchFolder } from '../servers/process';
import { describeOnEngines } from '../servers/sql-servers';

const dialect = dorisDialect();

/** The text that would be sent, or nothing for a refusal. */
function accepted(text, options = { unbound: true }) {
  try {
    return dialect.check(text, options).text;
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
  }
}

test('sluice check gives every case its verdict', async () => {
  const cwd = scratchFolder();
  for (const engine of ['doris', 'redis']) {
    const cases = casesFor('guard.jsonl', engine);
    for (const { id, input } of cases) writeFileSync(join(cwd, id), input);
    const { stdout, code } = await sluice(['check', '--engine', engine, ...cases.map(({ id }) => id)], { cwd });
    assert.deepEqual(
      stdout.match(/^\w+ [\w-]+/gm),
      cases.map(({ id, expect }) => `${expect} ${id}`),
    );
    assert.equal(code, 1);
  }
});

test('real writes are refused and real reads accepted', needsShared, () => {
  const corpus = (name) => readLines(join(SHARED, `sql/doris-${name}.jsonl`)).map(({ sql }) => sql);
  assert.deepEqual(
    corpus('writes').filter((text) => accepted(text)),
    [],
  );
  const refused = corpus('reads').filter((text) => !accepted(text));
  assert.ok(refused.length <= 4, refused.map((text) => text.slice(0, 200)).join('\n'));
});

const REFUSED = [
  'SELECT 1 -- a\\\n; DELETE FROM t',
  'SELECT 1 -- a\r; DELETE FROM t',
  "SELECT R'\\'; DELETE FROM t; --'",
  "SELECT 'a\\'; DELETE FROM t; --'",
  "SELECT 'a\\' INTO OUTFILE \"s3://b\" -- '",
  'SELECT 1.0INTO OUTFILE "s3://b"',
  'SELECT 1 \u0131nto outf\u0131le "s3://b"',
  'SELECT 1 FROM DUALINTO OUTFILE "s3://b"',
  'SELECT /*+ SET_VAR(batch_size=1 query_timeout=9) */ 1',
  'SELECT /*+ set_var("exec_mem_limit"=9) */ 1',
  'SELECT /* + SET_VAR(sql_mode=ANSI) */ 1',
  'SELECT /*+ SET_VAR(enable_nereids_planner=false) */ 1',
  "SELECT /*+ a(') */ 1 -- '",
  "SELECT /*+ SET_VAR(disable_nereids_rules='CHECK_ROW_POLICY') */ 1",
  'SELECT * FROM t, mystery("a"="b")',
  'SELECT * FROM t JOIN [broadcast] `HDFS`("a"="b") h ON true',
  'SELECT * FROM ((mystery()))',
  'SELECT * FROM t JOIN u ON t.a IS DISTINCT FROM u.a, mystery()',
  'SELECT (SELECT 1 FROM/**/http("uri"="x"))',
  'DESC FUNCTION s3("uri"="x")',
  'EXPLAIN SELECT * FROM query("catalog"="c")',
  'EXPLAIN DUMP SELECT 1',
  'EXPLAIN INSERT INTO t VALUES (1)',
  'SELECT hex(Value), Property FROM catalogs()',
  'SELECT Value FROM catalogs()',
  'SELECT e FROM catalogs() c (a, b, c, d, e)',
  'SELECT 1, 2 UNION SELECT * FROM catalogs()',
  "SELECT Property FROM catalogs() WHERE Value LIKE 'a%'",
  'SELECT KEY shop.card_key',
  'SELECT concat(1, KEY card_key)',
  'SHOW FRONTEND CONFIG',
  'ADMIN SHOW FRONTEND CONFIG',
  'SHOW ENCRYPTKEYS',
  'SHOW CREATE LOAD FOR l',
  'SHOW LOAD WARNINGS ON "http://h"',
  'SELECT sleep(9)',
  "SELECT ai_generate('a')",
  'SELECT `EMBED` (note) FROM t',
  'SELECT shop.udf(1)',
];

const ALLOWED = [
  'SELECT 1--1',
  "SELECT 'it\\'s' FROM t; -- done",
  "SELECT \"a;b\", '--', '/*', `a;b` FROM t",
  'SELECT /*+ SET_VAR(batch_size = 1024, experimental_enable_pipeline_engine = true) leading(a {b c}) */ 1',
  'SELECT extract(year FROM now()), trim(BOTH FROM lower(a)), a IS DISTINCT FROM f(b) FROM t JOIN u ON a IN (f(1), g(2))',
  'SELECT * FROM t LATERAL VIEW explode(a) x AS b, numbers("number" = "3") ORDER BY a, f(b)',
  'SELECT * FROM c.d.t$snapshots FOR VERSION AS OF 3',
  'WITH file (a) AS (SELECT 1), ai_scores (b) AS (SELECT 2) SELECT * FROM file, ai_scores',
  'SELECT aes_decrypt(unhex(a), KEY card_key) FROM t',
  'SELECT CatalogName, count(*) FROM catalogs() GROUP BY 1',
  '(SELECT 1) UNION (SELECT start FROM t)',
  '\uFEFFSHOW DELETE FROM shop\r\n',
  'ADMIN SHOW REPLICA STATUS FROM t',
];

test('what reaches out, lifts a limit or shows a secret is refused', () =>
  assert.deepEqual(
    REFUSED.filter((text) => accepted(text)),
    [],
  ));
test('reads that only look like it are accepted', () =>
  assert.deepEqual(
    ALLOWED.filter((text) => !accepted(text)),
    [],
  ));

const PIECES = [
  "'",
  '"',
  '`',
  "''",
  '\\',
  '\\\\',
  "\\'",
  '--',
  '-- ',
  '#',
  '/*',
  '*/',
  '/*+',
  '/*!',
  '\n',
  '\r',
  ' ',
  'R',
  ',',
  '1',
  ';',
];
const hostile = fc
  .tuple(...[0, 1].map(() => fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }).map((pieces) => pieces.join(''))))
  .map(([before, after]) => `SELECT 1, ${before}; SELECT 2 ${after}`);
const survivors = async (runs) => (await fc.sample(hostile, { numRuns: runs, seed: 7 })).filter((text) => accepted(text));

test('no accepted text is two statements under any reading', async () => {
  const texts = await survivors(30_000);
  assert.ok(texts.length > 500);
  for (let bits = 0; bits < 16; bits++) {
    const reading = { nested: !(bits & 1), continued: !(bits & 2), raw: !(bits & 4), backslashes: !(bits & 8) };
    for (const text of texts) {
      for (const form of [text, accepted(text)])
        assert.equal(splitStatements(form, reading).length, 1, JSON.stringify([form, reading]));
    }
  }
});

test('any parameter stays one literal with its own value', async () => {
  const value = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...PIECES, '\0') }));
  const holds = (text) => {
    const sent = accepted('SELECT ?', { parameters: [text] });
    for (const backslashes of [true, false]) assert.equal(splitStatements(sent, { backslashes })[0].length, 3);
    assert.equal(unquote(sent.slice(7)), text);
  };
  await fc.assert(fc.property(value, holds), { seed: 7, numRuns: 2000 });
});

describeOnEngines(
  'accepted text',
  (server) => {
    test('is never two statements', async () => {
      const { connection } = await server.connect();
      const resultsOf = (text) =>
        new Promise((resolve) => {
          let results = 0;
          // A comment after the last semicolon gets an empty answer of its own.
          const count = (answer) => answer && results++;
          connection
            .query(text)
            .on('fields', count)
            .on('error', count)
            .on('end', () => resolve(results));
        });
      assert.equal(await resultsOf('SELECT 1; SELECT 2'), 2);
      for (const mode of ['', 'NO_BACKSLASH_ESCAPES']) {
        await resultsOf(`SET sql_mode = '${mode}'`);
        for (const text of await survivors(10_000)) {
          for (const form of [text, accepted(text)]) assert.equal(await resultsOf(form), 1, JSON.stringify([form, mode]));
        }
      }
      connection.end();
    });
  },
  ['mysql', 'mariadb'],
);
