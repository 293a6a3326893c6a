/** The parts of a dotted name. */
export type Name = readonly string[];

/** As much of a query as decides where its values come from. Filters and ordering are left out. */
export interface Query {
  ctes: { name: string; columns?: string[]; query: Query }[];
  recursive?: boolean;
  /** The statement joins by USING or NATURAL, which change what `*` stands for. */
  mergesColumns?: boolean;
  /** Several for a set operation, whose columns line up by position. */
  branches: (Select | Query)[];
}

export interface Select {
  items: Item[];
  from: Source[];
}

export type Item = { star: Name } | { name?: string; value: Expression };

export interface Expression {
  columns: Name[];
  subqueries: Query[];
  /** The value is one column or subquery, unchanged. */
  bare: boolean;
}

export type Source = { alias?: string; columns?: string[] } & ({ table: Name } | { query: Query } | { call: Expression });

/** A statement whose shape is not understood. It is counted, never guessed at. */
export class Unreadable extends Error {}

export const selectAll = (from: Source[]): Query => ({ ctes: [], branches: [{ items: [{ star: [] }], from }] });
