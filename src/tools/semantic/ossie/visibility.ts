import { INTERNAL_CATALOG, type Scope, type TableColumn, type TableDetail } from '../../../engines/catalog';
import { OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../../errors/reasons/calls';
import { DATABASE_NOT_ALLOWED } from '../../../errors/reasons/safety';
import { hasReason } from '../../../errors/sluice-error';
import type { Database } from '../../../runtime/database';
import { sameWord } from '../../evidence/records';
import { ansiOf, bareColumn, referencesIn } from './expressions';
import { DATATYPES, type Dataset, type Field, type Metric, type Place, type Relationship } from './formats';
import type { BoundModel } from './registry';

export interface VisibleDataset extends Dataset {
  readonly place: Place;
  readonly table: TableDetail;
  readonly fields: (Field & { column: TableColumn })[];
  readonly conflicted: boolean;
}

export interface VisibleMetric extends Metric {
  /** Each as `dataset.field`. */
  readonly dependencies: string[];
}

/** What of a model the account can see right now. */
export interface View extends BoundModel {
  readonly datasets: VisibleDataset[];
  readonly metrics: VisibleMetric[];
  readonly relationships: Relationship[];
  /** Bare codes, which name nothing that is hidden. */
  readonly warnings: string[];
}

export const qualified = (dataset: string, fields: readonly string[]) => fields.map((field) => `${dataset}.${field}`);
export const endsOf = (link: Relationship) => [
  ...qualified(link.from, link.from_columns),
  ...qualified(link.to, link.to_columns),
];

/** A model of which no dataset is visible is left out. */
export async function viewsOf(database: Database, models: readonly BoundModel[]): Promise<View[]> {
  const find = tableFinder(database);
  const views: View[] = [];
  for (const bound of models) {
    const warnings = new Set<string>();
    const datasets: VisibleDataset[] = [];
    for (const dataset of bound.model.datasets) {
      const place = bound.binding.datasets[dataset.name]!;
      const table = await find(place);
      if (table) datasets.push(visiblePart(dataset, place, table, warnings));
      else warnings.add('MAPPING_STALE');
    }
    const visible = new Set(
      datasets.flatMap(({ name, fields }) =>
        qualified(
          name,
          fields.map((field) => field.name),
        ),
      ),
    );
    const metrics = bound.model.metrics
      .map((metric) => ({ ...metric, dependencies: [...new Set(referencesIn(ansiOf(metric)).map((pair) => pair.join('.')))] }))
      .filter(({ dependencies }) => dependencies.length > 0 && dependencies.every((name) => visible.has(name)));
    const relationships = bound.model.relationships.filter((link) => endsOf(link).every((name) => visible.has(name)));
    if (metrics.length < bound.model.metrics.length) warnings.add('METRIC_FILTERED');
    if (relationships.length < bound.model.relationships.length) warnings.add('RELATIONSHIP_FILTERED');
    if (datasets.length > 0) views.push({ ...bound, datasets, metrics, relationships, warnings: [...warnings] });
  }
  return views;
}

function visiblePart(dataset: Dataset, place: Place, table: TableDetail, warnings: Set<string>): VisibleDataset {
  let conflicted = false;
  const fields = dataset.fields.flatMap((field) => {
    const name = bareColumn(ansiOf(field));
    const column =
      table.columns.find((each) => each.name === name) ?? table.columns.find((each) => name && sameWord(each.name, name));
    if (column && fits(column, field)) return { ...field, column };
    conflicted ||= column !== undefined;
    warnings.add(column ? 'TYPE_CONFLICT' : name ? 'MAPPING_STALE' : 'DEPENDENCY_UNRESOLVED');
    return [];
  });
  const whole = (key: readonly string[]) => key.every((name) => fields.some((field) => field.name === name));
  const keys = {
    primary_key: whole(dataset.primary_key) ? dataset.primary_key : [],
    unique_keys: dataset.unique_keys.filter(whole),
  };
  return { ...dataset, ...keys, place, table, fields, conflicted };
}

function fits({ type, enumValues }: TableColumn, { datatype = 'Opaque' }: Field): boolean {
  return DATATYPES[datatype].test(enumValues ? 'enum' : type.endsWith('[]') ? 'array' : type.toLowerCase());
}

/** Asks for each database's tables once. One that is missing, denied or closed to agents has none. */
function tableFinder(database: Database): (place: Place) => Promise<TableDetail | undefined> {
  const known = new Map<string, readonly TableDetail[]>();
  async function tablesIn(scope: Scope): Promise<readonly TableDetail[]> {
    const key = JSON.stringify(scope);
    try {
      if (!known.has(key)) known.set(key, (await database.schemaIndex(scope)).tables);
    } catch (error) {
      if (!hasReason(error, OBJECT_NOT_FOUND, PERMISSION_DENIED, DATABASE_NOT_ALLOWED)) throw error;
      known.set(key, []);
    }
    return known.get(key)!;
  }
  async function candidates({ catalog, database: name, schema, object }: Place): Promise<TableDetail[]> {
    const { server } = database;
    if (!server.catalog.schemas) return (await tablesIn({ catalog, database: name })).filter((table) => table.name === object);
    // Without a schema, PostgreSQL's own three-part name is understood too: the catalog is the database, and so on down.
    const own = catalog === INTERNAL_CATALOG;
    const [inDatabase, inSchema] = own || schema ? [name, schema] : [catalog, name];
    const tables = await tablesIn(inDatabase === server.database ? {} : { database: inDatabase });
    const fitting = tables.filter((table) =>
      inSchema
        ? table.schema === inSchema && table.name === object
        : [table.name, `${table.schema}.${table.name}`].includes(object),
    );
    return fitting.length > 1 ? fitting.filter((table) => table.sqlName === server.dialect.displayName(table.name)) : fitting;
  }
  return async (place) => (await candidates(place)).find(({ type }) => type === place.kind || type === 'materialized_view');
}
