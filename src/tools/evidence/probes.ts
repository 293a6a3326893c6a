import type { Server } from '../../engines/session';
import { observe } from '../../runtime/capabilities/availability';
import { probeTimeout, statementProbe, type Probe, type ProbeResult } from '../../runtime/capabilities/probe';
import { sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { isTrue, type Row } from './records';

type Remedy = (server: Server) => string;

/** The account as a GRANT has to spell it. */
function accountOf({ engine, user, dialect }: Server): string {
  if (engine === 'postgres' || engine === 'cloudberry') return dialect.displayName(user);
  if (user.startsWith("'")) return user;
  const at = user.lastIndexOf('@');
  const parts = at < 0 ? [user, '%'] : [user.slice(0, at), user.slice(at + 1)];
  return parts.map((part) => `'${part.replaceAll("'", "''")}'`).join('@');
}

export function grant(right: string): Remedy {
  return (server) => `GRANT ${right} TO ${accountOf(server)};`;
}

/** Holds if the statement runs. */
export function rightProbe(id: string, statement: Sql, remedy?: Remedy): Probe {
  return statementProbe(
    id,
    () => statement,
    (server, failure) => (failure === 'denied' ? remedy?.(server) : undefined),
  );
}

/** Holds if the statement's one value is true. */
export function conditionProbe(id: string, statement: Sql, failure: ProbeResult, remedy: Remedy): Probe {
  return {
    id,
    async run(database) {
      const [row = {}] = await database.reader({}, probeTimeout(database)).select<Row>(statement);
      return isTrue(Object.values(row)[0]) ? undefined : { ...failure, remedy: remedy(database.server) };
    },
  };
}

export const switchedOff = (limitation: string) =>
  ({ status: 'misconfigured', reason_code: 'SERVER_SETTING_OFF', limitation }) as const;

/** For what a child can do without: where the probe fails, the child is degraded, and keeps the probe's remedy. */
export function wanted(probe: Probe, limitation: string): Probe {
  return {
    id: `${probe.id}_wanted`,
    provider: probe.provider,
    async run(database) {
      const { status, reason_code, remedy } = await observe(probe, database, 'current');
      return status === 'supported' ? undefined : { status: 'degraded', reason_code, limitation, remedy };
    },
  };
}

/** For a variant that can never be more than degraded. */
export function caveat(id: string, limitation: string, remedy?: string): Probe {
  return { id, run: () => ({ status: 'degraded', reason_code: 'CAPABILITY_DEGRADED', limitation, remedy }) };
}

/** Holds if any of the probes does. Otherwise the first one speaks for them. */
export function anyProbe(id: string, ...probes: Probe[]): Probe {
  return {
    id,
    async run(database) {
      let first: ProbeResult | undefined;
      for (const probe of probes) {
        const result = await observe(probe, database, 'current');
        if (result.status === 'supported') return undefined;
        first ??= result;
      }
      return first;
    },
  };
}

export async function holds({ database }: Context, probe: Probe): Promise<boolean> {
  return (await observe(probe, database, 'working')).status === 'supported';
}

export const POSTGRES_12 = conditionProbe(
  'postgres_12_catalog',
  sql`SELECT current_setting('server_version_num')::int >= 120000`,
  {
    status: 'unsupported',
    reason_code: 'VERSION_RANGE_NOT_MATCHED',
    limitation: 'This reads catalogs and statistics as PostgreSQL 12 has them.',
  },
  () => 'Upgrade to PostgreSQL 12, Greenplum 7 or later.',
);

export const ALL_STATISTICS = conditionProbe(
  'all_statistics_readable',
  sql`SELECT current_setting('is_superuser')::boolean OR coalesce(pg_has_role(to_regrole('pg_read_all_stats')::oid, 'USAGE'), false)`,
  {
    status: 'degraded',
    reason_code: 'PROBE_PERMISSION_DENIED',
    limitation: "Other roles' sessions and replicas show no details.",
  },
  (server) =>
    server.version?.startsWith('9.') ? 'Upgrade to PostgreSQL 10, which has pg_monitor.' : grant('pg_monitor')(server),
);

function postgresSetting(name: string, limitation: string): Probe {
  const remedy = () => `ALTER SYSTEM SET ${name} = on; SELECT pg_reload_conf();`;
  return conditionProbe(`${name}_on`, sql`SELECT current_setting(${name})`, switchedOff(limitation), remedy);
}

export const TRACK_COUNTS = postgresSetting('track_counts', 'The server keeps no table statistics.');

export const PROCESS_RIGHT = rightProbe(
  'innodb_state_readable',
  sql`SELECT COUNT(*) FROM information_schema.innodb_trx`,
  grant('PROCESS ON *.*'),
);

export const PERFORMANCE_SCHEMA = [
  conditionProbe(
    'performance_schema_enabled',
    sql`SELECT @@performance_schema`,
    switchedOff('performance_schema is off.'),
    () => 'Set performance_schema = ON in the option file, and restart the server.',
  ),
  rightProbe(
    'table_io_summary_readable',
    sql`SELECT 1 FROM performance_schema.table_io_waits_summary_by_table LIMIT 1`,
    grant('SELECT ON performance_schema.*'),
  ),
];

export const DORIS_ADMIN = grant('ADMIN_PRIV ON *.*.*');
