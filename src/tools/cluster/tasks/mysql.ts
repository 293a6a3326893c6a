import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { foreignSql } from '../../evidence/foreign-text';
import { holds, PROCESS_RIGHT } from '../../evidence/probes';
import { amount, pick, ratio, textOf } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import type { Task } from './blocking';
import { lockWaits } from './mysql-locks';

const SESSIONS = sql`SELECT * FROM information_schema.processlist WHERE id <> CONNECTION_ID() ORDER BY time DESC, id`;

// InnoDB writes this time in the system's zone, whatever the session's is.
const TRANSACTIONS = sql`
  SELECT trx_mysql_thread_id AS id, trx_state, trx_rows_modified,
    TIMESTAMPDIFF(SECOND, trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')) AS seconds
  FROM information_schema.innodb_trx`;

export async function mysqlTasks(context: Context): Promise<Task[]> {
  const sessions = await read(context, 'information_schema.processlist', SESSIONS);
  const privileged = await holds(context, PROCESS_RIGHT);
  const transactions = privileged ? await readOptional(context, 'information_schema.innodb_trx', TRANSACTIONS) : [];
  const waits = privileged ? await lockWaits(context, sessions, transactions) : [];
  return sessions.flatMap((row): Task[] => {
    const id = String(row.id);
    const transaction = transactions.find((open) => String(open.id) === id);
    const mine = waits.filter(({ waiter }) => waiter === id);
    const running = textOf(row.info) !== null;
    if (!running && !transaction && mine.length === 0 && !waits.some(({ blocker }) => blocker === id)) return [];
    const fields = {
      ...pick(row, 'user database:db command'),
      state: running || mine.length > 0 ? 'active' : transaction ? 'idle in transaction' : 'idle',
      wait: textOf(row.state),
      waiting_for: mine[0]?.lock ?? null,
      duration_seconds: amount(row.time),
      transaction_seconds: amount(transaction?.seconds),
      rows_modified: amount(transaction?.trx_rows_modified) || null,
      progress_ratio: ratio(row.progress, 100) || null,
      sql: foreignSql(context, row.info),
    };
    const types: Task['types'] = /^\s*optimize\s/i.test(String(row.info)) ? ['compaction', 'query'] : ['query'];
    return [{ id, types, fields, blockedBy: [...new Set(mine.map(({ blocker }) => blocker))], end: `KILL ${id};` }];
  });
}
