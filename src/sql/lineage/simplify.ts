import { words } from '../words';
import type { Name } from './model';
import { AFTER_FROM, isComma, isKeyword, isQuery, leaf, SET_OPERATORS, type Part } from './token-tree';

/**
 * A query as text that node-sql-parser reads rightly and quickly. Each name is replaced by its index in `names`, each call by
 * a flat list of what it mentions, and the clauses that give no values are dropped.
 */
export interface Simplified {
  text: string;
  names: Name[];
}

const SYNTAX = words('with recursive select from as case when then else end null true false lateral');
const OPERATORS = words('and or xor not is in like between div against');
const SILENT = words('distinct distinctrow all binary exists interval inner left right full outer cross semi anti asof unknown');
const MATCHERS = /^(r?like|regexp|mod|escape|collate|match(_[a-z_]+)?)$/;
const UNIT = /^(microsecond|second|minute|hour|day|week|month|quarter|year)(s|_[a-z]+)?$/;
const TAKES_A_UNIT = ['extract', 'timestampdiff', 'timestampadd'];
const IN_CALLS = words(
  'by order partition asc desc separator rows range unbounded preceding following current row for both leading trailing',
);
const JOINS = ['join', 'straight_join', 'natural'];
const TABLE_OPTIONS = [
  'on',
  'using',
  'partition',
  'partitions',
  'tablet',
  'tablesample',
  'temporary',
  'use',
  'force',
  'ignore',
  'index',
  'for',
];

