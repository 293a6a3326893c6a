import * as z from 'zod';
import { defineChild } from '../child';
import { foundSchema, renderFound } from './answers';
import { count, rowArguments, subject, textArguments, vectorArguments } from './arguments';
import { vectorVariants } from './probes';

const input = z.strictObject({
  ...subject,
  ...vectorArguments,
  ...textArguments,
  ...rowArguments,
  rrf_k: count(10_000).describe('Default 60'),
  candidates: count(10_000).describe('From each search. Default 5 × limit, at least 50'),
});
export type HybridArguments = z.output<typeof input>;

export const hybridSearch = defineChild({
  name: 'hybrid_search',
  title: 'Search by meaning and keyword',
  description: 'Both searches, fused by reciprocal rank.',
  input,
  output: foundSchema,
  render: renderFound,
  variants: vectorVariants(async (args: HybridArguments, context) => (await import('./fusion')).searchBoth(args, context)),
});
