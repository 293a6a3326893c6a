import * as z from 'zod';
import { POSTGRES_FAMILY } from '../../engines/session';
import { statementProbe } from '../../runtime/capabilities/probe';
import { sql } from '../../sql/template';
import { distinct, name } from '../arguments';
import { defineChild } from '../child';
import { fields } from '../evidence/records';

const TOKENIZE_READY = statementProbe(
  'tokenize_function_or_analyzer_ready',
  () => sql`SELECT TOKENIZE('a test', '"parser"="english"')`,
);

const input = z.strictObject({
  text: z.string().min(1).max(65_536),
  analyzer: name.optional(),
  tokenizer: name.optional(),
  token_filters: distinct(name).max(16).optional(),
});
export type AnalysisArguments = z.output<typeof input>;

export const previewTextAnalysis = defineChild({
  name: 'preview_text_analysis',
  title: 'Preview text analysis',
  description: 'The terms that an analyzer or language makes of a text.',
  input,
  output: z.object({
    tokens: z.array(z.object({ term: z.string(), position: z.number().optional(), type: z.string().optional() })),
    token_count: z.int(),
    analysis: fields,
  }),
  variants: [
    {
      name: 'tokenizer_preview',
      engines: ['doris'],
      probes: [TOKENIZE_READY],
      run: async (args, context) => (await import('./tokens')).dorisTokens(args, context),
    },
    {
      name: 'tokenizer_preview',
      engines: POSTGRES_FAMILY,
      run: async (args, context) => (await import('./tokens')).postgresTokens(args, context),
    },
  ],
});
