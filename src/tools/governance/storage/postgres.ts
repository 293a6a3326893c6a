import type { TableDetail } from '../../../engines/catalog';
import { sql } from '../../../sql/template';
import { sizeFields } from '../../catalog/table-fields';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { onPrimary, warnOnStandby } from '../../evidence/postgres-views';
import { amount, parsed, pick, ratio, sum } from '../../evidence/records';
import { consult, optional, read, readOptional } from '../../evidence/sources';
import type { Storage, StorageArguments } from '../analyze-table-storage';
import { indexFindings } from './indexes';

const INVALID = rule('INVALID_INDEX', 'medium', 'A failed build left an index that costs writes and serves no query');
const SKEWED = rule('DISTRIBUTION_SKEWED', 'medium', 'One segment holds far more of the table than the others');

const SKEW_RATIO = 1.5;
const SKEW_BYTES = 2 ** 20;

const family = (table: TableDetail) => sql`WITH RECURSIVE family(id) AS (
  SELECT ${table.id}::oid UNION ALL SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = id)`;

const layout = (table: TableDetail) => sql`${family(table)}
  SELECT sum(pg_relation_size(c.oid))::bigint AS heap_bytes,
    coalesce(sum(pg_total_relation_size(nullif(c.reltoastrelid, 0))), 0)::bigint AS toast_bytes,
    sum(s.n_live_tup)::bigint AS row_count, sum(s.n_dead_tup)::bigint AS dead_rows,
      sum(s.n_mod_since_analyze)::bigint AS updated_rows,
    date_trunc('second', max(greatest(s.last_analyze, s.last_autoanalyze))) AS last_analyze_time,
    date_trunc('second', max(greatest(s.last_vacuum, s.last_autovacuum))) AS last_vacuum_time,
    (SELECT json_object_agg(option_name, option_value) FROM pg_class, pg_options_to_table(reloptions)
      WHERE oid = ${table.id}::oid) AS options
  FROM family JOIN pg_class c ON c.oid = id LEFT JOIN pg_stat_all_tables s ON s.relid = id AND NOT pg_is_in_recovery()`;

// An index on a partitioned table is used and stored through its partitions.
const indexUses = (table: TableDetail) => sql`
  SELECT x.relname AS name, x.oid::regclass::text AS sql_name, x.relkind = 'I' AS partitioned, m.amname AS type,
    i.indisvalid AS valid, i.indisunique OR i.indisexclusion OR x.relispartition AS unique,
    (SELECT json_agg(pg_get_indexdef(x.oid, k, true) ORDER BY k) FROM generate_series(1, i.indnkeyatts) k) AS columns,
    (SELECT json_agg(concat_ws(' ', pg_get_indexdef(x.oid, k, true), i.indclass[k - 1], i.indcollation[k - 1],
      i.indoption[k - 1]) ORDER BY k)
     FROM generate_series(1, i.indnkeyatts) k) AS keys,
    concat(pg_get_expr(i.indpred, i.indrelid), (i.indkey::int2[])[i.indnkeyatts:]) AS traits,
    CASE WHEN current_setting('track_counts')::boolean THEN ${onPrimary(sql`used.scans`)} END AS scans, used.size_bytes
  FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam,
    LATERAL (SELECT sum(pg_stat_get_numscans(id))::bigint AS scans, sum(pg_relation_size(id))::bigint AS size_bytes
      FROM (SELECT x.oid AS id UNION SELECT relid FROM pg_partition_tree(x.oid)) parts) used
  WHERE i.indrelid = ${table.id}::oid ORDER BY 1`;

export async function postgresStorage(context: Context, table: TableDetail, args: StorageArguments): Promise<Storage> {
  const [facts = {}] = await read(context, 'pg_class and pg_stat_all_tables', layout(table), args);
  const rows = await readOptional(context, 'pg_index', indexUses(table), args);
  warnOnStandby(context, 'changed rows, vacuums and most uses of an index');
  const reader = context.database.reader(args);
  const cloudberry = reader.server.engine === 'cloudberry';
  const listing = () => consult(context, 'pg_inherits', () => reader.server.catalog.partitions(reader, table));
  const partitions = args.include_partitions ? await optional(context, listing()) : undefined;
  const uses = rows.map((row) => ({
    name: String(row.name),
    type: String(row.type),
    keys: parsed(row.keys) as string[],
    traits: String(row.traits),
    unique: row.unique === true,
    // A coordinator does not count its segments' scans.
    scans: cloudberry ? null : amount(row.scans),
    size_bytes: amount(row.size_bytes),
    drop: `DROP INDEX ${row.partitioned || cloudberry ? '' : 'CONCURRENTLY '}${row.sql_name};`,
    valid: row.valid,
    rebuild: `REINDEX INDEX ${row.sql_name};`,
  }));
  const distribution = cloudberry && table.type !== 'view' ? await optional(context, distributionOf(context, table)) : undefined;
  const redistribute = `Choose a column with evenly spread values: ALTER TABLE ${table.sqlName} SET DISTRIBUTED BY (<column>);`;
  const skewed = distribution && (distribution.skew_ratio ?? 0) >= SKEW_RATIO && distribution.largest_bytes >= SKEW_BYTES;
  return {
    ...pick(facts, 'heap_bytes toast_bytes'),
    statistics: pick(facts, 'row_count dead_rows updated_rows last_analyze_time last_vacuum_time'),
    properties: { ...table.properties, ...(parsed(facts.options) as object | null) },
    distribution,
    partitions: partitions?.map((partition) => ({ name: partition.name, ...sizeFields(partition) })),
    indexes: rows.map((row, at) => ({
      name: row.name,
      columns: parsed(row.columns),
      ...pick(row, 'type valid size_bytes'),
      scans: uses[at]!.scans,
    })),
    findings: [
      ...indexFindings(uses.filter((use) => use.valid)),
      ...uses.flatMap(({ valid, name, size_bytes, rebuild }) => INVALID(!valid, name, { size_bytes }, rebuild)),
      ...SKEWED(skewed, table.sqlName, distribution ?? {}, redistribute),
    ],
  };
}

/** Each segment measures its own files, so no row is read. */
async function distributionOf(context: Context, table: TableDetail) {
  const members = await context.database.reader(table).select<{ id: string }>(sql`${family(table)} SELECT id::text FROM family`);
  const statement = sql`SELECT gp_segment_id, sum(pg_relation_size(oid))::bigint AS bytes FROM gp_dist_random('pg_class')
    WHERE oid = ANY (${`{${members.map(({ id }) => id).join()}}`}::oid[]) GROUP BY 1 ORDER BY 2 DESC`;
  const segments = await read(context, 'segment file sizes', statement, table);
  const [largest_bytes, smallest_bytes] = [amount(segments[0]?.bytes) ?? 0, amount(segments.at(-1)?.bytes) ?? 0];
  const count = Math.max(Number(table.properties.segments ?? 0), segments.length);
  const skew_ratio = ratio(largest_bytes * count, sum(segments.map((segment) => segment.bytes)));
  return { segments: count, largest_segment: segments[0]?.gp_segment_id, largest_bytes, smallest_bytes, skew_ratio };
}
