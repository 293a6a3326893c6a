import { sql } from '../../sql/template';
import type { Context } from '../child';

/** Each release adds statistics views, and the server's catalog says which it has. */
export async function statisticsViews({ database }: Context): Promise<Set<string>> {
  const rows = await database.reader().select<{ name: string }>(sql`
    SELECT relname AS name FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'v'`);
  return new Set(rows.map((row) => row.name));
}
