import * as z from 'zod';
import { distinct, max_rows, timeout_ms } from '../../arguments';
import { defineChild, type Context } from '../../child';
import { fields } from '../../evidence/records';
import { renderRows, rowsSchema, toRows } from '../../rows';
import { model_ref } from '../arguments';
import { askForSql, dialectOf, itemName, itemNames, ON_METRICFLOW, time } from './provider';

const request = z
  .strictObject({
    metrics: itemNames.optional(),
    saved_query: itemName.optional(),
    group_by: itemNames.optional(),
    where: z.array(z.string().min(1).max(2048)).max(16).optional(),
    start_time: time,
    end_time: time,
    order_by: distinct(z.string().regex(/^-?[A-Za-z_][\w.:-]{0,191}$/))
      .max(64)
      .optional(),
    limit: z.int().min(1).max(100_000).optional(),
  })
  .refine(({ metrics, saved_query }) => !metrics !== !saved_query, 'needs exactly one of metrics and saved_query');

const compile = (context: Context, model_ref: string, request: unknown) =>
  askForSql(context, 'compile_query', { model_ref, request, dialect: dialectOf(context) });

/** The provider's SQL is trusted no more than a caller's own. */
async function execute(context: Context, model: string, sql: string, limits: { max_rows?: number; timeout_ms?: number }) {
  Object.assign(context.metadata, { semantic_provider: 'metricflow', semantic_model_ref: model });
  return toRows(await context.database.query({ sql, ...limits }), context);
}

export const getMetricflowDimensionValues = defineChild({
  name: 'get_metricflow_dimension_values',
  title: "List a dimension's values",
  description: 'The values that a dimension has.',
  input: z.strictObject({
    model_ref,
    metrics: itemNames,
    dimension: itemName,
    start_time: time,
    end_time: time,
    limit: z.int().min(1).max(10_000).optional(),
    timeout_ms,
  }),
  output: rowsSchema,
  render: renderRows,
  variants: [
    {
      name: 'metricflow_dimension_value_query',
      ...ON_METRICFLOW,
      async run({ model_ref, metrics, dimension, start_time, end_time, limit, timeout_ms }, context) {
        const { sql } = await askForSql(context, 'compile_dimension_values', {
          model_ref,
          metrics,
          dimension,
          start_time,
          end_time,
          limit,
        });
        return execute(context, model_ref, sql, { max_rows: limit, timeout_ms });
      },
    },
  ],
});

export const compileMetricflowQuery = defineChild({
  name: 'compile_metricflow_query',
  title: 'Compile a metric query',
  description: 'The SQL for metrics or a saved query, not run.',
  input: z.strictObject({ model_ref, request }),
  output: fields,
  variants: [
    {
      name: 'metricflow_doris_compile',
      ...ON_METRICFLOW,
      async run(args, context) {
        const compiled = await compile(context, args.model_ref, args.request);
        context.database.check({ sql: compiled.sql });
        return compiled;
      },
    },
  ],
});

export const executeMetricflowQuery = defineChild({
  name: 'execute_metricflow_query',
  title: 'Run a metric query',
  description: 'Compiles it and returns its rows.',
  input: z.strictObject({ model_ref, request, max_rows, timeout_ms }),
  output: rowsSchema,
  render: renderRows,
  variants: [
    {
      name: 'metricflow_compile_mcp_execute',
      ...ON_METRICFLOW,
      run: async ({ model_ref, request, ...limits }, context) =>
        execute(context, model_ref, (await compile(context, model_ref, request)).sql, limits),
    },
  ],
});
