import type { Name, Query } from '../../sql/lineage/model';

/** One reason to believe that `target` depends on `sources`. Objects go by `idOf`. */
export interface Flow {
  kind: 'view' | 'materialized_view' | 'foreign_key' | 'audit_sql_inference';
  target: string;
  sources: string[];
  evidence: string;
  statement_type: string;
  /** The target's columns in the order that the statement fills them, where that is not the table's own. */
  columns?: string[];
  query_id?: string | null;
  observed_at?: string | null;
}

/** A flow's statement, and the object that each name in it means. */
export interface Reading {
  query: Query;
  resolve(name: Name): string;
}

/** What an engine knows of how its objects depend on each other. */
export interface Flows {
  flows: Flow[];
  /** Statements and definitions that could not be read, and so may hide more. */
  unread: number;
  readings(flows: readonly Flow[]): Promise<(Reading | undefined)[]>;
  columnsOf(ids: ReadonlySet<string>): Promise<Map<string, string[]>>;
}

export type Direction = 'upstream' | 'downstream';

export const idOf = (parts: Name) =>
  parts.map((part) => (/[."]/.test(part) ? `"${part.replaceAll('"', '""')}"` : part)).join('.');

export function partsOf(id: string): string[] {
  const parts = [...id.matchAll(/"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|[^.]+/g)];
  return parts.map(([bare, quoted, ticked]) => quoted?.replaceAll('""', '"') ?? ticked?.replaceAll('``', '`') ?? bare.trim());
}

/** Completes a name from the place where its statement ran. */
export const idIn = (place: Name, name: Name) => idOf([...place.slice(0, Math.max(place.length + 1 - name.length, 0)), ...name]);
