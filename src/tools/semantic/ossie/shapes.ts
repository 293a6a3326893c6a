import { ansiOf } from './expressions';
import type { Field, Metric, Relationship } from './formats';
import type { View, VisibleDataset, VisibleMetric } from './visibility';

/** How much prose is kept. Examples go first when room is short, and then descriptions. */
export type Detail = 'full' | 'no examples' | 'bare';

function annotationOf({ ai_context }: Pick<Field, 'ai_context'>, detail: Detail) {
  if (!ai_context) return null;
  const { synonyms = [], instructions, examples } = ai_context;
  return { trust: 'administrator_annotation', synonyms, instructions, examples: detail === 'full' ? examples : undefined };
}

const prose = (item: Pick<Field, 'description' | 'ai_context'>, detail: Detail) => ({
  description: detail === 'bare' ? undefined : (item.description ?? null),
  ai_context: annotationOf(item, detail),
});

const expressionsOf = (item: Field | Metric) => [{ dialect: 'ANSI_SQL', expression: ansiOf(item)! }];

function datasetShape(dataset: VisibleDataset, detail: Detail, withBinding: boolean) {
  const { name, primary_key, unique_keys, place, table } = dataset;
  const fields = dataset.fields.map((field) => ({
    name: field.name,
    label: field.label ?? null,
    datatype: field.datatype ?? null,
    is_time: field.dimension?.is_time ?? /Date|Time/.test(field.datatype ?? ''),
    expressions: expressionsOf(field),
    ...prose(field, detail),
  }));
  return {
    name,
    primary_key,
    unique_keys,
    ...prose(dataset, detail),
    fields,
    ...(withBinding && { binding: place, sql_name: table.sqlName }),
  };
}

function metricShape(metric: VisibleMetric, detail: Detail) {
  const { name, datatype = null, dependencies } = metric;
  return { name, datatype, expressions: expressionsOf(metric), dependencies, ...prose(metric, detail) };
}

function relationshipShape(link: Relationship, detail: Detail) {
  const { name, from, to, from_columns, to_columns } = link;
  return { name, from, to, from_columns, to_columns, ai_context: annotationOf(link, detail) };
}

export const mappingStatus = ({ warnings }: View) => (warnings.length > 0 ? 'partial' : 'resolved');

export function identityOf({ ref, model, binding: { namespace, tags }, revision }: View) {
  return { model_ref: ref, name: model.name, namespace, tags, description: model.description ?? null, revision };
}

export interface Parts {
  datasets: ReturnType<typeof datasetShape>[];
  metrics: ReturnType<typeof metricShape>[];
  relationships: ReturnType<typeof relationshipShape>[];
  ai_context: ReturnType<typeof annotationOf>;
}

export function partsOf(view: View, detail: Detail, withBindings: boolean): Parts {
  return {
    datasets: view.datasets.map((dataset) => datasetShape(dataset, detail, withBindings)),
    metrics: view.metrics.map((metric) => metricShape(metric, detail)),
    relationships: view.relationships.map((link) => relationshipShape(link, detail)),
    ai_context: annotationOf(view.model, detail),
  };
}
