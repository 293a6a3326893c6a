import * as z from 'zod';
import { parameters, scope, sql, timeout_ms } from '../arguments';
import { defineChild } from '../child';
import { include_plan, query_id, showDigest, summaryOf, wholeText } from './plans/answers';
import { examine, profileOf, type Examined } from './plans/examine';
import { variantsFor } from './plans/sources';
import { summarySchema } from './plans/summary';

const input = z.strictObject({
  sql: sql.optional(),
  query_id,
  parameters,
  timeout_ms,
  include_plan,
  include_operator_tree: z.boolean().optional().describe('The same as include_plan'),
  recent_window_minutes: z.int().min(1).max(129_600).optional().describe('No effect'),
  ...scope,
});

export const getQueryProfile = defineChild({
  name: 'get_query_profile',
  title: 'Profile a query',
  description: 'Runs a query, and gives findings and measured operators in place of its rows.',
  featured: ['sql'],
  input,
  output: summarySchema.extend({
    query_id: z.string().nullable(),
    profile_facets: z.record(z.string(), z.boolean()),
    profile: z.string(),
  }),
  variants: variantsFor('profile', 'query_profile', async (args: z.output<typeof input>, context, source) => {
    const examined = await examine(await profileOf(args, context, source), args, context.database);
    const profile = wholeText(examined, context);
    showDigest(examined, args.include_plan || args.include_operator_tree ? profile : undefined, context);
    const id = examined.source.queryId ?? args.query_id ?? null;
    return { ...summaryOf(examined), query_id: id, profile_facets: facetsOf(examined), profile };
  }),
});

function facetsOf({ plan: { nodes, details } }: Examined): Record<string, boolean> {
  return {
    mentions_spill: nodes.some((node) => node.spill),
    mentions_shuffle: nodes.some((node) => node.role === 'exchange'),
    mentions_runtime_filter: nodes.some((node) => node.runtimeFilters ?? node.operator === 'RuntimeFilter'),
    mentions_cache: details.get('Is Cached') === 'Yes' || nodes.some((node) => node.operator === 'Memoize'),
    mentions_peak_memory: nodes.some((node) => node.peakMemoryBytes !== undefined),
  };
}
