import * as z from 'zod';
import { MYSQL_FAMILY, POSTGRES_FAMILY, type Server } from '../../engines/session';
import { explained } from '../../sql/explain';
import { parameters, scope, sql } from '../arguments';
import { defineChild } from '../child';
import { block } from '../text/escape';

const level = z.enum(['normal', 'verbose', 'costs']);

function prefixFor({ engine, version = '' }: Server, verbose: boolean) {
  if (POSTGRES_FAMILY.includes(engine)) return verbose ? 'EXPLAIN (VERBOSE)' : 'EXPLAIN';
  return engine === 'mysql' && !verbose && parseInt(version) >= 8 ? 'EXPLAIN FORMAT=TREE' : 'EXPLAIN FORMAT=JSON';
}

export const explainQuery = defineChild({
  name: 'explain_query',
  title: 'Explain a query',
  description: 'The plan of a query, without running it.',
  featured: ['sql'],
  input: z.strictObject({ sql, parameters, level: level.optional(), ...scope }),
  output: z.object({ requested_level: level, effective_level: level, plan_text: z.string() }),
  render: (data) => block(data.plan_text),
  variants: [
    {
      name: 'base_explain',
      engines: [...POSTGRES_FAMILY, ...MYSQL_FAMILY],
      async run({ level = 'normal', ...request }, { database }) {
        const { rows } = await database.derived(request, (query) =>
          explained(query, prefixFor(database.server, level === 'verbose')),
        );
        return {
          requested_level: level,
          effective_level: level,
          plan_text: rows
            .map(([text]) => text)
            .join('\n')
            .trimEnd(),
        };
      },
    },
  ],
});
