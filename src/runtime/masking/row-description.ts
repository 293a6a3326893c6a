import type { RowSet } from '../../engines/rows';
import type { Query } from '../../sql/outline/outline';
import type { Relation, Routine } from './definitions';

/**
 * PostgreSQL says which table and column each result column is. For a query that only picks columns of plain tables, that proves
 * whether remembered definitions still hold, so none need be read. Nothing for any other query.
 */
export function proofFor(
  query: Query | undefined,
  remembered: readonly (Relation | Routine)[],
): ((result: RowSet) => boolean) | undefined {
  const [select, another] = query?.branches ?? [];
  if (!select || another || query!.ctes.length > 0 || !('items' in select) || select.mergesColumns) return undefined;
  const tables = remembered.filter(
    (found): found is Relation => 'columns' in found && found.id !== undefined && !found.view && !found.parent,
  );
  const stored = tables.every(({ columns }) => columns.every(({ generated, row }) => !generated && !row));
  const direct = select.sources.every((source) => 'table' in source && source.columns.length === 0);
  const picked = select.items.map(({ value }) => ('column' in value ? (value.star ? '*' : value.column.at(-1)) : undefined));
  const stars = picked.includes('*');
  const known = (name: string | undefined) =>
    name === '*' || tables.some(({ columns }) => columns.some((column) => column.name === name));
  // Beside a star, a column's place is not known, so only its own name can identify it.
  const renamesBesideStar = stars && select.items.some(({ name }, index) => name !== undefined && name !== picked[index]);
  if (tables.length < Math.max(1, remembered.length) || !stored || !direct || !picked.every(known) || renamesBesideStar)
    return undefined;

  return ({ columns, origins = [] }) =>
    columns.every(({ name, type }, index) => {
      const { table, column: number } = origins[index] ?? {};
      const column = tables.find(({ id }) => id === table)?.columns.find((candidate) => candidate.number === number);
      // A domain is described as its base type.
      return (
        column !== undefined &&
        column.name === (stars ? name : picked[index]) &&
        (column.type === type || column.ownType === true)
      );
    });
}
