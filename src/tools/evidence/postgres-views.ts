import { sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { warn } from './sources';

/** Replaying changes counts nothing, so on a standby the counters of writes, vacuums and analyses stay at zero. */
export const onPrimary = (counter: Sql) => sql`CASE WHEN NOT pg_is_in_recovery() THEN ${counter} END`;

export function warnOnStandby(context: Context, counted: string): void {
  if (context.database.server.deploymentMode === 'replica')
    warn(context, `This is a replica. Only its primary counts ${counted}.`);
}

/** Each release adds statistics views, and the server's catalog says which it has. */
export async function statisticsViews({ database }: Context): Promise<Set<string>> {
  const rows = await database.reader().select<{ name: string }>(sql`
    SELECT relname AS name FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'v'`);
  return new Set(rows.map((row) => row.name));
}
