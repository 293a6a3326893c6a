import * as z from 'zod';
import type { TableColumn, TableDetail } from '../../engines/catalog';
import { identifier, joined, sql } from '../../sql/template';
import { distinct, name, scope, table } from '../arguments';
import type { Context } from '../child';
import { findings, rule } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12 } from '../evidence/probes';
import { amount, fields, ratio, type Fields } from '../evidence/records';
import { optional, readGuarded, warn } from '../evidence/sources';
import { columnOf, subjectOf } from '../evidence/subjects';
import { outline } from '../text/outline';
import { DORIS_COLUMNS } from './columns/doris';
import type { ColumnEvidence } from './columns/evidence';
import { MYSQL_COLUMNS } from './columns/mysql';
import { POSTGRES_COLUMNS } from './columns/postgres';

const MOST_COLUMNS = 32;
const MOST_RATIO = 0.25;
const COMPLEX = /^(array|map|struct|jsonb?|variant|hll|bitmap|quantile_state|agg_state|geometry|vector)\b|\[\]$/i;
const UNANALYZED = rule('STATISTICS_MISSING', 'low', 'The planner has no statistics on these columns');

const input = z.strictObject({
  table,
  ...scope,
  columns: distinct(name).optional(),
  sample_ratio: z.number().min(0).max(1).optional().describe('Also count a sample; at most 0.25'),
});

export const analyzeColumns = defineOperation({
  name: 'analyze_columns',
  title: 'Column analysis',
  description: "Columns' nulls, distinct values and spread, from statistics or a bounded sample.",
  input,
  output: z.looseObject({ table: z.string(), columns: z.array(fields), truncated: z.boolean(), findings }),
  render({ columns, sample_ratio_requested, ...rest }) {
    const items = columns.map(({ name, data_type, nullable, statistics, sample }) => {
      const { min_observed, max_observed, ...recorded } = (statistics ?? {}) as Fields;
      const { null_ratio, distinct_count, sample_rows } = (sample ?? {}) as Fields;
      return {
        name,
        data_type,
        nullable,
        ...recorded,
        sample_rows,
        sample_null_ratio: null_ratio,
        sample_distinct: distinct_count,
      };
    });
    return outline({ ...rest, items });
  },
  variants: [
    { ...ON_POSTGRES, name: 'column_statistics', probes: [POSTGRES_12], run: analysis(POSTGRES_COLUMNS) },
    { ...ON_MYSQL, name: 'column_statistics', run: analysis(MYSQL_COLUMNS) },
    { ...ON_DORIS, name: 'column_statistics', run: analysis(DORIS_COLUMNS) },
  ],
});

function analysis(evidence: ColumnEvidence) {
  return async ({ sample_ratio = 0, ...args }: z.output<typeof input>, context: Context) => {
    const subject = await subjectOf(context, args);
    const wanted = args.columns?.map((name) => columnOf(subject, name)) ?? subject.columns;
    const chosen = wanted.slice(0, MOST_COLUMNS);
    if (wanted.length > chosen.length)
      warn(context, `Only the first ${MOST_COLUMNS} columns are analysed. Name the others in columns.`);
    const recorded = subject.type === 'view' ? new Map() : await optional(context, evidence.statistics(context, subject, chosen));
    const countable = chosen.filter((column) => !COMPLEX.test(column.type));
    const share = Math.min(sample_ratio, MOST_RATIO);
    const sampled =
      share > 0 && countable.length > 0
        ? await optional(context, sample(context, evidence, subject, countable, share))
        : undefined;

    const missing = recorded && subject.type !== 'view' ? countable.filter((column) => !recorded.has(column.name)) : [];
    if (!sampled && share === 0 && recorded?.size === 0)
      warn(context, 'The server has no statistics on these. Pass sample_ratio to measure them.');
    const columns = chosen.map((column) => ({
      name: column.name,
      data_type: column.type,
      nullable: column.nullable,
      ordinal_position: subject.columns.indexOf(column) + 1,
      statistics: recorded?.get(column.name) ?? null,
      sample: sampled?.counts.get(column.name) ?? null,
      risks: [
        ...(column.nullable ? ['nullable'] : []),
        ...(COMPLEX.test(column.type) ? ['complex_type_statistics_limited'] : []),
        ...(recorded?.has(column.name) ? [] : ['recorded_statistics_missing']),
      ],
    }));
    const names = missing.map((column) => context.database.server.dialect.displayName(column.name));
    return {
      database: subject.database,
      table: subject.name,
      sample_ratio_requested: sample_ratio,
      sample_ratio_applied: sampled?.ratio ?? 0,
      sample_method: sampled?.method ?? null,
      truncated: wanted.length > chosen.length,
      columns,
      findings: UNANALYZED(names.length, subject.sqlName, { columns: names.length }, evidence.analyze(context, subject, names)),
    };
  };
}

/** Only counts leave the server. */
async function sample(context: Context, evidence: ColumnEvidence, table: TableDetail, columns: TableColumn[], share: number) {
  const { rows, ...how } = evidence.sample(context, table, joined(columns.map(({ name }) => identifier(name))), share);
  const counts = columns.map(
    ({ name }, at) =>
      sql`COUNT(${identifier(name)}) AS ${identifier(`filled_${at}`)},
        ${evidence.distinct(identifier(name))} AS ${identifier(`distinct_${at}`)}`,
  );
  const [row = {}] = await readGuarded(
    context,
    `a sample of ${table.sqlName}`,
    sql`SELECT COUNT(*) AS sample_rows, ${joined(counts)} FROM ${rows}`,
    table,
  );
  const sample_rows = amount(row.sample_rows) ?? 0;
  if (sample_rows === 0) warn(context, 'The sample holds no rows.');
  const countsOf = (at: number) => {
    const non_null_count = amount(row[`filled_${at}`]);
    const null_ratio = non_null_count === null ? null : ratio(sample_rows - non_null_count, sample_rows);
    return { sample_rows, non_null_count, distinct_count: amount(row[`distinct_${at}`]), null_ratio };
  };
  return { ...how, counts: new Map(columns.map(({ name }, at) => [name, countsOf(at)])) };
}
