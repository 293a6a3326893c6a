import type { RowSet } from '../../../engines/rows';
import type { Database, QueryRequest } from '../../../runtime/database';
import { explained } from '../../../sql/explain';

export function textOfRows({ rows }: RowSet): string {
  return rows
    .map(([text]) => text)
    .join('\n')
    .trimEnd();
}

/** What the server prints for a caller's query behind one of our EXPLAIN prefixes. */
export async function planText(
  database: Database,
  request: QueryRequest,
  prefix: Parameters<typeof explained>[1],
): Promise<string> {
  return textOfRows(await database.derived(request, (query) => explained(query, prefix)));
}
