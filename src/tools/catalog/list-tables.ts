import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { distinct, pattern, scope } from '../arguments';
import { defineChild } from '../child';
import { listOf, namedPage, paging } from '../lists';
import { escapeText } from '../text/escape';
import { listFooter, outline } from '../text/outline';
import { TABLES_READABLE } from './probes';
import { placeFields, placeShape, sizeFields, sizeShape, tableType } from './table-fields';

const item = z.object({
  name: z.string(),
  sql_name: z.string(),
  type: tableType,
  raw_type: z.string(),
  ...placeShape,
  comment: z.string().nullable(),
  storage_format: z.string().optional(),
  inverted_index_storage_format: z.string().optional(),
  ...z.object(sizeShape).partial().shape,
});

export type ListedTable = z.output<typeof item>;

export const listTables = defineChild({
  name: 'list_tables',
  title: 'List tables',
  description: 'Names of tables and views.',
  featured: ['pattern'],
  input: z.strictObject({
    ...scope,
    pattern,
    types: distinct(tableType).optional(),
    include_details: z.boolean().optional().describe('Add comments and estimated sizes'),
    ...paging,
  }),
  output: listOf(item),
  render(list, metadata) {
    if (list.items.some((table) => table.row_count !== undefined)) {
      const items = list.items.map(({ sql_name, type, row_count, comment }) => ({ name: sql_name, type, row_count, comment }));
      return outline({ ...list, items }, metadata);
    }
    // A name that holds a space is quoted, so spaces can separate them, at no cost in tokens.
    const lines = [...Map.groupBy(list.items, (table) => table.type)].map(
      ([type, tables]) => `${type}s: ${escapeText(tables.map((table) => table.sql_name).join(' '))}`,
    );
    return [...lines, listFooter(list, metadata, 'name')].join('\n');
  },
  variants: [
    {
      name: 'table_metadata',
      engines: SQL_ENGINES,
      probes: [TABLES_READABLE],
      async run(args, context) {
        const { database } = context;
        const tables = await database.server.catalog.tables(database.reader(args), args.include_details === true);
        const wanted = tables.filter((table) => args.types?.includes(table.type) ?? true);
        const page = namedPage(wanted, args, context);
        const items = page.items.map((table) => ({
          name: table.name,
          sql_name: table.sqlName,
          type: table.type,
          raw_type: table.rawType,
          ...placeFields(table),
          comment: table.comment,
          storage_format: table.storageFormat,
          inverted_index_storage_format: table.invertedIndexStorageFormat,
          ...(args.include_details && sizeFields(table)),
        }));
        return { ...page, items };
      },
    },
  ],
});
