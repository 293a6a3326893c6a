import * as z from 'zod';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { comparePlans } from '../../plan/compare';
import { clip, duration, titleOf } from '../../plan/wording';
import { Database, type QueryRequest } from '../../runtime/database';
import { name, parameters, scope, sql, timeout_ms } from '../arguments';
import { defineChild, type Context } from '../child';
import { escapeText } from '../text/escape';
import { profileOrPlan, summaryOf } from './plans/answers';
import { digest, DIGEST_BUDGET } from './plans/digest';
import { examine, type Examined } from './plans/examine';
import { sameResult } from './plans/same-result';
import { sourceFor, variantsFor } from './plans/sources';
import { summarySchema } from './plans/summary';

const MOST_CHANGES = 6;

const input = z.strictObject({
  sql,
  other_sql: sql,
  other_connection: name.optional().describe('Where other_sql runs'),
  parameters,
  other_parameters: parameters.describe('Default: parameters'),
  timeout_ms,
  ...scope,
});

const output = z.object({
  same_result: z.boolean().nullable(),
  reason: z.string(),
  row_counts: z.array(z.int().nullable()),
  query: summarySchema,
  other_query: summarySchema,
  changes: z.array(z.object({ change: z.string(), before: z.string().optional(), after: z.string().optional() })),
});

export const compareQueries = defineChild({
  name: 'compare_queries',
  title: 'Compare two queries',
  description: 'Runs two queries: their profiles side by side, and whether they give the same rows in any order. Shows no rows.',
  featured: ['sql', 'other_sql'],
  input,
  output,
  variants: variantsFor('profile', 'query_comparison', async (args: z.output<typeof input>, context) => {
    const { other_sql, other_connection, other_parameters = args.parameters, ...request } = args;
    const other = other_connection === undefined ? context.database : await databaseNamed(other_connection, context);
    // A database or schema of this connection need not exist on the other.
    const shared = other.connection === context.database.connection ? request : { timeout_ms: args.timeout_ms };
    const otherRequest = { ...shared, sql: other_sql, parameters: other_parameters };
    // Neither runs unless both may.
    context.database.check(request);
    other.check(otherRequest);
    // The rows come first, so that each profile finds the caches as warm as the other does.
    const verdict = await sameResult([context.database, request], [other, otherRequest]);
    const [before, after] = [await measure(context.database, request, context), await measure(other, otherRequest, context)];
    const changes = comparePlans(before.plan, after.plan).flatMap(({ change, before, after }) =>
      change === 'same' ? [] : { change, before: before && titleOf(before), after: after && titleOf(after) },
    );
    const comparison = { ...verdict, query: summaryOf(before), other_query: summaryOf(after), changes: changes.slice(0, 200) };
    context.showAs(() => render(comparison, before, after));
    return comparison;
  }),
});

async function databaseNamed(name: string, { runtime, caller }: Context): Promise<Database> {
  const connection = runtime.connection(name, caller);
  const server = await connection.server(caller.signal);
  if (!sourceFor(server.engine))
    throw new SluiceError(ARGUMENT_INVALID, `${name} is ${server.product}, which has no query plans.`);
  return new Database(connection, server, caller);
}

async function measure(database: Database, request: QueryRequest, context: Context): Promise<Examined> {
  return examine(await profileOrPlan(request, { ...context, database }, sourceFor(database.server.engine)!), request, database);
}

function render({ same_result, reason, changes }: z.output<typeof output>, before: Examined, after: Examined): string {
  const time = ({ plan }: Examined) => (plan.executionMs === undefined ? 'not measured' : duration(plan.executionMs));
  const side = (label: string, { plan, findings }: Examined) =>
    digest(plan, findings, DIGEST_BUDGET / 2).replace('# ', `# ${label}: `);
  return [
    `# same_result: ${same_result ?? 'undecided'}. ${reason}`,
    `# Time of one run: sql ${time(before)}, other_sql ${time(after)}`,
    ...changes.slice(0, MOST_CHANGES).map(({ change, before, after }) => {
      return escapeText(`${change} ${clip([...new Set([before, after])].filter(Boolean).join(' -> '), 100)}`);
    }),
    ...(changes.length > MOST_CHANGES ? [`# ${changes.length - MOST_CHANGES} more changes`] : []),
    side('sql', before),
    side('other_sql', after),
  ].join('\n');
}
