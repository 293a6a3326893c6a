import * as z from 'zod';
import { distinct, timeout_ms } from '../arguments';
import { defineChild } from '../child';
import { fields } from '../evidence/records';
import { count, metric, subject, vectorColumn } from './arguments';
import { vectorVariants } from './probes';

const values = distinct(z.int().min(1).max(1e6)).max(10).optional();

const input = z.strictObject({
  ...subject,
  vector_column: vectorColumn,
  metric,
  k: count(100),
  samples: count(200),
  ef_search: values,
  probes: values,
  target_recall: z.number().min(0).max(1).optional(),
  timeout_ms,
});
export type RecallArguments = z.output<typeof input>;

export const measureRecall = defineChild({
  name: 'measure_recall',
  title: 'Measure recall',
  description: 'Recall and time of an index against exact search, by setting.',
  input,
  output: z.object({
    recommendation: z.string(),
    recommended: fields,
    index: z.string().optional(),
    metric: z.string(),
    k: z.int(),
    samples: z.int(),
    exact_ms: z.number(),
    settings: z.array(fields),
  }),
  variants: vectorVariants(async (args: RecallArguments, context) => (await import('./recall')).measure(args, context)),
});
