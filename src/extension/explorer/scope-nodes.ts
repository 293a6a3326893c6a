import type { Table } from '../../engines/catalog';
import type { ServerFacts } from '../backend/connections';
import type { Level } from '../backend/listings';
import { icon, messageNode, type TreeNode } from '../trees/node-tree';
import type { ExplorerNode, Place } from './explorer-node';
import { keyNodes } from './key-nodes';
import { tableFolders } from './table-folders';

const ICONS: Readonly<Record<Level, string>> = { catalog: 'library', database: 'database', schema: 'symbol-namespace' };

/** Only Doris has more than one catalog. */
export async function serverChildren(place: Place): Promise<TreeNode[]> {
  const server = await place.backend.ask('server', place.connection);
  const databases = (inside: Place) => databaseNodes(inside, server);
  return server.engine === 'doris'
    ? levelNodes(place, 'catalog', (name) => name === server.currentCatalog, databases)
    : databases(place);
}

function databaseNodes(place: Place, server: ServerFacts): Promise<TreeNode[]> {
  const below = server.engine === 'redis' ? keyNodes : server.hasSchemas ? schemaNodes : tableFolders;
  // The connection's own database is in its own catalog, not in another of the same name.
  return levelNodes(
    place,
    'database',
    (name) => place.scope.catalog === server.currentCatalog && name === server.database,
    below,
  );
}

function schemaNodes(place: Place): Promise<TreeNode[]> {
  return levelNodes(place, 'schema', (name, count) => count === 1 || name === 'public', tableFolders);
}

async function levelNodes(
  place: Place,
  level: Level,
  isUsual: (name: string, count: number) => boolean,
  below: (place: Place) => Promise<TreeNode[]>,
): Promise<TreeNode[]> {
  const { backend, connection, scope } = place;
  const names = await backend.ask('names', { connection, scope, level });
  if (names.length === 0) return [messageNode(`No ${level} that this account may use`)];
  return names.map(({ name, sqlName }): ExplorerNode => ({
    key: name,
    connection,
    sqlName,
    expanded: isUsual(name, names.length),
    leadsTo: (table: Table) => table[level] === name,
    item: () => ({ label: name, iconPath: icon(ICONS[level]), contextValue: level }),
    children: () => below({ ...place, scope: { ...scope, [level]: name } }),
  }));
}
