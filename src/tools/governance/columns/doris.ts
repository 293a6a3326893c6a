import { sql } from '../../../sql/template';
import { amounts, pick, ratio, textOf } from '../../evidence/records';
import { read } from '../../evidence/sources';
import { fullName } from '../../evidence/subjects';
import { MOST_SAMPLED_ROWS, type ColumnEvidence } from './evidence';

const MOST_ROWS = MOST_SAMPLED_ROWS * 100;

export const DORIS_COLUMNS: ColumnEvidence = {
  async statistics(context, table) {
    const rows = await read(context, 'SHOW COLUMN STATS', sql`SHOW COLUMN STATS ${fullName(context, table)}`);
    // A rollup has statistics of its own on the same columns. The table's come last, and so win.
    rows.sort((a, b) => Number(a.index_name === table.name) - Number(b.index_name === table.name));
    const entries = rows.map((row) => {
      const statistics = {
        ...amounts(row, 'row_count:count distinct_count:ndv null_count:num_null data_size_bytes:data_size'),
        null_ratio: ratio(row.num_null, row.count),
        ...pick(row, 'collection_method:method updated_at:updated_time'),
        min_observed: textOf(row.min) !== null,
        max_observed: textOf(row.max) !== null,
      };
      return [String(row.column_name), statistics] as const;
    });
    return new Map(entries);
  },

  sample(context, table, columns, wanted) {
    const name = fullName(context, table);
    if (table.type === 'view')
      return { rows: sql`(SELECT ${columns} FROM ${name} LIMIT ${MOST_SAMPLED_ROWS}) s`, ratio: wanted, method: 'first_rows' };
    // Doris takes whole percents only.
    const percent = Math.max(Math.round(wanted * 100), 1);
    const huge = ((table.rowCount ?? 0) * percent) / 100 > MOST_ROWS;
    const rows = sql`${name} TABLESAMPLE(${huge ? sql`${MOST_ROWS} ROWS` : sql`${percent} PERCENT`}) REPEATABLE 1`;
    return { rows, ratio: huge ? MOST_ROWS / table.rowCount! : percent / 100, method: 'random_tablets' };
  },

  distinct: (column) => sql`NDV(${column})`,
  analyze: (_, table) => `ANALYZE TABLE ${table.sqlName};`,
};
