import type { Reader } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import type { Expression, Query } from '../../sql/outline/outline';
import type { Sql } from '../../sql/template';

/** A table, view or function, by the dotted name that some SQL gave it. */
export interface Wanted {
  readonly kind: 'relation' | 'routine';
  readonly name: readonly string[];
}

export const keyOf = ({ kind, name }: Wanted) => `${kind}\0${name.join('\0')}`;

export interface Relation {
  /** PostgreSQL's number for it. */
  readonly id?: number;
  /** Database, schema and name, as far as the engine has them. */
  readonly path: readonly string[];
  readonly columns: readonly RelationColumn[];
  /** `*` may give other columns than these. */
  readonly partial?: boolean;
  /** A view's query. `hidden` when the account may not read it, or it cannot be followed. */
  readonly view?: Query | 'hidden';
  /** What qualifies the bare names in a view's query. */
  readonly home?: readonly string[];
  /** The table of which this is a partition. */
  readonly parent?: readonly string[];
}

export interface RelationColumn {
  readonly name: string;
  readonly type: string;
  /** PostgreSQL's number for it, and whether its type did not come with the server. */
  readonly number?: number;
  readonly ownType?: boolean;
  /** The composite type that it holds. `alone` unless it is inside an array or a domain. */
  readonly row?: { readonly type: readonly string[]; readonly alone: boolean };
  /** Its domain's name, and the name by which a foreign table's server knows it. */
  readonly otherNames?: readonly string[];
  readonly generated?: Expression | 'hidden';
}

/** A function that did not come with the server. */
export interface Routine {
  /** The queries that it runs. Absent when its text cannot be read, or it builds SQL as it runs. */
  readonly queries?: readonly Query[];
  /** The names in those parts of its text that are not in `queries`. */
  readonly looseNames: readonly (readonly string[])[];
  readonly home?: readonly string[];
  /** On PostgreSQL: the names of its columns, if all that it does is to return the rows of its one query. */
  readonly outputs?: readonly string[];
  /** On PostgreSQL: the schemas that it sets for its own bare names. */
  readonly searchPath?: readonly string[];
  /** On PostgreSQL: its name, if it stands behind a usual operator or a cast, so that a statement may or may not run it. */
  readonly implied?: string;
}

/** A name that means nothing has an empty list, and an overloaded one has several. */
export type Definitions = Map<string, readonly (Relation | Routine)[]>;

/** Statements that read definitions, made to travel in the same batch as a caller's. */
export interface Lookup {
  readonly statements: readonly Sql[];
  /** Leaves out what it could not read. */
  read(results: readonly RowSet[]): Definitions;
}

export interface DefinitionSource {
  /** A statement keeps what it used from changing until its batch ends. */
  readonly locksDefinitions: boolean;
  lookup(wanted: readonly Wanted[]): Lookup;
  /** For what `lookup` left out: slower, but it needs fewer rights. */
  fallback?(reader: Reader, wanted: readonly Wanted[]): Promise<Definitions>;
  isBuiltIn(name: readonly string[], quoted?: boolean): boolean;
}
