import * as z from 'zod';
import { EXECUTION_FAILED, OBJECT_NOT_FOUND, PERMISSION_DENIED, SYNTAX_ERROR } from '../../../errors/reasons/calls';
import { hasReason } from '../../../errors/sluice-error';
import { readPlan } from '../../../plan/read';
import type { QueryRequest } from '../../../runtime/database';
import { explained } from '../../../sql/explain';
import { identifier, sql } from '../../../sql/template';
import type { Context } from '../../child';
import type { Examined } from './examine';
import { textOfRows } from './plan-text';

export const trialSchema = z.object({ index: z.string(), cost_before: z.number(), cost_after: z.number(), used: z.boolean() });
type Trial = z.output<typeof trialSchema>;

/** HypoPG cannot imagine a GIN index. */
const SUGGESTION = /CREATE INDEX ON (?!.* USING gin ).*\);(?= --|$)/;

/** Plans the query again with each suggested index imagined. Gives nothing where there are indexes to try, but no HypoPG. */
export async function tryIndexes(
  { plan, findings }: Examined,
  request: QueryRequest,
  { database, warnings }: Context,
): Promise<Trial[] | undefined> {
  const indexes = new Set(findings.flatMap(({ fix }) => SUGGESTION.exec(fix)?.[0] ?? []));
  const cost_before = plan.roots[0]?.cost;
  if (indexes.size === 0 || cost_before === undefined) return [];
  const [hypopg] = await database.reader(request).select<{ schema: string }>(sql`
    SELECT n.nspname AS schema FROM pg_catalog.pg_extension e JOIN pg_catalog.pg_namespace n ON n.oid = e.extnamespace
    WHERE e.extname = 'hypopg'`);
  if (!hypopg) return undefined;
  const trials: Trial[] = [];
  for (const index of indexes) {
    const imagine = sql`SELECT indexrelid FROM ${identifier(hypopg.schema, 'hypopg_create_index')}(${index})`;
    const forget = sql`SELECT ${identifier(hypopg.schema, 'hypopg_reset')}()`;
    try {
      const [imagined, result] = await database.between(imagine, request, (query) => explained(query, 'EXPLAIN'), forget);
      const { roots, text } = await readPlan(textOfRows(result));
      trials.push({ index, cost_before, cost_after: roots[0]!.cost!, used: text.includes(`<${imagined.rows[0]?.[0]}>`) });
    } catch (error) {
      if (!hasReason(error, EXECUTION_FAILED, OBJECT_NOT_FOUND, PERMISSION_DENIED, SYNTAX_ERROR)) throw error;
      warnings.push(`HypoPG could not try ${index} ${error.message}`);
    }
  }
  return trials;
}
