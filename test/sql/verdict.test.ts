import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { DEFAULT_DIALECTS } from '../../src/sql/dialects';
import { isClassicHash } from '../../src/sql/mysql/built-in-names';
import { withoutSecrets } from '../../src/sql/secrets';
import { needsShared, readLines, SHARED } from '../cases/load';

async function verdict(engine, sql, options) {
  const dialect = await DEFAULT_DIALECTS[engine]();
  try {
    dialect.check(sql, { rowLimit: 101, ...options });
    return 'allow';
  } catch (error) {
    assert.ok(error.reason, `${JSON.stringify(sql)} broke the guard: ${error.stack}`);
    return error.message;
  }
}

const CASES = {
  postgres: {
    allow: [
      'SHOW work_mem',
      '; SELECT 1',
      'SELECT s.nextval FROM seqs s',
      'SELECT * FROM app.pg_subscription',
      'SELECT 1 FOR READ ONLY',
    ],
    "SELECT 'é';\n  DELETE FROM t": /line 2, column 3: a second statement/,
    "SELECT 'é', pg_sleep(1)": /line 1, column 13: the function pg_sleep\(\) only waits/,
    "SELECT f.pg_read_file FROM unnest(ARRAY['x']) f": /pg_read_file/,
    "SELECT unnest.pg_ls_dir FROM unnest(ARRAY['x'])": /pg_ls_dir/,
    'WITH x AS (SELECT 1)\nINSERT INTO t SELECT * FROM x': /line 2, column 1: INSERT is not a read/,
    'EXPLAIN CREATE TABLE t AS SELECT 1': /CREATE is not a read/,
    'EXPLAIN EXECUTE p': /EXECUTE is not a read/,
    "SELECT 1 ORDER BY (SELECT query_to_xml('x', true, true, ''))": /query_to_xml/,
    'SELECT * FROM pg_toast.pg_toast_1260': /credentials/,
    'SHOW primary_conninfo': /credentials/,
    'SELECT 1\0; DELETE FROM t': /NUL/,
  },
  mysql: {
    allow: [
      ...['SELECT 1 -- a\r; DELETE FROM t', 'SELECT @into, @@global.sql_mode, 1into FROM t', 'DESC mysql.user', 'SHOW GRANTS'],
      ...['SELECT /*+ NO_INDEX(t `i`) */ * FROM t', 'SELECT LAST_INSERT_ID()', 'SELECT * FROM t USE INDEX FOR JOIN (i)'],
    ],
    'SELECT .5INTO @a': /INTO/,
    'SELECT 1.INTO @a': /INTO/,
    'SELECT @a := 1': /column 11: :=/,
    'SELECT 1 FOR SHARE': /locking clause/,
    'SELECT sléep(1)': /sleep/,
    'SELECT SLEEP/**/(1)': /sleep/,
    'SELECT LAST_INSERT_ID(5)': /leaves a value/,
    'SELECT * FROM `MySQL` /**/ . `user`': /credentials/,
    'SHOW TABLES WHERE SLEEP(1)': /sleep/,
    'SHOW BINLOG EVENTS': /SHOW BINLOG EVENTS/,
    'EXPLAIN FOR CONNECTION 1': /FOR is not a read/,
    'EXPLAIN DELETE FROM t': /DELETE is not a read/,
    'SELECT /*+ QB_NAME(`*/ 1 AS `) */ , SLEEP(1) -- `': /quote/,
    'SELECT * FROM t PROCEDURE ANALYSE()': /PROCEDURE/,
  },
  mariadb: {
    allow: ['ANALYZE FORMAT=JSON SELECT 1', 'SELECT PREVIOUS VALUE FOR s'],
    'SELECT NEXT VALUE FOR s': /changes a sequence/,
    'SHOW GRANTS': /secrets/,
    'ANALYZE TABLE t': /ANALYZE is not a read/,
  },
};

for (const [engine, { allow, ...refuse }] of Object.entries(CASES)) {
  test(`${engine}: a refusal names the construct and its place`, async () => {
    for (const sql of allow) assert.equal(await verdict(engine, sql), 'allow', sql);
    for (const [sql, message] of Object.entries(refuse)) assert.match(await verdict(engine, sql), message, sql);
  });

  test(`${engine}: text at the size limit is judged, and past it is refused`, async () => {
    assert.equal(await verdict(engine, `SELECT 1 FROM t WHERE a IN (${'1,'.repeat(500_000)}1)`), 'allow');
    assert.match(await verdict(engine, `SELECT '${'é'.repeat(600_000)}'`), /1 MiB/);
    assert.match(await verdict(engine, `SELECT ${'('.repeat(200_000)}1${')'.repeat(200_000)}; DELETE FROM t`), /line 1/);
  });

  test(`${engine}: any mix of quotes, comments and words gets a verdict`, async () => {
    const pieces = [
      "'",
      '"',
      '`',
      '\\',
      '--',
      ' ',
      '\n',
      '\r',
      '#',
      '/*',
      '*/',
      '/*+',
      '$$',
      ';',
      '(',
      ')',
      '1',
      '.',
      'e',
      'é',
      'LIMIT',
      '?',
      '%(a)s',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => `SELECT ${parts.join('')}`);
    await fc.assert(
      fc.property(texts, async (sql) => assert.equal(typeof (await verdict(engine, sql)), 'string')),
      { seed: 1, numRuns: 3000 },
    );
  });
}

for (const engine of ['postgres', 'mysql']) {
  test(`${engine}: every read of the corpus is accepted, and stays valid with its row limit`, needsShared, async () => {
    const dialect = await DEFAULT_DIALECTS[engine]();
    for (const { sql } of readLines(join(SHARED, `sql/${engine}-reads.jsonl`))) {
      const statement = dialect.check(sql, { rowLimit: 2 });
      assert.equal(await verdict(engine, statement.text), 'allow', statement.text);
      if (engine === 'mysql')
        assert.deepEqual(
          statement.calls.filter(({ name }) => !isClassicHash(name)),
          [],
          sql,
        );
    }
  });
}

test('credentials are hidden by their shape', () => {
  for (const text of [
    "CREATE ROLE a PASSWORD 's3cr''et'",
    'ALTER ROLE a ENCRYPTED PASSWORD $x$s3cr$x$',
    "CREATE USER a IDENTIFIED WITH mysql_native_password BY 's3cr'",
    "SET PASSWORD FOR a@b = 's3cr'",
    'PROPERTIES ("s3.secret_key" = "s3cr")',
    "SELECT dblink('host=a password=s3cr dbname=b')",
    'postgres://a:s3cr@x@host/db',
    "CHANGE REPLICATION SOURCE TO SOURCE_PASSWORD='s3cr",
  ]) {
    assert.doesNotMatch(withoutSecrets(text), /s3cr/);
  }
  assert.equal(
    withoutSecrets('SELECT password, token_count FROM t WHERE id = 1'),
    'SELECT password, token_count FROM t WHERE id = 1',
  );
});

test('postgres: an endless run of operator characters is refused, unless it is quoted', async () => {
  for (const run of ['+', '/*', "/* ' */" + '+-'.repeat(9)]) {
    assert.match(
      await verdict('postgres', `SELECT 1 ${run}${run.slice(-2).repeat(400_000)} 1`),
      /operator characters stand in a row/,
    );
  }
  const rule = '-'.repeat(5000);
  assert.equal(await verdict('postgres', `SELECT '${rule}', $a$${rule}$a$ ${rule}`), await verdict('postgres', 'SELECT 1'));
});
