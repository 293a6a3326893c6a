import * as z from 'zod';
import { defineChild } from '../child';
import { foundSchema, renderFound } from './answers';
import { rowArguments, subject, vectorArguments } from './arguments';
import { vectorVariants } from './probes';

const input = z.strictObject({ ...subject, ...vectorArguments, ...rowArguments });

export const vectorSearch = defineChild({
  name: 'vector_search',
  title: 'Search by meaning',
  description: 'The rows nearest to a vector, a text or a row.',
  input,
  output: foundSchema,
  render: renderFound,
  variants: vectorVariants(async (args: z.output<typeof input>, context) =>
    (await import('./searches')).searchVectors(args, context),
  ),
});
