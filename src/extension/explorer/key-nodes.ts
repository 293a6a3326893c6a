import { groupBy } from '../../engines/catalog';
import { show } from '../../runtime/redis/cells';
import { findKeys, type KeyFacts } from '../../runtime/redis/keys';
import { quoteArgument, type Bytes } from '../../sql/redis/quoting';
import { icon, messageNode, type TreeNode } from '../trees/node-tree';
import { byName, type ExplorerNode, type Place } from './explorer-node';

/** How many keys one level reads, and how many rows it shows. */
const [MOST_KEYS, MOST_ROWS] = [5000, 500];

const ICONS: Readonly<Record<string, string>> = {
  string: 'symbol-string',
  hash: 'symbol-object',
  list: 'list-ordered',
  set: 'list-unordered',
  zset: 'sort-precedence',
  stream: 'pulse',
};
/** The command that reads each type, without its key. The runtime bounds a large one. */
const READS: Readonly<Record<string, string[]>> = {
  string: ['GET'],
  hash: ['HGETALL'],
  list: ['LRANGE', '0 -1'],
  set: ['SMEMBERS'],
  zset: ['ZRANGE', '0 -1 WITHSCORES'],
  stream: ['XREVRANGE', '+ -'],
};
const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

const count = (n: number) => n.toLocaleString('en');
const labelOf = (bytes: Bytes) => String(show(Buffer.from(bytes, 'latin1'), 200).cell);

/** A Redis database's keys under `prefix`, in a folder for each next part of their names. */
export async function keyNodes(place: Place, prefix: Bytes = ''): Promise<TreeNode[]> {
  const pattern = `${prefix.replace(/[\\*?[\]]/g, '\\$&')}*`;
  const { keys, cursor } = await findKeys(place.database, { database: place.scope.database, pattern, limit: MOST_KEYS });
  if (keys.length === 0 && cursor === '0') return [messageNode('No keys that this account may read')];
  return grouped(place, prefix, keys, cursor === '0');
}

function grouped(place: Place, prefix: Bytes, keys: readonly KeyFacts[], complete: boolean): TreeNode[] {
  const folderOf = ({ name }: KeyFacts) => /^[^:]*:/.exec(name.toString('latin1', prefix.length))?.[0] ?? '';
  const groups = groupBy(keys, folderOf);
  const folders = [...groups].filter(([part]) => part !== '').sort(([a], [b]) => byName(a, b));
  const leaves = (groups.get('') ?? []).sort((a, b) => Buffer.compare(a.name, b.name));
  const nodes = [
    ...folders.map(([part, inside]) => folderNode(place, prefix, part, inside, complete)),
    ...leaves.map((key) => keyNode(place, prefix, key)),
  ];
  if (complete && nodes.length <= MOST_ROWS) return nodes;
  return [...nodes.slice(0, MOST_ROWS), messageNode('More keys exist; scan_keys finds them by pattern')];
}

function folderNode(place: Place, prefix: Bytes, part: Bytes, keys: KeyFacts[], complete: boolean): ExplorerNode {
  const description = `${count(keys.length)}${complete ? '' : '+'} ${complete && keys.length === 1 ? 'key' : 'keys'}`;
  return {
    key: `folder ${part}`,
    connection: place.database.connection.name,
    item: () => ({ label: labelOf(part), description, iconPath: icon('folder') }),
    children: () => (complete ? grouped(place, prefix + part, keys, true) : keyNodes(place, prefix + part)),
  };
}

function keyNode(place: Place, prefix: Bytes, { name, type, ttlMs }: KeyFacts): ExplorerNode {
  const bytes = name.toString('latin1');
  return {
    key: `key ${bytes}`,
    connection: place.database.connection.name,
    sqlName: quoteArgument(bytes),
    preview: { sql: (READS[type] ?? ['TYPE']).toSpliced(1, 0, quoteArgument(bytes)).join(' '), database: place.scope.database },
    item: () => ({
      label: labelOf(bytes.slice(prefix.length) || bytes) || '""',
      description: `${type} · ${ttlMs === null ? 'no TTL' : `TTL ${timeLeft(ttlMs)}`}`,
      tooltip: quoteArgument(bytes).slice(0, 1000),
      iconPath: icon(ICONS[type] ?? 'key'),
      contextValue: 'key',
    }),
  };
}

function timeLeft(ms: number): string {
  const [unit, seconds] = UNITS.find(([, size]) => ms >= size * 2000) ?? ['s', 1];
  return `${Math.round(ms / 1000 / seconds)} ${unit}`;
}
