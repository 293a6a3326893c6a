import type { TableDetail } from '../../../engines/catalog';
import { inScope } from '../../../engines/mysql/tables';
import { sql } from '../../../sql/template';
import { sizeFields } from '../../catalog/table-fields';
import type { Context } from '../../child';
import { readUncached } from '../../evidence/mysql-statistics';
import { holds, PERFORMANCE_SCHEMA } from '../../evidence/probes';
import { amount, amounts, pick, type Row } from '../../evidence/records';
import { consult, optional, read, readOptional, warn } from '../../evidence/sources';
import { USER_STATISTICS } from '../access/mysql';
import type { Storage, StorageArguments } from '../analyze-table-storage';
import { indexFindings } from './indexes';

export async function mysqlStorage(context: Context, table: TableDetail, args: StorageArguments): Promise<Storage> {
  const reader = context.database.reader(args);
  const here = inScope(reader, table);
  const [facts = {}] = await readUncached(
    context,
    'information_schema.tables',
    sql`SELECT * FROM information_schema.tables WHERE ${here}`,
    {},
  );
  const parts = await readOptional(
    context,
    'information_schema.statistics',
    sql`SELECT * FROM information_schema.statistics WHERE ${here} ORDER BY seq_in_index`,
  );
  const counts = parts.length > 0 ? await optional(context, indexReads(context, table)) : undefined;
  const listing = () => consult(context, 'information_schema.partitions', () => reader.server.catalog.partitions(reader, table));
  const partitions = args.include_partitions ? await optional(context, listing()) : undefined;
  const uses = [...Map.groupBy(parts, (row) => String(row.index_name))].map(([name, rows]) => {
    const first = rows[0]!;
    const columns = rows.map((row) => String(row.column_name ?? row.expression));
    const visible = first.is_visible !== 'NO' && first.ignored !== 'YES';
    return {
      name,
      columns,
      visible,
      type: String(first.index_type),
      keys: rows.map((row, at) => `${columns[at]} ${row.sub_part} ${row.collation}`),
      traits: String(visible),
      unique: Number(first.non_unique) === 0,
      required: table.foreignKeys.some((key) => key.columns.every((column, at) => column === columns[at])),
      // Full-text and spatial reads are not counted.
      scans: counts && first.index_type === 'BTREE' ? (amount(counts.find((row) => row.index_name === name)?.scans) ?? 0) : null,
      drop: `ALTER TABLE ${table.sqlName} DROP INDEX ${reader.server.dialect.displayName(name)};`,
    };
  });
  return {
    ...amounts(facts, 'estimated_rows:table_rows average_row_length:avg_row_length data_free_bytes:data_free'),
    ...amounts(facts, 'data_length_bytes:data_length index_length_bytes:index_length'),
    ...pick(facts, 'updated_at:update_time'),
    properties: { ...table.properties, ...pick(facts, 'row_format create_options collation:table_collation auto_increment') },
    partitions: partitions?.map((partition) => ({ name: partition.name, ...sizeFields(partition) })),
    indexes: uses.map(({ name, columns, type, unique, visible, scans }) => ({
      name,
      columns,
      type,
      unique,
      visible,
      rows_read: scans,
    })),
    findings: indexFindings(uses),
  };
}

async function indexReads(context: Context, { database, name }: TableDetail): Promise<Row[] | undefined> {
  const mariadb = context.database.server.engine === 'mariadb';
  if (mariadb && (await holds(context, USER_STATISTICS[0]!))) {
    const statement = sql`SELECT index_name, rows_read AS scans FROM information_schema.index_statistics
      WHERE table_schema = ${database} AND table_name = ${name}`;
    return read(context, 'information_schema.index_statistics', statement);
  }
  if (await holds(context, PERFORMANCE_SCHEMA[0]!)) {
    const statement = sql`SELECT index_name, count_fetch AS scans FROM performance_schema.table_io_waits_summary_by_index_usage
      WHERE object_schema = ${database} AND object_name = ${name}`;
    return read(context, 'performance_schema.table_io_waits_summary_by_index_usage', statement);
  }
  warn(
    context,
    `The use of indexes is not counted. It takes ${mariadb ? 'SET GLOBAL userstat = ON;' : 'performance_schema = ON.'}`,
  );
  return undefined;
}
