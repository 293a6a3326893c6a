import type { Size, Table } from '../../engines/catalog';
import { icon, messageNode, type TreeNode } from '../trees/node-tree';
import { byName, type ExplorerNode, type Place } from './explorer-node';
import { tableNode } from './table-node';

/** The editor takes long to draw more rows than this at once, so longer lists are split into ranges. */
const MOST_ROWS = 500;

export async function tableFolders(place: Place): Promise<TreeNode[]> {
  const { database, scope } = place;
  const all = (await database.server.catalog.tables(database.reader(scope), true)).sort((a, b) => byName(a.name, b.name));
  const tables = all.filter((table) => table.type === 'table');
  const views = all.filter((table) => table.type !== 'table');
  if (all.length === 0) return [messageNode('No tables that this account may read')];
  return [
    ...(tables.length > 0 ? [folder(place, 'Tables', tables, true)] : []),
    ...(views.length > 0 ? [folder(place, 'Views', views, false)] : []),
  ];
}

function folder(place: Place, label: string, tables: (Table & Size)[], expanded: boolean): ExplorerNode {
  return {
    key: label,
    connection: place.database.connection.name,
    expanded,
    leadsTo: (wanted) => tables.some((table) => table.id === wanted.id),
    item: () => ({ label, description: tables.length.toLocaleString('en'), iconPath: icon('folder-library') }),
    children() {
      if (tables.length <= MOST_ROWS) return tables.map((table) => tableNode(place, table));
      return Array.from({ length: Math.ceil(tables.length / MOST_ROWS) }, (_, index) => {
        const range = tables.slice(index * MOST_ROWS, (index + 1) * MOST_ROWS);
        return folder(place, `${range[0]!.name} … ${range.at(-1)!.name}`, range, false);
      });
    },
  };
}
