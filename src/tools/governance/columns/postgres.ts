import { clip } from '../../../plan/wording';
import { sql } from '../../../sql/template';
import { amount, parsed, pick } from '../../evidence/records';
import { read } from '../../evidence/sources';
import { fullName } from '../../evidence/subjects';
import { bounded, MOST_SAMPLED_ROWS, type ColumnEvidence } from './evidence';

/** Below this, reading every page to choose single rows is cheap, and whole pages would be too coarse a sample. */
const SMALL_BYTES = 64 * 2 ** 20;
const LONGEST_VALUE = 80;

export const POSTGRES_COLUMNS: ColumnEvidence = {
  async statistics(context, table, columns) {
    const statement = sql`
      SELECT attname, null_frac, n_distinct, avg_width AS average_bytes, round(correlation::numeric, 2)::float8 AS correlation,
        to_json((most_common_vals::text::text[])[1:5]) AS common, to_json(most_common_freqs[1:5]) AS shares,
        bounds[1] AS low, bounds[cardinality(bounds)] AS high, cardinality(bounds) - 1 AS histogram_buckets,
        date_trunc('second', greatest(pg_stat_get_last_analyze_time(${table.id}::oid),
          pg_stat_get_last_autoanalyze_time(${table.id}::oid))) AS updated_at
      FROM pg_stats, LATERAL (SELECT histogram_bounds::text::text[] AS bounds) b
      WHERE schemaname = ${table.schema!} AND tablename = ${table.name} ORDER BY inherited`;
    const rows = await read(context, 'pg_stats', statement, table);
    const mask = await context.database.masking.table(table);
    const count = (share: number) => (table.rowCount === null ? null : Math.round(share * table.rowCount));
    const entries = rows
      .filter((row) => columns.some(({ name }) => name === row.attname))
      .map((row) => {
        const name = String(row.attname);
        const shown = (value: unknown) => (value === null ? null : clip(String(mask.value(name, value)), LONGEST_VALUE));
        const [common, shares] = [row.common, row.shares].map((list) => (parsed(list) ?? []) as unknown[]);
        const distinct = Number(row.n_distinct);
        const statistics = {
          row_count: table.rowCount,
          // A negative figure is a share of the rows.
          distinct_count: distinct < 0 ? count(-distinct) : distinct || null,
          null_count: count(Number(row.null_frac)),
          null_ratio: Number(Number(row.null_frac).toFixed(4)),
          ...pick(row, 'average_bytes correlation updated_at histogram_buckets'),
          histogram_low: shown(row.low),
          histogram_high: shown(row.high),
          most_common: common!.map((value, at) => `${shown(value)} (${Number(((amount(shares![at]) ?? 0) * 100).toFixed(1))}%)`),
          collection_method: 'analyze',
        };
        return [name, statistics] as const;
      });
    return new Map(entries);
  },

  sample(context, table, columns, wanted) {
    const from = (clause: ReturnType<typeof sql>) =>
      sql`(SELECT ${columns} FROM ${fullName(context, table)} ${clause} LIMIT ${MOST_SAMPLED_ROWS}) s`;
    if (table.type === 'view' || table.rawType === 'FOREIGN TABLE')
      return { rows: from(sql``), ratio: wanted, method: 'first_rows' };
    const ratio = bounded(wanted, table);
    const small = (table.dataBytes ?? 0) < SMALL_BYTES;
    const rows = from(sql`TABLESAMPLE ${small ? sql`BERNOULLI` : sql`SYSTEM`} (${ratio * 100}) REPEATABLE (1)`);
    return { rows, ratio, method: small ? 'random_rows' : 'random_pages' };
  },

  // Some types, such as point and xml, cannot be compared.
  distinct: (column) => sql`COUNT(DISTINCT ${column}::text)`,
  analyze: (_, table) => `ANALYZE ${table.sqlName};`,
};
