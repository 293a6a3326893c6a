import * as z from 'zod';
import { pattern } from '../arguments';
import { defineChild } from '../child';
import { fields } from '../evidence/records';
import { listOf, paging } from '../lists';
import { word } from './arguments';
import { ON_OSSIE } from './ossie/provider';

const input = z.strictObject({ namespace: word, tag: word, pattern, ...paging });
export type ListArguments = z.output<typeof input>;

export const listSemanticModels = defineChild({
  name: 'list_semantic_models',
  title: 'List semantic models',
  description: 'The Ossie models that this account can see.',
  input,
  output: listOf(fields),
  variants: [
    {
      name: 'ossie_model_registry',
      ...ON_OSSIE,
      run: async (args, context) => (await import('./ossie/answers')).listModels(args, context),
    },
  ],
});
