import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { scope } from '../arguments';
import { defineChild } from '../child';
import { hasModels } from '../semantic/ossie/provider';
import { COLUMNS_READABLE, TABLES_READABLE } from './probes';

const DEFAULT_CHARS = 4000;

export const getSchemaContext = defineChild({
  name: 'get_schema_context',
  title: 'Find the tables for a question',
  description: 'The tables that matter for a question, with columns, keys and joins: enough to write the SQL.',
  featured: ['question'],
  input: z.strictObject({
    question: z.string().min(1).max(4096).describe('In any words; names and comments are searched'),
    max_chars: z.int().min(200).max(200_000).optional().describe(`Default ${DEFAULT_CHARS}`),
    ...scope,
  }),
  output: z.object({ context: z.string(), tables: z.array(z.string()), matched_tables: z.int(), truncated: z.boolean() }),
  render: (data) => data.context,
  variants: [
    {
      name: 'schema_index',
      engines: SQL_ENGINES,
      probes: [TABLES_READABLE, COLUMNS_READABLE],
      async run(args, { database }) {
        const [{ schemaContext }, index] = await Promise.all([import('./schema-context'), database.schemaIndex(args)]);
        const maxChars = args.max_chars ?? DEFAULT_CHARS;
        if (!hasModels(database)) return schemaContext(index, database.server, args.question, maxChars);
        const { schemaHints } = await import('../semantic/ossie/schema-hints');
        const { words, text } = await schemaHints(database, args, args.question, maxChars / 4);
        const found = schemaContext(index, database.server, [args.question, ...words].join(' '), maxChars - text.length);
        return { ...found, context: text + found.context };
      },
    },
  ],
});
