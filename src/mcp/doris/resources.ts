import type { TableContext } from '../../tools/catalog/get-table-context';
import type { List } from '../../tools/lists';
import type { Rows } from '../../tools/rows';
import type { Visit } from '../edition';
import { allTables, readThrough, resourceError, segmentsOf, type Resources } from '../resources';

const mimeType = 'application/json';
const TEMPLATES = ['table/{database}/{name}', 'view/{database}/{name}', 'stats/{database}'];

/** Semantic models are shown to an OAuth caller only where the operator has turned that on. */
export function dorisResources(modelsForOAuth: boolean): Resources {
  const seesModels = ({ caller: { scopes, identity } }: Visit) =>
    scopes!.has('semantic:read') && (modelsForOAuth || !/^(oauth|database):/.test(identity));
  return {
    templates: () => TEMPLATES.map((path) => ({ name: path.split('/')[0]!, uriTemplate: `doris://${path}`, mimeType })),
    async list(visit) {
      const tables = (await allTables(visit, {}, {})).map(({ name, type }) =>
        resource(name, type === 'view' ? 'view' : 'table', name),
      );
      const models = seesModels(visit) ? await semanticModels(visit) : [];
      return [...tables, resource('Database statistics', 'stats', 'database'), ...models];
    },
    read: async (visit, uri) => ({ mimeType, text: JSON.stringify(await contentOf(visit, uri, seesModels(visit))) }),
  };
}

const resource = (name: string, ...path: string[]) => ({
  uri: `doris://${path.map(encodeURIComponent).join('/')}`,
  name,
  mimeType,
});

function contentOf(visit: Visit, uri: string, seesModels: boolean): Promise<unknown> {
  const [kind, ...path] = segmentsOf(uri, 'doris://');
  if ((kind === 'table' || kind === 'view') && [1, 2].includes(path.length))
    return relation(visit, uri, kind, path.at(-1)!, path.at(-2));
  if (kind === 'stats' && path[0] === 'database' && path.length <= 2) return statistics(visit, uri, path[1]);
  if (kind === 'stats' && path.length === 1) return statistics(visit, uri, path[0]);
  if (kind === 'semantic' && !seesModels) throw resourceError(uri, 'RESOURCE_NOT_FOUND');
  if (kind === 'semantic' && path[0] === 'models' && path.length === 3) return semanticModel(visit, uri, path[1]!, path[2]!);
  throw resourceError(uri, 'INVALID_RESOURCE_URI');
}

async function relation(visit: Visit, uri: string, kind: string, table: string, database: string | undefined) {
  const { data } = await readThrough<Required<TableContext>>(visit, 'db_catalog.get_table_context', { table, database }, { uri });
  const { database: database_name, schema, table: name, type, comment, row_count, created_at, engine } = data.basic.data;
  if ((kind === 'view') !== (type === 'view')) throw resourceError(uri, 'RESOURCE_NOT_FOUND');
  if (kind === 'table') {
    const [{ columns }, { items: indexes }] = [data.schema.data, data.indexes.data];
    return { database_name, table_name: name, comment, row_count, create_time: created_at, engine, columns, indexes };
  }
  const sql = 'SELECT view_definition FROM information_schema.views WHERE table_schema = %(place)s AND table_name = %(name)s';
  const parameters = { place: schema ?? database_name, name };
  const { rows } = (await readThrough<Rows>(visit, 'db_query.execute_query', { sql, parameters, database }, { uri })).data;
  return { database_name, view_name: name, comment, definition: rows[0]?.[0] ?? null };
}

async function statistics(visit: Visit, uri: string, database: string | undefined) {
  const all = await allTables(visit, { database, include_details: true }, { uri });
  const tables = all.filter(({ type }) => type !== 'view');
  return {
    database_name: database ?? visit.runtime.connection(undefined, visit.caller).knownServer?.database,
    table_count: tables.length,
    view_count: all.length - tables.length,
    total_rows: tables.reduce((total, table) => total + (table.row_count ?? 0), 0),
    last_updated: new Date().toISOString(),
  };
}

interface Model {
  model_ref: string;
  revision: string;
  spec_version?: string;
  binding_id?: string;
}

const hasModels = ({ runtime, caller }: Visit) => runtime.connection(undefined, caller).settings.semantic !== undefined;

async function semanticModels(visit: Visit) {
  if (!hasModels(visit)) return [];
  const { items } = (await readThrough<List<Model>>(visit, 'db_semantic.list_semantic_models', {}, {})).data;
  return items.map(({ model_ref, revision }) => resource(model_ref, 'semantic', 'models', model_ref, revision));
}

async function semanticModel(visit: Visit, uri: string, model_ref: string, revision: string) {
  const target = 'db_semantic.get_semantic_model_summary';
  const model = hasModels(visit) ? (await readThrough<Model>(visit, target, { model_ref }, { uri })).data : undefined;
  if (model?.revision !== revision) throw resourceError(uri, 'RESOURCE_NOT_FOUND');
  return { ...model, provenance: { model_ref, revision, spec_version: model.spec_version, binding_id: model.binding_id } };
}
