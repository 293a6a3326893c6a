import type { Name } from './model';
import { AFTER_FROM, isComma, isKeyword, isQuery, leaf, SET_OPERATORS, type Part } from './token-tree';

/** What a statement of the MySQL family or Doris writes and reads. Tokens suffice for this, so it holds for any syntax. */
export interface TableUses {
  /** Such as SELECT, INSERT_OVERWRITE or CREATE_VIEW. */
  type: string;
  target?: Name;
  /** The target's columns, where the statement lists them. */
  columns?: string[];
  /** The query that fills the target, or the statement itself. */
  query: Part[];
  sources: Name[];
}

const BEFORE_TARGET = [
  'into',
  'overwrite',
  'table',
  'view',
  'ignore',
  'if',
  'not',
  'exists',
  'low_priority',
  'high_priority',
  'from',
];
const WRITERS = ['insert', 'replace', 'update', 'delete', 'merge'];

export function tableUses(tree: Part[]): TableUses {
  const sources: Name[] = [];
  collect(tree, new Set(), sources);
  const verbAt = isKeyword(tree[0], 'with') ? tree.findIndex((part) => isKeyword(part, 'select', ...WRITERS)) : 0;
  const verb = leaf(tree[verbAt])?.value ?? 'select';
  const kindAt = ['create', 'alter', 'drop', 'truncate'].includes(verb)
    ? tree.slice(0, 16).findIndex((part) => isKeyword(part, 'table', 'view'))
    : -1;
  if (!WRITERS.includes(verb) && kindAt < 0) return { type: verb.toUpperCase(), query: tree, sources };

  let at = Math.max(verbAt, kindAt) + 1;
  while (isKeyword(tree[at], ...BEFORE_TARGET)) at++;
  const rest = tree.slice(at + 1);
  const startsQuery = (part: Part, index: number) =>
    isKeyword(part, 'select') || isQuery(part) || (isKeyword(part, 'with') && !isKeyword(rest[index + 1], 'label'));
  const queryAt = rest.findIndex(startsQuery);
  const list = rest
    .slice(0, Math.max(queryAt, 0))
    .find((part, index) => Array.isArray(part) && (index === 0 || listsColumns(rest, index, kindAt)));
  const kind = kindAt >= 0 ? leaf(tree[kindAt])!.value : isKeyword(tree[verbAt + 1], 'overwrite') && 'overwrite';
  return {
    type: (kind ? `${verb}_${kind}` : verb).toUpperCase(),
    target: leaf(tree[at])?.name,
    columns: Array.isArray(list)
      ? list.flatMap((part, index) => (index === 0 || isComma(list[index - 1]) ? (leaf(part)?.name ?? []) : []))
      : undefined,
    query: queryAt < 0 ? [] : [...tree.slice(0, verbAt), ...rest.slice(queryAt)],
    sources,
  };
}

/** In an INSERT, the partitions and the label may stand before the columns. */
const listsColumns = (parts: Part[], index: number, kindAt: number) =>
  kindAt < 0 && !isKeyword(parts[index - 1], 'partition', 'partitions');

function collect(parts: Part[], outerCtes: ReadonlySet<string>, found: Name[], joined = false): void {
  const ctes = new Set(outerCtes);
  // FROM also occurs in EXTRACT, TRIM and SHOW, where it names no table.
  const statement = joined || parts.some((part) => isKeyword(part, 'select', 'update', 'delete', 'merge'));
  let [inFrom, expecting, defining] = [joined, joined, ''];
  parts.forEach((part, at) => {
    const name = leaf(part)?.name;
    if (Array.isArray(part)) {
      collect(part, ctes, found, expecting && !isQuery(part));
      if (defining && isQuery(part)) ctes.add(defining);
      expecting = false;
    } else if (
      statement &&
      isKeyword(part, 'from', 'join', 'straight_join') &&
      !isKeyword(parts[at - 1], 'distinct', 'for', 'select')
    ) {
      inFrom = expecting = true;
    } else if (
      isKeyword(part, 'using') &&
      !Array.isArray(parts[at + 1]) &&
      parts.some((word) => isKeyword(word, 'delete', 'merge'))
    ) {
      inFrom = expecting = true;
    } else if (isKeyword(part, 'select', 'set', 'duplicate', ...AFTER_FROM, ...SET_OPERATORS) || isLateralView(parts, at)) {
      [inFrom, expecting, defining] = [false, false, ''];
    } else if (isComma(part)) {
      expecting = inFrom;
    } else if (name && !inFrom && startsCte(parts, at)) {
      defining = name[0]!.toLowerCase();
      if (parts.some((word) => isKeyword(word, 'recursive'))) ctes.add(defining);
    } else if (name && expecting && !isKeyword(part, 'lateral') && leaf(parts[at - 1])?.value !== '[') {
      const isCte = name.length === 1 && ctes.has(name[0]!.toLowerCase());
      if (!isCte && !Array.isArray(parts[at + 1]) && !isKeyword(part, 'dual')) found.push(name);
      expecting = false;
    }
  });
}

const isLateralView = (parts: Part[], at: number) => isKeyword(parts[at], 'lateral') && isKeyword(parts[at + 1], 'view');

function startsCte(parts: Part[], at: number): boolean {
  const asAt = at + (Array.isArray(parts[at + 1]) ? 2 : 1);
  const listed = isKeyword(parts[at - 1], 'with', 'recursive') || isComma(parts[at - 1]);
  return listed && isKeyword(parts[asAt], 'as') && isQuery(parts[asAt + 1]);
}
