import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { describeTable } from '../../runtime/schema/find-table';
import { scope, table } from '../arguments';
import { defineChild } from '../child';
import { pageOf, paging } from '../lists';
import { PARTITIONS_READABLE, TABLES_READABLE } from './probes';
import { placeFields, placeShape, sizeFields, sizeShape } from './table-fields';

export const getTableSize = defineChild({
  name: 'get_table_size',
  title: 'Table size',
  description: "A table's estimated rows and its bytes on disk.",
  input: z.strictObject({ table, ...scope, include_partitions: z.boolean().optional(), ...paging }),
  output: z.object({
    ...placeShape,
    table: z.string(),
    ...sizeShape,
    total_size_bytes: z.number().nullable(),
    row_count_is_estimate: z.literal(true),
    partitions: z.array(z.object({ name: z.string(), ordinal_position: z.int(), ...sizeShape })),
    next_cursor: z.string().nullable(),
    truncated: z.boolean(),
  }),
  variants: [
    {
      name: 'partition_statistics',
      engines: SQL_ENGINES,
      probes: [TABLES_READABLE, PARTITIONS_READABLE],
      async run(args, context) {
        const reader = context.database.reader(args);
        const detail = await describeTable(reader, args.table);
        const found = args.include_partitions ? await reader.server.catalog.partitions(reader, detail) : [];
        const all = found.map((partition, index) => ({
          name: partition.name,
          ordinal_position: index + 1,
          ...sizeFields(partition),
        }));
        const { items, ...more } = pageOf(all, args, context, (partition) => partition.name);
        context.metadata.partition_status = args.include_partitions ? 'available' : 'not_requested';
        return {
          ...placeFields(detail),
          table: detail.name,
          ...sizeFields(detail),
          total_size_bytes: detail.dataBytes === null ? null : detail.dataBytes + (detail.indexBytes ?? 0),
          row_count_is_estimate: true as const,
          partitions: items,
          ...more,
        };
      },
    },
  ],
});
