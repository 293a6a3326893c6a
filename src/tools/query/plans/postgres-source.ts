import { POSTGRES_FAMILY } from '../../../engines/session';
import { sql } from '../../../sql/template';
import { planText } from './plan-text';
import type { PlanSource } from './sources';

export const postgresPlans: PlanSource = {
  engines: POSTGRES_FAMILY,
  explain: async (request, level, { database }) => ({
    text: await planText(database, request, level === 'verbose' ? 'EXPLAIN (VERBOSE)' : 'EXPLAIN'),
  }),
  // Cloudberry reports spill files only when it is verbose.
  profile: async (request, { database }) => ({
    text: await planText(
      database,
      request,
      `EXPLAIN (ANALYZE, ${database.server.engine === 'postgres' ? 'BUFFERS' : 'VERBOSE'})`,
    ),
  }),
  load: sql`SELECT (SELECT count(*) FROM pg_catalog.pg_stat_activity WHERE state = 'active') AS running_statements,
    (SELECT count(*) FROM pg_catalog.pg_locks WHERE NOT granted) AS lock_waits`,
};
