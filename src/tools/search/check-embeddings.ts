import * as z from 'zod';
import { name } from '../arguments';
import { findings } from '../evidence/findings';
import { defineOperation } from '../evidence/operation';
import { fields } from '../evidence/records';
import { subject, vectorColumn } from './arguments';
import { vectorVariants } from './probes';

const column = name.optional();
const input = z.strictObject({
  ...subject,
  vector_column: vectorColumn,
  text_column: column,
  hash_column: column,
  model_column: column,
});
export type HealthArguments = z.output<typeof input>;

export const checkEmbeddings = defineOperation({
  name: 'check_embeddings',
  title: 'Check embeddings',
  description: 'Finds missing, mixed and stale vectors.',
  input,
  output: z.object({
    findings,
    columns: fields,
    rows: z.number(),
    missing: z.number(),
    stale: z.number().nullable(),
    dimensions: z.array(fields),
    models: z.array(fields).optional(),
    missing_keys: z.array(z.string()).optional(),
    stale_keys: z.array(z.string()).optional(),
    not_checked: z.array(z.string()),
  }),
  variants: vectorVariants(async (args: HealthArguments, context) => (await import('./embedding-health')).check(args, context)),
});
