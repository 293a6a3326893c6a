import { Unreadable, type Expression, type Name, type Query, type Select, type Source } from './model';

export interface Origin {
  table: string;
  column: string;
  /** The value arrives unchanged. */
  direct: boolean;
}

export interface Output {
  name?: string;
  origins: Origin[];
}

export interface Schema {
  /** `columns` is absent for a table that is gone or hidden. */
  table(name: Name): { id: string; columns?: readonly string[] };
  same(a: string, b: string): boolean;
}

interface Relation {
  qualifier: Name;
  outputs: Output[];
  /** For a relation whose columns are not known: the origins of any name asked of it. */
  any?: (name: string) => Origin[];
}

interface Surroundings {
  schema: Schema;
  mergesColumns?: boolean;
  ctes: readonly { name: string; outputs: Output[] }[];
  /** The innermost query's relations come first. */
  scopes: readonly Relation[][];
}

/** The table columns behind each column of a query, through aliases, joins, CTEs, subqueries and unions. */
export function outputsOf(query: Query, schema: Schema): Output[] {
  return resolveQuery(query, { schema, ctes: [], scopes: [], mergesColumns: query.mergesColumns });
}

function resolveQuery({ ctes, recursive, branches }: Query, outer: Surroundings): Output[] {
  let around = outer;
  for (const { name, columns, query } of ctes) {
    const before = around;
    const bind = (outputs: Output[]) => ({ ...before, ctes: [{ name, outputs: renamed(outputs, columns) }, ...before.ctes] });
    let outputs = resolveQuery(recursive ? { ...query, branches: query.branches.slice(0, 1) } : query, before);
    // Each round of a recursion can move a value one column on.
    for (let known = -1; recursive && known < countOf(outputs); outputs = resolveQuery(query, bind(outputs)))
      known = countOf(outputs);
    around = bind(outputs);
  }
  const [first = [], ...others] = branches.map((branch) =>
    'items' in branch ? resolveSelect(branch, around) : resolveQuery(branch, around),
  );
  return first.map(({ name, origins }, at) => ({
    name,
    origins: distinct([origins, ...others.map((other) => other[at]?.origins ?? [])].flat()),
  }));
}

function resolveSelect({ items, from }: Select, outer: Surroundings): Output[] {
  const relations: Relation[] = [];
  const around = { ...outer, scopes: [relations, ...outer.scopes] };
  for (const source of from) relations.push(relationOf(source, around));
  return items.flatMap((item) => {
    if (!('star' in item)) return { name: item.name, origins: originsOf(item.value, around) };
    const chosen = relations.filter((relation) => answersTo(relation, item.star, outer.schema));
    if (chosen.some((relation) => relation.any) || (outer.mergesColumns && chosen.length > 1)) throw new Unreadable();
    return chosen.flatMap((relation) => relation.outputs);
  });
}

function relationOf(source: Source, around: Surroundings): Relation {
  const { schema, ctes } = around;
  const qualifier = source.alias === undefined ? ('table' in source ? source.table : []) : [source.alias];
  if ('query' in source) return { qualifier, outputs: renamed(resolveQuery(source.query, around), source.columns) };
  if ('call' in source) {
    const origins = originsOf(source.call, around);
    return {
      qualifier,
      outputs: (source.columns ?? []).map((name) => ({ name, origins })),
      any: source.columns ? undefined : () => origins,
    };
  }
  const cte = source.table.length === 1 ? ctes.find(({ name }) => schema.same(name, source.table[0]!)) : undefined;
  if (cte) return { qualifier, outputs: renamed(cte.outputs, source.columns) };
  const { id, columns } = schema.table(source.table);
  const origins = (column: string) => [{ table: id, column, direct: true }];
  const outputs = renamed(columns?.map((name) => ({ name, origins: origins(name) })) ?? [], source.columns);
  return { qualifier, outputs, any: columns ? undefined : origins };
}

function originsOf({ columns, subqueries, bare }: Expression, around: Surroundings): Origin[] {
  const origins = [
    ...columns.flatMap((name) => lookUp(name, around)),
    ...subqueries.flatMap((query) => resolveQuery(query, around).flatMap((output) => output.origins)),
  ];
  return distinct(bare ? origins : origins.map(derived));
}

function lookUp(name: Name, around: Surroundings): Origin[] {
  const { schema, scopes } = around;
  const [qualifier, column] = [name.slice(0, -1), name.at(-1)!];
  const wanted = (output: Output) => column === '*' || (output.name !== undefined && schema.same(output.name, column));
  for (const relations of scopes) {
    const candidates = relations.filter((relation) => answersTo(relation, qualifier, schema));
    const found = candidates.flatMap((relation) => relation.outputs.filter(wanted));
    if (found.length > 0) return found.flatMap(({ origins }) => (column === '*' ? origins.map(derived) : origins));
    const unknown = candidates.flatMap((relation) => relation.any ?? []);
    if (unknown.length > 1) throw new Unreadable();
    if (unknown[0]) return unknown[0](column);
  }
  // What is left is a field of a structured column, or a word that is no column at all.
  return qualifier.length > 0 ? lookUp(qualifier, around).map(derived) : [];
}

/** `db.t` and `t` may each be written for the other. */
function answersTo({ qualifier }: Relation, wanted: Name, { same }: Schema): boolean {
  const fits = (part: string, at: number) => same(qualifier.at(at - wanted.length) ?? part, part);
  return wanted.length === 0 || (qualifier.length > 0 && wanted.every(fits));
}

const derived = (origin: Origin) => ({ ...origin, direct: false });
const countOf = (outputs: readonly Output[]) => outputs.flatMap((output) => output.origins).length;
const renamed = (outputs: Output[], names: readonly string[] = []) =>
  outputs.map((output, at) => ({ ...output, name: names[at] ?? output.name }));

function distinct(origins: readonly Origin[]): Origin[] {
  const byColumn = new Map<string, Origin>();
  for (const origin of origins) {
    const key = `${origin.table}\0${origin.column}`;
    if (byColumn.get(key)?.direct !== false) byColumn.set(key, origin);
  }
  return [...byColumn.values()];
}
