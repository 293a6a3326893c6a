import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Size, Table } from '../../engines/catalog';
import type { TableRange } from '../backend/listings';
import { icon, messageNode, type TreeNode } from '../trees/node-tree';
import type { ExplorerNode, Place } from './explorer-node';
import { tableNode } from './table-node';

export async function tableFolders(place: Place): Promise<TreeNode[]> {
  const { backend, connection, scope } = place;
  const { tables, views } = await backend.ask('tableRanges', { connection, scope });
  if (tables.length + views.length === 0) return [messageNode('No tables that this account may read')];
  return [
    ...(tables.length > 0 ? [{ ...folder(place, 'Tables', tables), expanded: true }] : []),
    ...(views.length > 0 ? [folder(place, 'Views', views)] : []),
  ];
}

export async function tablesIn(ranges: readonly TableRange[]): Promise<(Table & Size)[]> {
  const tables: (Table & Size)[] = [];
  for (const { json } of ranges) tables.push(...JSON.parse(await nextTurn(json)));
  return tables;
}

function folder(place: Place, label: string, ranges: TableRange[]): ExplorerNode {
  const count = ranges.reduce((sum, range) => sum + range.ids.length, 0);
  return {
    key: label,
    connection: place.connection,
    leadsTo: ({ id }) => ranges.some(({ ids }) => ids.includes(id)),
    item: () => ({ label, description: count.toLocaleString('en'), iconPath: icon('folder-library') }),
    children: async () =>
      ranges.length === 1
        ? (await tablesIn(ranges)).map((table) => tableNode(place, table))
        : ranges.map((range) => folder(place, range.label, [range])),
  };
}
