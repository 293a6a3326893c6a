import * as z from 'zod';
import { defineChild } from '../child';
import { fields } from '../evidence/records';
import { model_ref } from './arguments';
import { ON_OSSIE } from './ossie/provider';

export const getSemanticModelSummary = defineChild({
  name: 'get_semantic_model_summary',
  title: 'Summarise a semantic model',
  description: "A model's datasets, metrics and joins.",
  input: z.strictObject({ model_ref, include_bindings: z.boolean().optional().describe('Name the tables too') }),
  output: fields,
  variants: [
    {
      name: 'ossie_model_summary',
      ...ON_OSSIE,
      run: async (args, context) =>
        (await import('./ossie/answers')).summarise(args.model_ref, args.include_bindings === true, context),
    },
  ],
});
