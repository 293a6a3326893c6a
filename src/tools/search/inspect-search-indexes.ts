import * as z from 'zod';
import { MYSQL_FAMILY, POSTGRES_FAMILY } from '../../engines/session';
import { name } from '../arguments';
import { defineChild, type Context } from '../child';
import { fields } from '../evidence/records';
import { subject } from './arguments';
import { DORIS_4 } from './probes';

const input = z.strictObject({ ...subject, index: name.optional() });
const run = async (args: z.output<typeof input>, context: Context) => (await import('./inventory')).inspect(args, context);

export const inspectSearchIndexes = defineChild({
  name: 'inspect_search_indexes',
  title: 'Inspect search indexes',
  description: "A table's text and vector indexes, and their builds.",
  input,
  output: z.object({ items: z.array(fields), build_tasks: z.array(fields), capabilities: fields, truncated: z.boolean() }),
  variants: [
    { name: 'ann_index_metadata', ...DORIS_4, run },
    { name: 'inverted_index_metadata', engines: ['doris'], run },
    { name: 'search_metadata', engines: [...POSTGRES_FAMILY, ...MYSQL_FAMILY], run },
  ],
});
