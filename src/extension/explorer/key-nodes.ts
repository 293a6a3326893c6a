import { show } from '../../runtime/redis/cells';
import { quoteArgument, type Bytes } from '../../sql/redis/quoting';
import type { Answered } from '../backend-thread';
import { icon, messageNode, type TreeNode } from '../trees/node-tree';
import { byName, MOST_ROWS, type ExplorerNode, type Place } from './explorer-node';

type KeyFacts = Answered<'keys'>['keys'][number];

/** How many keys one level reads. */
const MOST_KEYS = 5000;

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
  const { backend, connection, scope } = place;
  const { keys, complete } = await backend.ask('keys', { connection, scope, pattern, limit: MOST_KEYS });
  if (keys.length === 0 && complete) return [messageNode('No keys that this account may read')];
  return grouped(place, prefix, keys, complete);
}

function grouped(place: Place, prefix: Bytes, keys: readonly KeyFacts[], complete: boolean): TreeNode[] {
  const folderOf = ({ name }: KeyFacts) => /^[^:]*:/.exec(name.slice(prefix.length))?.[0] ?? '';
  const groups = Map.groupBy(keys, folderOf);
  const folders = [...groups].filter(([part]) => part !== '').sort(([a], [b]) => byName(a, b));
  const leaves = (groups.get('') ?? []).sort((a, b) => byName(a.name, b.name));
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
    connection: place.connection,
    item: () => ({ label: labelOf(part), description, iconPath: icon('folder') }),
    children: () => (complete ? grouped(place, prefix + part, keys, true) : keyNodes(place, prefix + part)),
  };
}

function keyNode(place: Place, prefix: Bytes, { name: bytes, type, ttlMs }: KeyFacts): ExplorerNode {
  return {
    key: `key ${bytes}`,
    connection: place.connection,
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
