import * as z from 'zod';
import { INTERNAL_CATALOG } from '../../engines/catalog';
import { SQL_ENGINES } from '../../engines/session';
import { catalog, pattern } from '../arguments';
import { defineChild } from '../child';
import { listOf, namedPage, paging } from '../lists';
import { row } from '../text/escape';
import { listFooter } from '../text/outline';
import { DATABASES_READABLE } from './probes';

export const listDatabases = defineChild({
  name: 'list_databases',
  title: 'List databases',
  description: 'Databases that the account may use.',
  input: z.strictObject({ catalog, pattern, ...paging }),
  output: listOf(z.object({ name: z.string(), catalog: z.string() })),
  render: (list, metadata) => [...list.items.map(({ name }) => row([name])), listFooter(list, metadata, 'database')].join('\n'),
  variants: [
    {
      name: 'database_metadata',
      engines: [...SQL_ENGINES, 'redis'],
      probes: [DATABASES_READABLE],
      async run(args, context) {
        const { database } = context;
        const names = await database.server.catalog.databases(database.reader(args));
        const items = names.map((name) => ({ name, catalog: args.catalog ?? INTERNAL_CATALOG }));
        return namedPage(items, args, context);
      },
    },
  ],
});
