import * as z from 'zod';
import { parameters, scope, sql } from '../arguments';
import { defineChild } from '../child';
import { include_plan, showDigest, summaryOf, wholeText } from './plans/answers';
import { examine, type Examined } from './plans/examine';
import { variantsFor } from './plans/sources';
import { summarySchema } from './plans/summary';

const level = z.enum(['normal', 'verbose', 'costs']);
const input = z.strictObject({ sql, parameters, level: level.optional(), include_plan, ...scope });

export const explainQuery = defineChild({
  name: 'explain_query',
  title: 'Explain a query',
  description: "Findings with fixes, and the main operators of a query's plan. Never runs it.",
  featured: ['sql'],
  input,
  output: summarySchema.extend({
    requested_level: level,
    effective_level: level,
    facets: z.record(z.string(), z.boolean()),
    plan_text: z.string(),
  }),
  variants: variantsFor('explain', 'base_explain', async (args: z.output<typeof input>, context, source) => {
    const { level = 'normal', include_plan, ...request } = args;
    const examined = await examine(await source.explain(request, level, context), request, context.database);
    const plan_text = wholeText(examined, context);
    showDigest(examined, (include_plan ?? level === 'verbose') ? plan_text : undefined, context);
    const levels = { requested_level: level, effective_level: examined.source.level ?? level };
    return { ...summaryOf(examined), ...levels, facets: facetsOf(examined), plan_text };
  }),
});

function facetsOf({ plan: { nodes, text }, findings }: Examined): Record<string, boolean> {
  const has = (...roles: string[]) => nodes.some(({ role }) => roles.includes(role));
  return {
    has_join: has('join', 'loop'),
    has_cross_join: /CROSS.JOIN|\(no condition\)/.test(text) || findings.some(({ code }) => code === 'CROSS_JOIN_OBSERVED'),
    has_sort: has('sort'),
    has_exchange: has('exchange'),
    has_runtime_filter: /runtime ?filter(?!: false)|\bRFs:/i.test(text),
    has_partition_pruning: nodes.some(({ partitions }) => partitions && partitions.read < (partitions.total ?? 0)),
    mentions_inverted_index: /inverted|\bMATCH_[A-Z]+\b/i.test(text),
    mentions_ann_index: /ANN SORT INFO|\b(hnsw|ivfflat)/i.test(text),
  };
}
