import assert from 'node:assert/strict';
import { test } from 'node:test';
import { exportRows } from '../../webview/grid/export';
import { visibleRows } from '../../webview/grid/result';

test('an export keeps every digit, and holds no formula', () => {
  const rows = [
    ['=1+1', '-0.10', null],
    [' @SUM(A1)', '9223372036854775807', ''],
    ['-2+3\n"x"', -5, 'a;=b|<i>'],
  ];
  assert.equal(
    exportRows('csv', ['+a', 'b', 'b'], rows),
    `"'+a","b","b"\r\n"'=1+1","-0.10",\r\n"' @SUM(A1)","9223372036854775807",""\r\n"'-2+3\n""x""",-5,"a;=b|<i>"\r\n`,
  );
  assert.deepEqual(JSON.parse(exportRows('json', ['b', 'b', 'b_2'], rows))[0], { b: '=1+1', b_3: '-0.10', b_2: null });
  assert.equal(exportRows('md', ['a', 'b', 'c'], rows).split('\n')[4], '| -2+3<br>"x" | -5 | a;=b\\|\\<i\\> |');
});

test('long numbers sort by all their digits, with NULL last', () => {
  const values = ['9007199254740993', null, '9007199254740992.5', 10, 'NaN', '-1.5', 9];
  const result = { header: { columns: [{ name: 'n', type: 'numeric' }] }, rows: values.map((value) => [value]) };
  const sorted = (descending) => visibleRows(result, { filter: '', sort: { column: 0, descending } }).flat();
  assert.deepEqual(sorted(false), ['-1.5', 9, 10, '9007199254740992.5', '9007199254740993', 'NaN', null]);
  assert.deepEqual(sorted(true), ['NaN', '9007199254740993', '9007199254740992.5', 10, 9, '-1.5', null]);
});

test('a column of arrays of numbers sorts as text', () => {
  const result = { header: { columns: [{ name: 'ids', type: 'integer[]' }] }, rows: [['{2,1}'], ['{1,5}']] };
  assert.deepEqual(visibleRows(result, { filter: '', sort: { column: 0, descending: false } }), [['{1,5}'], ['{2,1}']]);
});
