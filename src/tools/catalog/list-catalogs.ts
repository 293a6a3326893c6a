import * as z from 'zod';
import { INTERNAL_CATALOG } from '../../engines/catalog';
import { SQL_ENGINES } from '../../engines/session';
import { pattern } from '../arguments';
import { defineChild } from '../child';
import { listOf, namedPage, paging } from '../lists';

export const listCatalogs = defineChild({
  name: 'list_catalogs',
  title: 'List catalogs',
  description: 'Catalogs. Only Doris has more than "internal".',
  input: z.strictObject({ include_external: z.boolean().optional().describe('Default true'), pattern, ...paging }),
  output: listOf(
    z.object({ name: z.string(), type: z.string(), scope: z.enum(['internal', 'external']), is_current: z.boolean() }),
  ),
  variants: [
    {
      name: 'catalog_metadata',
      engines: SQL_ENGINES,
      async run(args, context) {
        const { database } = context;
        const catalogs = (await database.server.catalog.catalogs(database.reader())).map(({ name, type, current }) => ({
          name,
          type,
          scope: name === INTERNAL_CATALOG ? ('internal' as const) : ('external' as const),
          is_current: current,
        }));
        const wanted = catalogs.filter(({ scope }) => scope === 'internal' || args.include_external !== false);
        return namedPage(wanted, args, context);
      },
    },
  ],
});
