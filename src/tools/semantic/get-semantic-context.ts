import * as z from 'zod';
import { distinct, name } from '../arguments';
import { defineChild } from '../child';
import { fields } from '../evidence/records';
import { model_ref } from './arguments';
import { ON_OSSIE } from './ossie/provider';

const names = distinct(name).max(64).optional();

const request = z
  .strictObject({
    question: z.string().min(1).max(4096).optional(),
    metrics: names,
    dimensions: names,
    datasets: names,
    max_bytes: z.int().min(1024).max(65_536).optional(),
  })
  .refine(
    (asked) => asked.question ?? asked.metrics ?? asked.dimensions ?? asked.datasets,
    'needs question, metrics, dimensions or datasets',
  );
export type ContextRequest = z.output<typeof request>;

export const getSemanticContext = defineChild({
  name: 'get_semantic_context',
  title: 'Get semantic context',
  description: 'The metrics, fields and joins for a question, to write SQL from. A dimension is dataset.field.',
  input: z.strictObject({ model_ref, request }),
  output: fields,
  variants: [
    {
      name: 'ossie_semantic_context',
      ...ON_OSSIE,
      run: async (args, context) => (await import('./ossie/answers')).contextFor(args.model_ref, args.request, context),
    },
  ],
});
