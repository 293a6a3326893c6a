import type { TableDetail } from '../../../engines/catalog';
import { isMysqlBefore } from '../../../engines/mysql/versions';
import { clip } from '../../../plan/wording';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { readUncached } from '../../evidence/mysql-statistics';
import { amount, parsed, sum, textOf, type Fields, type Row } from '../../evidence/records';
import { readOptional } from '../../evidence/sources';
import { fullName } from '../../evidence/subjects';
import { MOST_SAMPLED_ROWS, type ColumnEvidence } from './evidence';

const LONGEST_VALUE = 80;

export const MYSQL_COLUMNS: ColumnEvidence = {
  async statistics(context, table, columns) {
    const leading = sql`SELECT column_name, MAX(cardinality) AS distinct_count FROM information_schema.statistics
      WHERE table_schema = ${table.database} AND table_name = ${table.name} AND seq_in_index = 1 AND sub_part IS NULL
        AND index_type = 'BTREE' GROUP BY column_name`;
    const found = new Map<string, Fields>();
    for (const row of await readUncached(context, 'information_schema.statistics', leading, {})) {
      found.set(String(row.column_name), {
        row_count: table.rowCount,
        distinct_count: amount(row.distinct_count),
        collection_method: 'index',
      });
    }
    const mask = await context.database.masking.table(table);
    for (const row of await histograms(context, table)) {
      const column = columns.find(({ name }) => name === row.column_name);
      if (!column) continue;
      // A histogram holds the positions of an enum's labels, and the bytes of a blob.
      const shown = (value: unknown) =>
        textOf(value) === null || /^(enum|set|bit)|blob|binary/i.test(column.type)
          ? null
          : clip(mask.value(column.name, decoded(value)), LONGEST_VALUE);
      const nulls = amount(row.null_ratio);
      found.set(column.name, {
        row_count: table.rowCount,
        distinct_count: amount(row.distinct_count),
        null_count: nulls === null || table.rowCount === null ? null : Math.round(nulls * table.rowCount),
        null_ratio: nulls === null ? null : Number(nulls.toFixed(4)),
        updated_at: textOf(row.updated_at),
        histogram_buckets: amount(row.buckets),
        histogram_low: shown(row.low),
        histogram_high: shown(row.high),
        collection_method: 'histogram',
      });
    }
    return found;
  },

  // Without TABLESAMPLE, choosing rows means reading them, so the choice is made among the first ones.
  sample: (context, table, columns, ratio) => ({
    rows: sql`(SELECT * FROM (SELECT ${columns} FROM ${fullName(context, table)} LIMIT ${MOST_SAMPLED_ROWS * 4}) head
      WHERE RAND(1) < ${ratio}) s`,
    ratio,
    method: (table.rowCount ?? Infinity) > MOST_SAMPLED_ROWS * 4 ? 'random_among_first_rows' : 'random_rows',
  }),

  distinct: (column) => sql`COUNT(DISTINCT ${column})`,

  analyze({ database: { server } }, table, columns) {
    if (isMysqlBefore(server, '8.0.0'))
      return 'MySQL 5.7 keeps statistics only for indexes. Pass sample_ratio to measure the rest.';
    return server.engine === 'mariadb'
      ? `ANALYZE TABLE ${table.sqlName} PERSISTENT FOR ALL;`
      : `ANALYZE TABLE ${table.sqlName} UPDATE HISTOGRAM ON ${columns.join(', ')};`;
  },
};

/** Values are taken out on the server, as text, so that no digit is lost. */
async function histograms(context: Context, table: TableDetail): Promise<Row[]> {
  const { server } = context.database;
  if (server.engine === 'mariadb') {
    const statement = sql`
      SELECT column_name, CONVERT(min_value USING utf8mb4) AS low, CONVERT(max_value USING utf8mb4) AS high,
        nulls_ratio AS null_ratio,
        NULLIF(hist_size, 0) AS buckets, ROUND(t.cardinality * (1 - nulls_ratio) / avg_frequency) AS distinct_count
      FROM mysql.column_stats c JOIN mysql.table_stats t USING (db_name, table_name)
      WHERE db_name = ${table.database} AND table_name = ${table.name}`;
    return readOptional(context, 'mysql.column_stats', statement);
  }
  if (isMysqlBefore(server, '8.0.0')) return [];
  const statement = sql`
    SELECT column_name, histogram ->> '$."null-values"' AS null_ratio, LEFT(histogram ->> '$."last-updated"', 19) AS updated_at,
      JSON_LENGTH(histogram, '$.buckets') AS buckets, histogram ->> '$.buckets[0][0]' AS low,
      IF(histogram ->> '$."histogram-type"' = 'singleton', histogram ->> '$.buckets[last][0]',
        histogram ->> '$.buckets[last][1]') AS high,
      histogram -> '$.buckets[*][3]' AS distinct_by_bucket
    FROM information_schema.column_statistics WHERE schema_name = ${table.database} AND table_name = ${table.name}`;
  // A bucket that does not count its values holds one.
  return (await readOptional(context, 'information_schema.column_statistics', statement)).map((row) => ({
    ...row,
    distinct_count: row.distinct_by_bucket ? sum(parsed(row.distinct_by_bucket) as number[]) : row.buckets,
  }));
}

function decoded(value: unknown): string {
  const encoded = /^base64:type\d+:(.*)$/s.exec(String(value))?.[1];
  return encoded === undefined ? String(value) : Buffer.from(encoded, 'base64').toString();
}
