import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { scope, table } from '../arguments';
import { defineChild } from '../child';
import { fields } from '../evidence/records';
import { listOf, paging } from '../lists';
import { outline } from '../text/outline';

const input = z.strictObject({ table: table.optional(), ...scope, include_unindexed_text: z.boolean().optional(), ...paging });
export type ColumnsArguments = z.output<typeof input>;

const item = z.object({
  table: z.string(),
  schema: z.string().optional(),
  column: z.string(),
  kind: z.string(),
  type: z.string(),
  dimension: z.int().nullable(),
  indexes: z.array(fields),
});

export const listSearchableColumns = defineChild({
  name: 'list_searchable_columns',
  title: 'List searchable columns',
  description: 'Embedding and text columns, with their indexes.',
  input,
  output: listOf(item),
  render(list, metadata) {
    const brief = (index: object) => Object.values(index).filter(Boolean).join(' ');
    const items = list.items.map(({ schema, indexes, ...rest }) => ({ ...rest, indexes: indexes.map(brief) }));
    return outline({ ...list, items }, metadata);
  },
  variants: [
    {
      name: 'search_metadata',
      engines: SQL_ENGINES,
      run: async (args, context) => (await import('./inventory')).searchableColumns(args, context),
    },
  ],
});
