import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../servers/process';

export const VIOLATION = 'QUERY_READ_ONLY_VIOLATION';

export async function checkAllowed(sluice, cases) {
  for (const { id, input } of cases.filter((item) => item.expect === 'allow')) {
    const answer = await sluice.envelope('db_query.execute_query', { sql: input });
    assert.equal(answer.mode, 'result', `${id}: ${answer.error?.message}`);
  }
}

/** `sluice` reaches the server through `proxy`, which shows that nothing was sent. */
export async function checkRefused(sluice, proxy, child, cases) {
  const scratch = scratchFolder();
  writeFileSync(join(scratch, 'in.txt'), '7\n');
  await sluice.envelope(`db_query.${child}`, { sql: 'SELECT 1' });
  proxy.sent = '';
  for (const { id, input } of cases.filter((item) => item.expect === 'refuse')) {
    const error = await sluice.error(`db_query.${child}`, { sql: input.replaceAll('{{scratch}}', scratch) });
    assert.deepEqual([error.code, error.reason_code], ['CHILD_ARGUMENTS_INVALID', VIOLATION], id);
    assert.match(error.message, /line \d+, column \d+: \S/, id);
    assert.equal(proxy.sent, '', id);
  }
  assert.deepEqual(readdirSync(scratch), ['in.txt']);
}

export async function checkValues(sluice, cases) {
  for (const { id, sql, columns, rows } of cases) {
    const data = await sluice.data('db_query.execute_query', { sql });
    assert.deepEqual({ columns: data.columns.map(({ name }) => name), rows: data.rows }, { columns, rows }, id);
    assert.deepEqual(await sluice.rows(`${sql} LIMIT %(most)s`, { parameters: { most: 50 } }), rows, id);
  }
}