export function simplify(query: Part[]): Simplified {
  const names: Name[] = [];
  const refer = (name: Name) =>
    name.at(-1) === '*' ? `\`${names.push(name.slice(0, -1)) - 1}\`.*` : `\`${names.push(name) - 1}\``;

  function wholeQuery(parts: Part[]): string {
    const start = parts.findIndex((part, at) => isKeyword(part, 'select') || (isQuery(part) && !isKeyword(parts[at - 1], 'as')));
    const ctes = parts
      .slice(0, start)
      .map((part) => (Array.isArray(part) && !isQuery(part) ? `(${part.map(atom).join(' ')})` : atom(part)));
    const branches = [{ gives: true, parts: [] as Part[] }];
    for (const [at, part] of parts.entries()) {
      // In Doris, `* EXCEPT (a)` leaves a column out.
      const operator = isKeyword(part, ...SET_OPERATORS) && !(Array.isArray(parts[at + 1]) && !isQuery(parts[at + 1]));
      if (operator) branches.push({ gives: isKeyword(part, 'union', 'intersect'), parts: [] });
      else if (at >= start) branches.at(-1)!.parts.push(part);
    }
    return [...ctes, branches.flatMap(({ gives, parts }) => (gives ? branch(parts) : [])).join(' union ')].join(' ');
  }

  function branch(all: Part[]): string {
    const end = all.findIndex((part, at) => isKeyword(part, ...AFTER_FROM) || isKeyword(all[at + 1], 'duplicate'));
    const parts = all.slice(isKeyword(all[0], 'all', 'distinct') ? 1 : 0, end < 0 ? undefined : end);
    if (isQuery(parts[0])) return `select * from ${atom(parts[0]!)} t where 1`;
    const from = parts.findIndex((part) => isKeyword(part, 'from'));
    const sources = from < 0 || isKeyword(parts[from + 1], 'dual') ? '' : ` from ${tables(parts.slice(from + 1))} where 1`;
    return values(parts.slice(0, from < 0 ? undefined : from)) + sources;
  }

  function values(parts: Part[]): string {
    let interval = false;
    const pieces = parts.map((part, at) => {
      const [word, before] = [leaf(part)?.type === 'word' ? leaf(part)!.value : '', parts[at - 1]];
      if (isKeyword(before, 'as')) return refer(leaf(part)?.name ?? [leaf(part)?.value.slice(1, -1) ?? '']);
      if (word === 'interval') interval = true;
      if (interval && UNIT.test(word)) return ((interval = false), '+ 0');
      if (word === 'over') return Array.isArray(parts[at + 1]) ? '+' : '';
      if (isKeyword(before, 'over', 'collate') && !Array.isArray(part)) return '';
      if (word === 'collate') return '+ 0';
      // Doris can change what `*` stands for. The parser rejects that, and so the statement counts as unread.
      if (word === 'except' || (word === 'replace' && (isStar(parts, at - 1) || leaf(before)?.name?.at(-1) === '*'))) return word;
      const infix = MATCHERS.test(word) && !isKeyword(before, 'select') && !isComma(before) && !isOperator(before);
      if (infix || OPERATORS.has(word) || (isOperator(part) && !isStar(parts, at))) return '+';
      if (!SYNTAX.has(word) && isCall(parts, at)) return '';
      return Array.isArray(part) && !isQuery(part) ? call(part, before) : atom(part);
    });
    // Which operator joins two values makes no difference to where they come from.
    return pieces.join(' ').replace(/\+(\s*\+)+/g, '+');
  }

  function call(parts: Part[], callee?: Part): string {
    const bare = parts.length === 1 && (!leaf(callee)?.name || isKeyword(callee, 'select', 'distinct'));
    return bare ? values(parts) : `f(${mentions(isKeyword(callee, ...TAKES_A_UNIT) ? parts.slice(1) : parts).join(', ')})`;
  }

  function mentions(parts: Part[]): string[] {
    const intervals = parts.some((part) => isKeyword(part, 'interval'));
    return upTo(parts, 'as', 'using', 'returning').flatMap((part, at) => {
      if (Array.isArray(part))
        return isQuery(part) ? atom(part) : mentions(part.slice(isKeyword(parts[at - 1], ...TAKES_A_UNIT) ? 1 : 0));
      const word = part.type === 'word' ? part.value : '';
      const keyword =
        [SYNTAX, OPERATORS, SILENT, IN_CALLS].some((set) => set.has(word)) ||
        MATCHERS.test(word) ||
        isKeyword(parts[at - 1], 'collate') ||
        (intervals && UNIT.test(word));
      return part.name && part.name.at(-1) !== '*' && !keyword && !isCall(parts, at) ? refer(part.name) : [];
    });
  }

  /** Which tables are joined matters here, and how does not. */
  function tables(parts: Part[]): string {
    const entries: Part[][] = [[]];
    for (const [at, part] of parts.entries()) {
      const entry = entries.at(-1)!;
      const separates = isKeyword(part, ...JOINS, 'lateral') || (isComma(part) && !isKeyword(entry[0], 'view'));
      const hint = [0, 1, 2].some((back) => leaf(parts[at - back])?.value === '[' && isKeyword(parts[at - back - 1], 'join'));
      if (separates) entries.push([]);
      else if (!hint && !isKeyword(part, 'as', ...SILENT)) entry.push(part);
    }
    return entries.flatMap((entry) => (entry.length > 0 ? table(entry) : [])).join(', ');
  }

  /** The parser knows neither table functions nor column aliases. One becomes a marked subquery, the other part of the alias. */
  function table(entry: Part[]): string {
    const [first, ...rest] = isKeyword(entry[0], 'view') ? entry.slice(1) : entry;
    const inputs = !Array.isArray(first) && Array.isArray(rest[0]) ? (rest.shift() as Part[]) : undefined;
    while (isKeyword(rest[0], 'partition', 'partitions', 'tablet')) rest.splice(0, 2);
    const named = upTo(rest, ...TABLE_OPTIONS)
      .flatMap((part) => part)
      .flatMap((part) => leaf(part)?.name ?? []);
    const alias = named.length > 0 ? refer(named) : '';
    if (inputs) return `(select ${call(upTo(inputs, 'columns'), first)} as tvf) ${alias || 't'}`;
    return Array.isArray(first) && !isQuery(first) ? tables(first) : `${atom(first!)} ${alias}`;
  }

  function atom(part: Part): string {
    if (Array.isArray(part)) return `(${wholeQuery(part)})`;
    if (part.type === 'word' && (SYNTAX.has(part.value) || SILENT.has(part.value)))
      return SYNTAX.has(part.value) ? part.value : '';
    if (part.name) return refer(part.name);
    if (part.type !== 'symbol') return '0';
    return { '[': '+ f(', ']': ')' }[part.value] ?? part.value;
  }

  return { text: wholeQuery(query), names };
}

function upTo(parts: Part[], ...keywords: string[]): Part[] {
  const end = parts.findIndex((part) => isKeyword(part, ...keywords));
  return end < 0 ? parts : parts.slice(0, end);
}

const isOperator = (part: Part | undefined) => leaf(part)?.type === 'symbol' && /[-+*/%<>=!|&^~]/.test(leaf(part)!.value);

const isStar = (parts: Part[], at: number) =>
  leaf(parts[at])?.value === '*' && (isComma(parts[at - 1]) || isKeyword(parts[at - 1], 'select', 'distinct', 'all'));

/** A word before a parenthesis names a function, and before a string a type or a character set. */
function isCall(parts: Part[], at: number): boolean {
  const next = parts[at + 1];
  const typed = /^(_\w+|[bnx]|date|time|timestamp)$/.test(leaf(parts[at])?.value ?? '') && leaf(next)?.type === 'string';
  return !!leaf(parts[at])?.name && (Array.isArray(next) || typed);
}
