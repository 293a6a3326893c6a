import type { Scope, Size, Table } from '../../engines/catalog';
import { findKeys } from '../../runtime/redis/keys';
import type { Bytes } from '../../sql/redis/quoting';
import { byName, MOST_ROWS } from '../explorer/explorer-node';
import { databaseOf } from './state';

export type Level = 'catalog' | 'database' | 'schema';

interface Place {
  connection: string;
  scope: Scope;
}

/** Tables that are neighbours by name. They stay JSON until they are looked at, since copying each would hold the editor. */
export interface TableRange {
  label: string;
  ids: string[];
  json: string;
}

async function readerAt({ connection, scope }: Place) {
  return (await databaseOf(connection)).reader(scope);
}

async function tablesAt(place: Place, withSizes: boolean) {
  const reader = await readerAt(place);
  return reader.server.catalog.tables(reader, withSizes);
}

function inRanges(tables: (Table & Size)[]): TableRange[] {
  return Array.from({ length: Math.ceil(tables.length / MOST_ROWS) }, (_, index) => {
    const range = tables.slice(index * MOST_ROWS, (index + 1) * MOST_ROWS);
    return { label: `${range[0]!.name} … ${range.at(-1)!.name}`, ids: range.map(({ id }) => id), json: JSON.stringify(range) };
  });
}

export const listingMethods = {
  async names({ level, ...place }: Place & { level: Level }) {
    const reader = await readerAt(place);
    const { catalog, dialect } = reader.server;
    const lists = {
      catalog: async () => (await catalog.catalogs(reader)).map(({ name }) => name),
      database: () => catalog.databases(reader),
      schema: () => catalog.schemas!(reader),
    };
    return (await lists[level]()).sort(byName).map((name) => ({ name, sqlName: dialect.displayName(name) }));
  },

  async tableRanges(place: Place) {
    const all = (await tablesAt(place, true)).sort((a, b) => byName(a.name, b.name));
    return {
      tables: inRanges(all.filter(({ type }) => type === 'table')),
      views: inRanges(all.filter(({ type }) => type !== 'table')),
    };
  },

  async tables(place: Place) {
    return inRanges((await tablesAt(place, false)).sort((a, b) => byName(a.sqlName, b.sqlName)));
  },

  async describe({ table, ...place }: Place & { table: Table }) {
    const reader = await readerAt(place);
    const { catalog, dialect } = reader.server;
    const [detail] = await catalog.describe(reader, table);
    return detail && { detail, sqlNames: detail.columns.map(({ name }) => dialect.displayName(name)) };
  },

  async keys({ connection, scope, pattern, limit }: Place & { pattern: Bytes; limit: number }) {
    const { keys, cursor } = await findKeys(await databaseOf(connection), { database: scope.database, pattern, limit });
    return {
      keys: keys.map(({ name, type, ttlMs }) => ({ name: name.toString('latin1'), type, ttlMs })),
      complete: cursor === '0',
    };
  },
};
