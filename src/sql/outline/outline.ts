/** What flows where in a query, in the same terms for every dialect. It never decides that a statement may run. */
export interface Query {
  readonly ctes: readonly Cte[];
  readonly recursive: boolean;
  /** Several for UNION, INTERSECT, EXCEPT and VALUES. The first names the columns. */
  readonly branches: readonly (Select | Query)[];
}

export interface Cte {
  readonly name: string;
  readonly columns: readonly string[];
  readonly query: Query;
}

export interface Select {
  readonly items: readonly Item[];
  readonly sources: readonly Source[];
  /** USING or NATURAL folds columns together, which changes what `*` gives. */
  readonly mergesColumns: boolean;
  /** ON, WHERE, GROUP BY, HAVING, ORDER BY and the like: they choose rows, and return no value. */
  readonly conditions: readonly Expression[];
  /** Pairs of source names that an equality of columns joins. */
  readonly links: readonly (readonly [string, string])[];
}

export interface Item {
  /** Absent where the server makes one up. */
  readonly name?: string;
  /** In the MySQL family: what its alias is, if it has one, where the tokens leave that open. */
  readonly likelyName?: string;
  readonly value: Expression;
  /** The value is a row, given as a column for each of its fields. */
  readonly spreads?: boolean;
}

/** An entry of a column definition list, which a function fills from the JSON key of the same name. */
export interface Field {
  readonly name: string;
  /** It may be of a composite type, whose text has values without their keys. */
  readonly maybeRow: boolean;
}

export type Source = { readonly alias?: string; readonly columns: readonly string[] } & (
  | { readonly table: readonly string[] }
  | { readonly query: Query; readonly lateral: boolean }
  | { readonly call: Expression; readonly fields?: readonly Field[]; readonly numbered?: boolean }
);

export interface Call {
  /** A function or an operator. `CARRY` and `IGNORE` stand for syntax. */
  readonly call: string;
  readonly schema?: string;
  readonly args: readonly Expression[];
  /** On PostgreSQL: it has OVER, so its value can come from other rows than its own. */
  readonly windowed?: boolean;
  /** In the MySQL family: its name is no keyword, so a function of the user's can have it even if it is spelled like one. */
  readonly quoted?: boolean;
  /** On PostgreSQL: the names in `(x).a.b`. Each calls the function of that name unless it is a field. */
  readonly fields?: readonly string[];
}

export type Expression =
  | Call
  /** A dotted name. `star` follows it with `.*`. */
  | { readonly column: readonly string[]; readonly star?: boolean }
  | { readonly query: Query }
  /** The text of a string. Any other constant has none. An array has a `list`, which is empty if its elements are not known. */
  | { readonly literal: string; readonly number?: number; readonly list?: readonly string[] }
  /** Its number, where the dialect writes one. */
  | { readonly parameter: number | true };

/** Syntax that hands its operands on as they are, such as a cast or an array. */
export const CARRY = '(carry)';
/** CASE or IF: the first operand holds all the conditions, and the value is one of the others. */
export const CHOICE = '(choice)';
/** A cast to text, which changes no character of a text. */
export const AS_TEXT = '(text)';
/** Syntax that puts its operands under names of its own, such as ROW or JSON_OBJECT. */
export const BUILD = '(build)';
/** Syntax whose operands do not show in its value, such as EXISTS, IS NULL or OVER. */
export const IGNORE = '(ignore)';
/** A subscript or a field: the first operand holds, and the others choose. */
export const MEMBER = '(member)';
/** Syntax that encodes its operands anew. */
export const RECODE = '(recode)';
/** Before a type's name: a cast that may run a function of the user's. */
export const CAST_TO = '::';
/** A user variable of the MySQL family. */
export const VARIABLE = '(variable)';

export const ignored = (...args: Expression[]): Expression => ({ call: IGNORE, args });

export const choiceOf = (conditions: readonly Expression[], values: readonly Expression[]): Expression => ({
  call: CHOICE,
  args: [{ call: CARRY, args: conditions }, ...values],
});

export const LENGTHS = /^(char_|character_|octet_)?length$/;

/** In these aggregates a condition only chooses the rows that count, as it would in FILTER or WHERE. */
export const TALLIES = /^(sum|avg|bool_(and|or)|every)$/;

export function tallied(expression: Expression): Expression {
  if (!('args' in expression && expression.call === CHOICE)) return expression;
  const [conditions, ...values] = expression.args;
  return { call: CHOICE, args: [ignored(conditions!), ...values.map(tallied)] };
}

/** The `likelyName` of an item whose alias the server rewrites. */
export const ANY_NAME = '(any)';

export const EVERYTHING: Item = { value: { column: [], star: true } };

export function selectOf(fields: Partial<Select>): Select {
  return { items: [], sources: [], mergesColumns: false, conditions: [], links: [], ...fields };
}

export function queryOf(...branches: (Select | Query)[]): Query {
  return { ctes: [], recursive: false, branches };
}

/** What follows EXCEPT only chooses rows. */
export const leftOut = (query: Query) => selectOf({ conditions: [{ query }] });

export const wholeTable = (table: readonly string[]) =>
  queryOf(selectOf({ items: [EVERYTHING], sources: [{ table, columns: [] }] }));

/** JSON_TABLE as a query: each of `items` reads `TABLE_DOCUMENT` by paths of its own. */
export function jsonTableQuery(document: Expression, items: readonly Item[]): Query {
  const query = queryOf(selectOf({ items: [{ name: TABLE_DOCUMENT.column[0], value: document }] }));
  return queryOf(selectOf({ items, sources: [{ query, lateral: true, columns: [] }] }));
}

export const TABLE_DOCUMENT = { column: ['(document)'] } as const;

export const atPath = (...args: Expression[]): Expression => ({ call: 'json_query', args });

/** The elements of PostgreSQL's `{a,b}`. None unless all are plain words. */
export const elementsOf = (array: string): string[] =>
  /^\{ *\w+( *, *\w+)* *\}$/.test(array) && !/\bnull\b/i.test(array) ? array.match(/\w+/g)! : [];

/** The name by which the rest of a query knows a source. */
export const nameOf = (source: Source) => source.alias ?? ('table' in source ? source.table.at(-1) : undefined);

/** Every expression of a query and every source, at any depth. */
export function partsOf(query: Query): (Expression | Source)[] {
  const parts: (Expression | Source)[] = [];
  const pending: (Query | Select | Expression | Source)[] = [query];
  for (let part = pending.pop(); part; part = pending.pop()) {
    let inner: readonly (typeof part)[] = [];
    if ('branches' in part) inner = [...part.ctes.map((cte) => cte.query), ...part.branches];
    else if ('items' in part) inner = [...part.items.map((item) => item.value), ...part.sources, ...part.conditions];
    else {
      parts.push(part);
      if ('query' in part) inner = [part.query];
      else if ('args' in part) inner = part.args;
      else if ('call' in part) inner = [part.call];
    }
    for (const next of inner) pending.push(next);
  }
  return parts;
}
