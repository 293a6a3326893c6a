import type { TableContext } from '../../tools/catalog/get-table-context';
import type { Rows } from '../../tools/rows';
import type { Visit } from '../edition';
import { allTables, readThrough, resourceError, segmentsOf, type Resources } from '../resources';

const mimeType = 'application/json';
const TEMPLATES = ['table/{database}/{name}', 'view/{database}/{name}', 'stats/{database}'];

export const DORIS_RESOURCES: Resources = {
  templates: () => TEMPLATES.map((path) => ({ name: path.split('/')[0]!, uriTemplate: `doris://${path}`, mimeType })),

  async list(visit) {
    const tables = (await allTables(visit, {}, {})).map(({ name, type }) => ({
      uri: `doris://${type === 'view' ? 'view' : 'table'}/${encodeURIComponent(name)}`,
      name,
      mimeType,
    }));
    return [...tables, { uri: 'doris://stats/database', name: 'Database statistics', mimeType }];
  },

  read: async (visit, uri) => ({ mimeType, text: JSON.stringify(await contentOf(visit, uri)) }),
};

function contentOf(visit: Visit, uri: string): Promise<unknown> {
  const [kind, ...path] = segmentsOf(uri, 'doris://');
  if ((kind === 'table' || kind === 'view') && [1, 2].includes(path.length))
    return relation(visit, uri, kind, path.at(-1)!, path.at(-2));
  if (kind === 'stats' && path[0] === 'database' && path.length <= 2) return statistics(visit, uri, path[1]);
  if (kind === 'stats' && path.length === 1) return statistics(visit, uri, path[0]);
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

async function semanticModel(visit: Visit, uri: string, model_ref: string, revision: string) {
  if (!visit.caller.scopes?.has('semantic:read')) throw resourceError(uri, 'RESOURCE_NOT_FOUND');
  const { data } = await readThrough<{ revision?: string }>(
    visit,
    'db_semantic.get_semantic_model_summary',
    { model_ref },
    { uri },
  );
  if (data.revision !== revision) throw resourceError(uri, 'RESOURCE_NOT_FOUND');
  return data;
}
