import type { Plan, PlanEngine, Relation } from './model';

/** One name, quoted in either family's way or bare. */
export const NAME = '(?:"(?:[^"]|"")+"|`(?:[^`]|``)+`|[\\p{L}_][\\p{L}\\p{N}_$]*)';
const EACH_NAME = new RegExp(NAME, 'gu');

/** The reserved words that tables and columns are most often named. */
const RESERVED =
  /^(all|check|column|default|desc|end|from|group|groups|index|keys?|limit|order|rank|rows?|select|table|to|user)$/i;

export const isPostgres = (engine: PlanEngine) => engine === 'postgres' || engine === 'cloudberry';

export function unquote(name: string): string {
  const mark = name[0]!;
  return mark === '"' || mark === '`' ? name.slice(1, -1).replaceAll(mark + mark, mark) : name;
}

/** The parts of `a.b.c`, without their quotes. */
export const partsOf = (dotted: string) => (dotted.match(EACH_NAME) ?? []).map(unquote);

export function quote(name: string, engine: PlanEngine): string {
  const [mark, plain] = isPostgres(engine) ? ['"', /^[a-z_][a-z0-9_]*$/] : ['`', /^[a-z_]\w*$/i];
  return plain.test(name) && !RESERVED.test(name) ? name : mark + name.replaceAll(mark, mark + mark) + mark;
}

export function qualified({ schema, name }: Relation, engine: PlanEngine): string {
  return (schema ? `${quote(schema, engine)}.` : '') + quote(name, engine);
}

const NOT_AN_ALIAS = 'join|inner|left|right|full|cross|natural|straight_join|on|using|where|group|order|limit|union|from|having';
const TABLE_REFERENCE = new RegExp(
  `(?:\\b(?:from|join|straight_join)\\b[\\s(]*|,\\s*)(${NAME}(?:\\.${NAME})?)` +
    `(?:\\s+(?:as\\s+)?(?!(?:${NOT_AN_ALIAS})\\b)(${NAME}))?`,
  'giu',
);
const SELECT_LIST = /\bselect\b(?:(?!\b(?:select|from)\b)[^])*/gi;

/** Plans leave out schemas, and some print only aliases. The statement has both, and a fix needs them. */
export function nameTablesFrom(statement: string, { nodes }: Plan): void {
  const tables = new Map<string, Set<string>>();
  const clauses = statement.replace(/'(?:[^'\\]|\\.)*'/g, "''").replace(SELECT_LIST, ' ');
  for (const [, table = '', alias] of clauses.matchAll(TABLE_REFERENCE)) {
    const key = (alias ? unquote(alias) : partsOf(table).at(-1)!).toLowerCase();
    tables.set(key, (tables.get(key) ?? new Set<string>()).add(table));
  }
  for (const { relation } of nodes) {
    const [table, rival] = (relation && tables.get((relation.alias ?? relation.name).toLowerCase())) ?? [];
    if (!relation || !table || rival) continue;
    const [name = '', schema] = partsOf(table).reverse();
    const same = name.toLowerCase() === relation.name.toLowerCase();
    if (!same && relation.mayBeAlias) Object.assign(relation, { alias: relation.name, name });
    if (same || relation.mayBeAlias) Object.assign(relation, { schema: relation.schema ?? schema, mayBeAlias: false });
  }
}
