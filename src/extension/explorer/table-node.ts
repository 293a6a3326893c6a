import type { Size, Table, TableColumn, TableDetail } from '../../engines/catalog';
import { keyOf, shortType } from '../../tools/catalog/table-text';
import { tableUri } from '../chat/table-attachments';
import { tooltipOf } from '../plain-text';
import { icon, messageNode, type TreeNode } from '../trees/node-tree';
import type { ExplorerNode, Place, TableNode } from './explorer-node';

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

function sizeText({ rowCount, dataBytes }: Size): string {
  const rows = rowCount !== null && `~${rowCount.toLocaleString('en', { notation: 'compact' })} row${rowCount === 1 ? '' : 's'}`;
  const power = Math.floor(Math.log2(dataBytes || 1) / 10);
  const bytes = dataBytes && `${Number((dataBytes / 1024 ** power).toPrecision(3))} ${BYTE_UNITS[power]}`;
  return [rows, bytes].filter(Boolean).join(', ');
}

export function tableNode({ backend, connection, scope }: Place, table: Table & Size): TableNode {
  const target = { ...scope, table: table.name };
  return {
    key: table.name,
    connection,
    sqlName: table.sqlName,
    table,
    target,
    preview: { ...scope, sql: `SELECT * FROM ${table.sqlName}` },
    leadsTo: (wanted) => wanted.id === table.id,
    item: () => ({
      label: table.name,
      resourceUri: tableUri({ connection, target }),
      description: [sizeText(table), table.comment].filter(Boolean).join(' · '),
      tooltip: tooltipOf(`${table.sqlName} (${table.rawType.toLowerCase()})`, sizeText(table), table.comment),
      iconPath: icon(table.type === 'table' ? 'table' : 'eye'),
      contextValue: 'table',
    }),
    async children() {
      const described = await backend.ask('describe', { connection, scope, table });
      if (!described) return [messageNode('The table is gone')];
      const { detail, sqlNames } = described;
      const columns = detail.columns.map((column, place): ExplorerNode => ({
        key: `column ${column.name}`,
        connection,
        sqlName: sqlNames[place],
        item: () => columnItem(detail, column),
      }));
      return [...columns, ...keyFolder(detail)];
    },
  };
}

function columnItem(table: TableDetail, column: TableColumn) {
  const refers = table.foreignKeys.some((key) => key.columns.includes(column.name));
  return {
    label: column.name,
    description: [shortType(column.type), column.comment].filter(Boolean).join(' · '),
    tooltip: tooltipOf(
      `${column.name} ${column.type}${column.nullable ? '' : ' NOT NULL'}`,
      column.default !== null && `Default: ${column.default}`,
      column.enumValues && `Values: ${column.enumValues.join(', ')}`,
      column.comment,
    ),
    iconPath: icon(keyOf(table, column.name) === 'PRI' ? 'key' : refers ? 'references' : 'symbol-field'),
    contextValue: 'column',
  };
}

function keyFolder({ indexes, foreignKeys }: TableDetail): TreeNode[] {
  const leaf = (name: string, description: string, symbol: string): TreeNode => ({
    key: `${symbol} ${name}`,
    item: () => ({ label: name, description, tooltip: tooltipOf(name, description), iconPath: icon(symbol) }),
  });
  const leaves = [
    ...indexes.map(({ name, columns, primary, unique, type }) =>
      leaf(
        name,
        `${primary ? 'primary key' : unique ? 'unique' : type} (${columns.join(', ')})`,
        primary ? 'key' : 'list-ordered',
      ),
    ),
    ...foreignKeys.map((key) =>
      leaf(key.name, `${key.columns.join(', ')} → ${key.target} (${key.targetColumns.join(', ')})`, 'references'),
    ),
  ];
  const item = () => ({ label: 'Indexes and keys', description: String(leaves.length), iconPath: icon('folder-library') });
  return leaves.length > 0 ? [{ key: 'keys', item, children: () => leaves }] : [];
}
