import type { TableDetail } from '../../../engines/catalog';
import { propertiesIn } from '../../../engines/doris/properties';
import { bytesOf } from '../../../engines/doris/records';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { definitionOf } from '../../evidence/doris-definition';
import { rule } from '../../evidence/findings';
import { amount, amounts, isTrue, keysWhere, pick } from '../../evidence/records';
import { optional, read, readOptional } from '../../evidence/sources';
import { fullName } from '../../evidence/subjects';
import type { Storage, StorageArguments } from '../analyze-table-storage';

const SHOWN = /^(compression|storage_format|replication_(num|allocation)|\w*light_schema_change|\w+_merge_on_write|variant_\w+)$/;
const LARGE_TABLET_BYTES = 10 * 2 ** 30;
const LARGE_TABLETS = rule('TABLETS_TOO_LARGE', 'medium', 'Tablets this large compact and rebalance slowly');

export async function dorisStorage(context: Context, table: TableDetail, args: StorageArguments): Promise<Storage> {
  const name = fullName(context, table);
  const stored = table.type !== 'view';
  const [counts] = stored ? await readOptional(context, 'SHOW TABLE STATS', sql`SHOW TABLE STATS ${name}`) : [];
  const properties = stored ? keysWhere(propertiesIn(await definitionOf(context, table)), (key) => SHOWN.test(key)) : {};
  const partitions =
    stored && args.include_partitions
      ? await optional(context, read(context, 'SHOW PARTITIONS', sql`SHOW PARTITIONS FROM ${name}`))
      : undefined;
  const indexes =
    stored && args.include_indexes
      ? await optional(context, read(context, 'SHOW INDEX', sql`SHOW INDEX FROM ${name}`))
      : undefined;
  const rebucket = `ALTER TABLE ${table.sqlName} MODIFY DISTRIBUTION with more buckets, which holds for new partitions.`;
  return {
    statistics: counts && {
      ...amounts(counts, 'row_count updated_rows query_times'),
      ...pick(counts, 'last_analyze_time'),
      auto_analyze_enabled: counts.enable_auto_analyze === undefined ? null : isTrue(counts.enable_auto_analyze),
    },
    properties,
    features: {
      ...pick(properties, 'storage_format compression'),
      merge_on_write: isTrue(properties.enable_unique_key_merge_on_write),
      variant: table.columns.some((column) => /^variant/i.test(column.type)),
      ...pick(table.properties, 'table_model partition_by:partition_key distributed_by buckets'),
    },
    partitions: partitions?.map((row) => ({
      name: row.partition_name ?? row.partition,
      ...pick(
        row,
        'id:partition_id state visible_version_time distribution_key replication_allocation:replica_allocation data_size',
      ),
      ...amounts(row, 'visible_version buckets row_count'),
    })),
    indexes: indexes?.map((row) => ({
      ...pick(row, 'name:key_name column:column_name type:index_type'),
      visible: isTrue(row.visible ?? true),
    })),
    findings: (partitions ?? []).flatMap((row) => {
      const tablet_bytes = Math.round((bytesOf(String(row.data_size)) ?? 0) / (amount(row.buckets) || 1));
      return LARGE_TABLETS(
        tablet_bytes > LARGE_TABLET_BYTES,
        row.partition_name,
        { tablet_bytes, buckets: row.buckets },
        rebucket,
      );
    }),
  };
}
