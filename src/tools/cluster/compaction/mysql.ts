import { inScope, sqlNameOf } from '../../../engines/mysql/tables';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { livePage, rowsWanted } from '../../evidence/live-page';
import { readUncached } from '../../evidence/mysql-statistics';
import { amounts, pick } from '../../evidence/records';
import { readOptional } from '../../evidence/sources';
import type { CompactionArguments } from '../get-compaction-status';

const PURGE_LAG = rule('PURGE_LAGGING', 'medium', 'Old row versions pile up, which slows reads');
const FREE_SPACE = rule('FREE_SPACE_RECLAIMABLE', 'low', "Much of the table's file is empty");

const LONG_HISTORY = 10_000;
/** InnoDB grows a file by 4 MiB, so up to twice that is free in a healthy table. */
const SPARE_BYTES = 8 * 2 ** 20;

const PURGE = sql`
  SELECT (SELECT count FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len') AS history_list_length,
    (SELECT trx_mysql_thread_id FROM information_schema.innodb_trx WHERE trx_mysql_thread_id NOT IN (0, CONNECTION_ID())
     ORDER BY trx_started LIMIT 1) AS oldest_transaction_thread`;

export async function mysqlPurge(args: CompactionArguments, context: Context) {
  const reader = context.database.reader(args);
  const wants = (state: string) => state.includes(args.state?.toLowerCase() ?? '');
  // In a shared tablespace every table reports the free space of the whole file. Without the inner LIMIT, MariaDB
  // tests the state before it has read the sizes.
  const tables = sql`
    SELECT * FROM (
      SELECT table_schema AS db, table_name AS name, table_rows, data_length + index_length AS used_bytes,
        data_free AS free_bytes,
        IF(@@innodb_file_per_table AND data_free > ${SPARE_BYTES} AND data_free > (data_length + index_length) / 4,
          'fragmented', 'ok') AS state
      FROM information_schema.tables
      WHERE ${inScope(reader)} AND table_type = 'BASE TABLE' AND INSTR(LOWER(table_name), LOWER(${args.table ?? ''})) > 0
      LIMIT 1000000
    ) t WHERE IF(state = 'ok', ${wants('ok')}, ${wants('fragmented')})
    ORDER BY free_bytes DESC, name LIMIT ${rowsWanted(args)}`;
  const rows = await readUncached(context, 'information_schema.tables', tables, args);
  const [purge = {}] = await readOptional(context, 'information_schema.innodb_metrics', PURGE);
  const summary = amounts(purge, 'history_list_length oldest_transaction_thread');
  const thread = summary.oldest_transaction_thread;
  const fix = thread
    ? `Have the oldest transaction end, or: KILL ${thread};`
    : 'Raise innodb_purge_threads, or write less at once.';
  const findings = [
    ...PURGE_LAG(Number(summary.history_list_length) >= LONG_HISTORY, 'InnoDB', summary, fix),
    ...rows.flatMap((row) => {
      const name = sqlNameOf(reader, String(row.db), String(row.name));
      return FREE_SPACE(row.state === 'fragmented', name, amounts(row, 'free_bytes used_bytes'), `OPTIMIZE TABLE ${name};`);
    }),
  ];
  const items = rows.map((row) => ({
    ...pick(row, 'database:db table:name state'),
    ...amounts(row, 'estimated_rows:table_rows used_bytes free_bytes'),
  }));
  return { mode: 'purge', summary, ...livePage(items, args), findings };
}
