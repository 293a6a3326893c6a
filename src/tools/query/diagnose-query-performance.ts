import * as z from 'zod';
import type { Scope } from '../../engines/catalog';
import { POSTGRES_FAMILY } from '../../engines/session';
import { clip, count } from '../../plan/wording';
import type { Database } from '../../runtime/database';
import { sql as own } from '../../sql/template';
import { parameters, scope, sql, timeout_ms } from '../arguments';
import { defineChild } from '../child';
import { optional } from '../evidence/sources';
import { escapeText, line } from '../text/escape';
import { outline } from '../text/outline';
import { profileOrPlan, query_id, summaryOf } from './plans/answers';
import { digest, DIGEST_BUDGET } from './plans/digest';
import { examine, type Examined } from './plans/examine';
import { trialSchema, tryIndexes } from './plans/index-trials';
import { variantsFor } from './plans/sources';
import { summarySchema } from './plans/summary';
import { recordedFindings } from './slow-queries/doris';

const input = z.strictObject({
  sql: sql.optional(),
  query_id,
  parameters,
  timeout_ms,
  include_cluster_context: z.boolean().optional().describe('Add how busy the server is'),
  ...scope,
});

const tableSchema = z.object({
  name: z.string(),
  estimated_rows: z.number().nullable(),
  indexes: z.array(z.string()),
  analyzed_at: z.string().nullable().optional(),
  changed_since_analyze: z.number().optional(),
});

const output = summarySchema.extend({
  query_id: z.string().nullable(),
  steps: z.record(z.string(), z.object({ status: z.enum(['success', 'unavailable', 'skipped']) })),
  recommendations: z.array(z.object({ finding_code: z.string(), recommendation: z.string() })),
  tables: z.array(tableSchema),
  index_trials: z.array(trialSchema),
  audit_record: z.record(z.string(), z.unknown()).optional(),
  cluster_context: z.record(z.string(), z.unknown()).nullable(),
});
type Diagnosis = z.output<typeof output>;

export const diagnoseQueryPerformance = defineChild({
  name: 'diagnose_query_performance',
  title: 'Diagnose a slow query',
  description:
    "Runs a query and judges its profile beside its tables' statistics and indexes. With HypoPG, tries each suggested index.",
  input,
  output,
  variants: variantsFor('diagnose', 'deterministic_query_diagnosis', async (args: z.output<typeof input>, context, source) => {
    const { database } = context;
    const examined = await examine(await profileOrPlan(args, context, source), args, database, true);
    const { record } = examined.source;
    const known = new Set(examined.findings.map(({ code }) => code));
    if (record) examined.findings.push(...recordedFindings(record).filter(({ code }) => !known.has(code)));
    const trials =
      args.sql === undefined ? [] : await tryIndexes(examined, { ...args, sql: args.sql, timeout_ms: undefined }, context);
    const load =
      args.include_cluster_context && source.load
        ? await optional(context, database.reader().select<Record<string, unknown>>(source.load))
        : undefined;
    const step = (done: unknown, wanted: unknown = true) =>
      ({ status: done ? 'success' : wanted ? 'unavailable' : 'skipped' }) as const;
    const diagnosis: Diagnosis = {
      ...summaryOf(examined),
      query_id: examined.source.queryId ?? args.query_id ?? null,
      steps: {
        explain: step(true),
        profile: step(examined.plan.measured),
        ...(args.query_id !== undefined && { slow_query: step(record) }),
        statistics: step(examined.tables.length, false),
        index_trials: step(trials?.length, !trials),
        cluster_context: step(load, args.include_cluster_context),
      },
      recommendations: examined.findings.map(({ code, fix }) => ({ finding_code: code, recommendation: fix })),
      tables: await statisticsOf(examined, args, database),
      index_trials: trials ?? [],
      audit_record: record,
      // SHOW STATUS gives a row for each figure.
      cluster_context:
        load?.[0] && 'Variable_name' in load[0] ? Object.fromEntries(load.map(Object.values)) : (load?.[0] ?? null),
    };
    context.showAs(() => render(examined, diagnosis));
    return diagnosis;
  }),
});

async function statisticsOf({ tables }: Examined, where: Scope, database: Database): Promise<Diagnosis['tables']> {
  const freshness =
    POSTGRES_FAMILY.includes(database.server.engine) && tables.length > 0
      ? await database.reader(where).select<{ id: string; analyzed_at: string | null; changed_since_analyze: number }>(own`
        SELECT relid::text AS id, date_trunc('second', greatest(last_analyze, last_autoanalyze)) AS analyzed_at,
          n_mod_since_analyze AS changed_since_analyze
        FROM pg_catalog.pg_stat_all_tables WHERE relid = ANY (${`{${tables.map(({ id }) => id).join()}}`}::oid[])
          AND NOT pg_catalog.pg_is_in_recovery()`)
      : [];
  return tables.map(({ id, sqlName, rowCount, indexes }) => ({
    name: sqlName,
    estimated_rows: rowCount,
    indexes: indexes.map(({ columns, where }) => `(${columns.join(', ')})${where ? ' partial' : ''}`),
    ...freshness.find((row) => row.id === id),
  }));
}

function render({ plan, findings }: Examined, { tables, index_trials, steps, cluster_context }: Diagnosis): string {
  const trials = index_trials.map(({ index, cost_before, cost_after, used }) => {
    return escapeText(`${index} ${used ? `estimated cost ${count(cost_before)} -> ${count(cost_after)}` : 'would not be used'}`);
  });
  const facts = tables.map(({ name, estimated_rows, indexes, analyzed_at, changed_since_analyze }) => {
    const size = estimated_rows === null ? 'size unknown' : `~${count(estimated_rows)} rows`;
    const analysed = analyzed_at ? `, analyzed ${analyzed_at.slice(0, 10)}` : analyzed_at === null ? ', never analyzed' : '';
    const changed = changed_since_analyze ? `, ${count(changed_since_analyze)} changed since` : '';
    return line(escapeText(`${name}: ${size}${analysed}${changed}; indexes ${clip(indexes.join(' '), 120) || 'none'}`));
  });
  return [
    digest(plan, findings, DIGEST_BUDGET - 250),
    ...(trials.length > 0 ? ['# Indexes tried with HypoPG; none was built', ...trials] : []),
    ...(steps.index_trials?.status === 'unavailable'
      ? ['# With CREATE EXTENSION hypopg, each index is tried without being built']
      : []),
    ...(facts.length > 0 ? ['# Tables', ...facts] : []),
    ...(cluster_context ? ['# Server', outline(cluster_context)] : []),
  ].join('\n');
}
