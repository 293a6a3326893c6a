import type { TableColumn } from '../../engines/catalog';
import type { EngineName } from '../../engines/session';
import type { SearchIndex } from './engine';

/** The schema is there when pgvector is off the search path, already quoted by the server. */
export const PGVECTOR_TYPE = /^(?:(.+)\.)?(vector|halfvec|sparsevec)(?:\((\d+)\))?$/;

export function kindOf({ type, name }: TableColumn, engine: EngineName, indexes: readonly SearchIndex[] = []) {
  if (PGVECTOR_TYPE.test(type) || /^array<\s*(float|double)/i.test(type)) return 'embedding';
  if (engine === 'doris' && indexesOn(name, indexes, 'vector').length > 0) return 'embedding';
  if (type === 'tsvector') return 'tsvector';
  return /^(\w*text|(var)?char\w*|string)\b(?!.*\[\]$)/i.test(type) ? 'text' : undefined;
}

export const indexesOn = (column: string, indexes: readonly SearchIndex[], kind?: SearchIndex['kind']) =>
  indexes.filter((index) => index.columns.includes(column) && (kind ?? index.kind) === index.kind);

export function dimensionOf({ type, name }: TableColumn, indexes: readonly SearchIndex[]): number | undefined {
  const whole = indexesOn(name, indexes, 'vector').find((index) => !index.where && index.dimension);
  return Number(PGVECTOR_TYPE.exec(type)?.[3]) || whole?.dimension;
}

export const sameColumns = (names: readonly string[], columns: readonly TableColumn[]) =>
  names.length === columns.length && columns.every(({ name }) => names.includes(name));

export const namesOf = (columns: readonly TableColumn[]) => columns.map(({ name }) => name).join(', ');
