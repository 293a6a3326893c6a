import * as z from 'zod';
import { defineChild } from '../../child';
import { fields } from '../../evidence/records';
import { listOf, pageOf, paging } from '../../lists';
import { model_ref, word } from '../arguments';
import { ask, askForList, itemNames, ON_METRICFLOW } from './provider';

const limit = z.int().min(1).max(1000).optional();

export const listMetricflowModels = defineChild({
  name: 'list_metricflow_models',
  title: 'List MetricFlow models',
  description: "The provider's models.",
  input: z.strictObject(paging),
  output: listOf(fields),
  variants: [
    {
      name: 'metricflow_model_registry',
      ...ON_METRICFLOW,
      async run(args, context) {
        const { items, truncated } = await askForList(context, 'list_models', {});
        const page = pageOf(items, args, context, (item) => item.model_ref);
        return { ...page, truncated: truncated || page.truncated };
      },
    },
  ],
});

export const getMetricflowStatus = defineChild({
  name: 'get_metricflow_status',
  title: 'Check a MetricFlow model',
  description: 'Whether a model is ready.',
  input: z.strictObject({ model_ref }),
  output: fields,
  variants: [{ name: 'metricflow_model_status', ...ON_METRICFLOW, run: (args, context) => ask(context, 'get_status', args) }],
});

export const listMetricflowMetrics = defineChild({
  name: 'list_metricflow_metrics',
  title: 'List MetricFlow metrics',
  description: "A model's metrics.",
  input: z.strictObject({ model_ref, search: word, include_dimensions: z.boolean().optional(), limit }),
  output: listOf(fields),
  variants: [
    {
      name: 'metricflow_metric_registry',
      ...ON_METRICFLOW,
      run: ({ model_ref, search, include_dimensions = true, limit }, context) =>
        askForList(context, 'list_metrics', { model_ref, search, include_dimensions, limit }),
    },
  ],
});

export const getMetricflowGroupBys = defineChild({
  name: 'get_metricflow_group_bys',
  title: 'List MetricFlow group-bys',
  description: 'What the metrics can be grouped by.',
  input: z.strictObject({ model_ref, metrics: itemNames }),
  output: fields,
  variants: [
    { name: 'metricflow_group_by_registry', ...ON_METRICFLOW, run: (args, context) => ask(context, 'get_group_bys', args) },
  ],
});

export const listMetricflowSavedQueries = defineChild({
  name: 'list_metricflow_saved_queries',
  title: 'List MetricFlow saved queries',
  description: "A model's saved queries.",
  input: z.strictObject({ model_ref, search: word, limit }),
  output: listOf(fields),
  variants: [
    {
      name: 'metricflow_saved_query_registry',
      ...ON_METRICFLOW,
      run: ({ model_ref, search, limit }, context) => askForList(context, 'list_saved_queries', { model_ref, search, limit }),
    },
  ],
});
