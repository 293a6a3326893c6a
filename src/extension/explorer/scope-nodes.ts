import type { Table } from '../../engines/catalog';
import type { Database } from '../../runtime/database';
import { icon, messageNode, type TreeNode } from '../trees/node-tree';
import { byName, type ExplorerNode, type Place } from './explorer-node';
import { keyNodes } from './key-nodes';
import { tableFolders } from './table-folders';

type Level = 'catalog' | 'database' | 'schema';

const ICONS: Readonly<Record<Level, string>> = { catalog: 'library', database: 'database', schema: 'symbol-namespace' };

/** The catalog level is left out where there is only one. */
export async function serverChildren(database: Database): Promise<TreeNode[]> {
  const place = { database, scope: {} };
  const catalogs = await database.server.catalog.catalogs(database.reader());
  if (catalogs.length <= 1 && database.server.engine !== 'doris') return databaseNodes(place);
  const names = catalogs.map(({ name }) => name);
  return levelNodes(place, 'catalog', names, catalogs.find(({ current }) => current)?.name, databaseNodes);
}

async function databaseNodes(place: Place): Promise<TreeNode[]> {
  const { server } = place.database;
  const names = await server.catalog.databases(place.database.reader(place.scope));
  const below = server.engine === 'redis' ? keyNodes : server.catalog.schemas ? schemaNodes : tableFolders;
  // The connection's own database is in its own catalog, not in another of the same name.
  const usual = place.scope.catalog === server.currentCatalog ? server.database : undefined;
  return levelNodes(place, 'database', names, usual, below);
}

async function schemaNodes(place: Place): Promise<TreeNode[]> {
  const names = await place.database.server.catalog.schemas!(place.database.reader(place.scope));
  return levelNodes(place, 'schema', names, names.length === 1 ? names[0] : 'public', tableFolders);
}

function levelNodes(
  place: Place,
  level: Level,
  names: string[],
  usual: string | undefined,
  below: (place: Place) => Promise<TreeNode[]>,
) {
  if (names.length === 0) return [messageNode(`No ${level} that this account may use`)];
  const { connection, server } = place.database;
  return names.sort(byName).map((name): ExplorerNode => ({
    key: name,
    connection: connection.name,
    sqlName: server.dialect.displayName(name),
    expanded: name === usual,
    leadsTo: (table: Table) => table[level] === name,
    item: () => ({ label: name, iconPath: icon(ICONS[level]), contextValue: level }),
    children: () => below({ ...place, scope: { ...place.scope, [level]: name } }),
  }));
}
