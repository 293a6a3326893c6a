import * as z from 'zod';
import { defineChild } from '../child';
import { fields } from '../evidence/records';
import { model_ref } from './arguments';
import { ON_OSSIE } from './ossie/provider';

export const getSemanticMappingStatus = defineChild({
  name: 'get_semantic_mapping_status',
  title: "Check a model's mapping",
  description: "Whether a model's fields still fit their columns.",
  input: z.strictObject({ model_ref, datasource: z.string().min(1).max(128).optional().describe("A dataset's name") }),
  output: fields,
  variants: [
    {
      name: 'ossie_doris_mapping',
      ...ON_OSSIE,
      run: async (args, context) => (await import('./ossie/answers')).mappingOf(args.model_ref, args.datasource, context),
    },
  ],
});
