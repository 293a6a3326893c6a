import {
  DUPLICATE_DIALECT,
  EXPRESSION_LIMIT,
  EXPRESSION_UNSAFE,
  MODEL_INVALID,
  MODEL_VERSION,
  QUERY_SOURCE,
} from '../../../errors/reasons/semantic';
import type { Path, SourceFile } from './documents';
import { ansiOf, referencesIn, unsafePart } from './expressions';
import { modelFile, SPEC_VERSION, versioned, type Field, type Metric, type Model } from './formats';

const MOST_EXPRESSION_BYTES = 4096;
const TABLE_NAME = /^(?:"[^"]+"|`[^`]+`|[\p{L}\w$-]+)(?:\.(?:"[^"]+"|`[^`]+`|[\p{L}\w$-]+)){0,2}$/u;

export function modelsIn(file: SourceFile): Model[] {
  const { version = SPEC_VERSION } = file.checked(versioned, file.value, MODEL_INVALID);
  if (version !== SPEC_VERSION) throw file.problem(MODEL_VERSION, ['version'], `The version must be "${SPEC_VERSION}".`);
  const models = file.checked(modelFile, file.value, MODEL_INVALID).semantic_model;
  for (const [model, path] of uniquelyNamed(file, models, ['semantic_model'])) checkModel(file, model, path);
  return models;
}

/** Each item with its path. */
function uniquelyNamed<Item extends { name: string }>(file: SourceFile, items: readonly Item[], path: Path): [Item, Path][] {
  const seen = new Set<string>();
  return items.map((item, place) => {
    if (seen.size < seen.add(item.name).size) return [item, [...path, place]];
    throw file.problem(MODEL_INVALID, [...path, place, 'name'], `The name ${item.name} is used twice.`);
  });
}

function checkModel(file: SourceFile, model: Model, root: Path): void {
  const invalid = (path: Path, message: string) => file.problem(MODEL_INVALID, path, message);
  const fieldsOf = new Map(model.datasets.map(({ name, fields }) => [name, new Set(fields.map((field) => field.name))]));
  function requireFields(dataset: string, names: readonly string[], path: Path): void {
    if (!fieldsOf.has(dataset)) throw invalid(path, `There is no dataset ${dataset}.`);
    const unknown = names.find((name) => !fieldsOf.get(dataset)!.has(name));
    if (unknown) throw invalid(path, `The dataset ${dataset} has no field ${unknown}.`);
  }

  for (const [dataset, path] of uniquelyNamed(file, model.datasets, [...root, 'datasets'])) {
    if (!TABLE_NAME.test(dataset.source))
      throw file.problem(QUERY_SOURCE, [...path, 'source'], 'A source is one to three dotted names.');
    requireFields(dataset.name, dataset.primary_key, [...path, 'primary_key']);
    requireFields(dataset.name, dataset.unique_keys.flat(), [...path, 'unique_keys']);
    for (const [field, at] of uniquelyNamed(file, dataset.fields, [...path, 'fields'])) {
      const ansi = checkExpression(file, field, at);
      const other = referencesIn(ansiOf(field)).find(([owner]) => owner !== dataset.name && fieldsOf.has(owner));
      if (other) throw invalid(ansi, `The field ${field.name} may not refer to the dataset ${other[0]}.`);
    }
  }
  for (const [link, path] of uniquelyNamed(file, model.relationships, [...root, 'relationships'])) {
    for (const end of ['from', 'to'] as const) {
      requireFields(link[end], [], [...path, end]);
      requireFields(link[end], link[`${end}_columns`], [...path, `${end}_columns`]);
    }
    if (link.from_columns.length !== link.to_columns.length) {
      throw invalid([...path, 'to_columns'], 'from_columns and to_columns differ in number.');
    }
  }
  for (const [metric, path] of uniquelyNamed(file, model.metrics, [...root, 'metrics'])) {
    const ansi = checkExpression(file, metric, path);
    const references = referencesIn(ansiOf(metric));
    if (ansiOf(metric) && references.length === 0) throw invalid(ansi, `The metric ${metric.name} uses no dataset.field.`);
    for (const [dataset, field] of references) requireFields(dataset, [field], ansi);
  }
}

/** Gives the path of the ANSI expression. */
function checkExpression(file: SourceFile, { expression: { dialects } }: Field | Metric, owner: Path): Path {
  const pathOf = (dialect: string) => [
    ...owner,
    'expression',
    'dialects',
    dialects.findLastIndex((each) => each.dialect === dialect),
  ];
  for (const { dialect, expression } of dialects) {
    const path = [...pathOf(dialect), 'expression'];
    if (dialects.filter((each) => each.dialect === dialect).length > 1) {
      throw file.problem(DUPLICATE_DIALECT, pathOf(dialect), `The dialect ${dialect} is given twice.`);
    }
    if (Buffer.byteLength(expression) > MOST_EXPRESSION_BYTES) throw file.problem(EXPRESSION_LIMIT, path, 'This is over 4 KiB.');
    // The other dialects have other grammars, and are never shown.
    const unsafe = dialect === 'ANSI_SQL' && unsafePart(expression);
    if (unsafe) throw file.problem(EXPRESSION_UNSAFE, path, `An expression must be scalar, and may not hold ${unsafe}`);
  }
  return [...pathOf('ANSI_SQL'), 'expression'];
}
