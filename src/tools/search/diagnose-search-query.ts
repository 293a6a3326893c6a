import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { scope, sql } from '../arguments';
import { defineChild } from '../child';
import { fields } from '../evidence/records';
import { searchRequest } from './arguments';

const input = z.strictObject({
  sql: sql.optional(),
  search_request: searchRequest.optional(),
  include_profile: z.boolean().optional(),
  ...scope,
});
export type DiagnosisArguments = z.output<typeof input>;

export const diagnoseSearchQuery = defineChild({
  name: 'diagnose_search_query',
  title: 'Diagnose a search',
  description: "Whether a search's plan uses its indexes.",
  input,
  output: z.object({
    findings: z.array(z.object({ severity: z.string(), code: z.string(), message: z.string() })),
    scope: fields,
    indexes: z.array(fields),
    explain: fields,
    profile: fields.nullable(),
  }),
  variants: [
    {
      name: 'search_query_diagnosis',
      engines: SQL_ENGINES,
      run: async (args, context) => (await import('./diagnosis')).diagnose(args, context),
    },
  ],
});
