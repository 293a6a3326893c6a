import assert from 'node:assert/strict';
import { row } from '../../src/tools/text/escape';

export const QUERY = 'db_query.execute_query';
export const MASKED = '[masked]';
export const PLANTED = /leak|kael|6c65616b|5550100|0010555/i;

/** `flows` pairs each statement with a letter a column. `text` serves the same connection, with answers in text. */
export async function checkFlows(sluice, text, flows) {
  const wrong = [];
  for (const [sql, expected] of flows) {
    const answer = await sluice.envelope(QUERY, { sql });
    const { columns = [], rows } = answer.data ?? {};
    const found = columns.map((_, index) => (rows.some((row) => row[index] === MASKED) ? 'M' : '-')).join('');
    if (found !== expected || /leak|6c65616b|5550100/i.test(JSON.stringify(rows)))
      wrong.push([sql, expected, found, answer.error?.message]);
    const lines = (await text.text(QUERY, { sql })).split('\n').slice(1);
    const shown = lines.filter((line) => !line.startsWith('# '));
    if (String(shown.sort()) !== String(rows?.map(row).sort())) wrong.push([sql, 'as text', shown, rows]);
  }
  assert.deepEqual(wrong, []);
}

export async function checkEveryday(sluice, queries) {
  const wrong = [];
  for (const sql of queries) {
    const { data, metadata, error } = await sluice.envelope(QUERY, { sql });
    if (!data?.rows.length || metadata.masked || PLANTED.test(data.rows.join())) wrong.push([sql, error ?? metadata.masked]);
  }
  assert.deepEqual(wrong, []);
}

/** The MySQL family reads a row by its key while it plans, and prints its values in the plan. */
export async function checkQuotedConstants(sluice, server) {
  const values = ["o'leak", 'leak\\', `\\'"leak`, "James' leak ", "'leak'", "a', leak", "say 'leak' twice", "a\nb'leak\nleak"];
  const rows = values.map((value, id) => `(${id}, X'${Buffer.from(value).toString('hex')}')`);
  await server.admin(`CREATE TABLE quoted (id int PRIMARY KEY, email varchar(20)); INSERT INTO quoted VALUES ${rows}`);
  for (const id of values.keys()) {
    const sql = `SELECT o.id FROM quoted q, orders o WHERE q.id = ${id} AND o.note IN (email, upper(email), 'kept') AND o.total > 1`;
    for (const level of ['normal', 'verbose']) {
      const plan = await sluice.data('db_query.explain_query', { sql, level });
      assert.doesNotMatch(JSON.stringify(plan), /leak/i);
      assert.match(plan.plan_text, /\[masked\].*'kept'.*total/);
      assert.equal(plan.partial, false, plan.plan_text);
    }
  }
}
