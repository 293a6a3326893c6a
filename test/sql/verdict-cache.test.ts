import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dorisDialect, strictestDialect } from '../../src/sql/doris/dialect';
import { mysqlDialect } from '../../src/sql/mysql/dialect';
import { checkOnce } from '../../src/sql/verdicts';

test('a verdict is reused only for the same dialect, text and options', () => {
  const doris = dorisDialect('');
  const check = (source, value) => checkOnce(doris, source, { parameters: [value] });
  check('SELECT a FROM t WHERE id = ?', 5);
  const first = check('SELECT a FROM t WHERE id = ?', 5);
  assert.equal(check('SELECT a FROM t WHERE id = ?', 5), first);
  assert.match(check('SELECT a FROM t WHERE id = ?', 7).text, /id = \W*7/);
  assert.match(check('SELECT b FROM t WHERE id = ?', 5).text, /SELECT b/);
});

test('what Doris accepted is still refused for a server that has not shown what it is', () => {
  const source = 'SELECT 1 --x\n';
  const doris = dorisDialect('');
  for (let sent = 0; sent < 2; sent++) assert.equal(checkOnce(doris, source, {}).kind, 'query');
  assert.throws(() => checkOnce(strictestDialect(''), source, {}));
});

test('a name that is built into one version is left to the catalog on another', () => {
  const vetted = (version) =>
    checkOnce(mysqlDialect('mariadb', '', version), 'SELECT abs(1), kdf(1, 2), uuid_v7()', {}).calls.map(({ name }) => name);
  assert.deepEqual(['11.8.2', '11.8.2', '11.4.5', '10.11.9'].map(vetted), [[], [], ['uuid_v7'], ['kdf', 'uuid_v7']]);
});
