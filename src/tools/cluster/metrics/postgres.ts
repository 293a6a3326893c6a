import { identifier, joined, sql } from '../../../sql/template';
import { rule } from '../../evidence/findings';
import { statisticsViews } from '../../evidence/postgres-views';
import { ratio, textOf } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import { POSTGRES_NODE } from '../nodes/postgres';
import { chooseNodes, numbersOf, type Instruments } from './node';
import { connectionFindings, hitFindings, SPILLING } from './rules';

const DEADLOCKS = rule('DEADLOCKS_RECORDED', 'medium', 'Transactions have been ended to break deadlocks');

const SERVER = sql`
  SELECT ${POSTGRES_NODE}, round(extract(epoch FROM now() - pg_postmaster_start_time()))::bigint AS uptime_seconds,
    (SELECT sum(numbackends) FROM pg_stat_database) AS connections, current_setting('max_connections') AS max_connections,
    (SELECT count(*) FROM pg_locks WHERE NOT granted) AS lock_waits,
    round(extract(epoch FROM now() - d.stats_reset))::bigint AS statistics_age_seconds, d.*
  FROM pg_stat_database d WHERE datname = current_database()`;

const SETTINGS = sql`
  SELECT name || '_bytes' AS name, setting::bigint * pg_size_bytes(CASE WHEN unit ~ '^[0-9]' THEN unit ELSE '1' || unit END)
    AS value
  FROM pg_settings WHERE unit ~ 'B$' AND unit <> 'B' AND setting !~ '^-'
    AND name ~ '_mem$|^(shared|temp|wal)_buffers$|^effective_cache|^shared_memory_size$'`;

export const POSTGRES_INSTRUMENTS: Instruments = {
  async read(context, ids) {
    const { node_id, role, host, datid, ...counters } = (await read(context, 'pg_stat_database', SERVER))[0]!;
    const views = await statisticsViews(context);
    const selects = ['bgwriter', 'checkpointer', 'wal', 'archiver']
      .filter((name) => views.has(`pg_stat_${name}`))
      .map(
        (name) => sql`SELECT ${name}::text || '_' || key AS name, value
          FROM ${identifier('pg_catalog', `pg_stat_${name}`)} v, jsonb_each_text(to_jsonb(v)) WHERE key !~ '^last_'`,
      );
    const named = [
      ...(await readOptional(context, 'pg_settings', SETTINGS)),
      ...(await readOptional(context, 'pg_stat_bgwriter and kin', joined(selects, sql` UNION ALL `))),
    ];
    const metrics = numbersOf([
      ...Object.entries({ ...counters, datname: null }),
      ['cache_hit_ratio', ratio(counters.blks_hit, Number(counters.blks_hit) + Number(counters.blks_read))],
      ...named.map(({ name, value }) => [name, value] as const),
    ]);
    return chooseNodes([{ role: String(role), node_id: String(node_id), host: textOf(host), metrics }], ids);
  },
  summary: {
    names:
      /^(uptime|statistics_age|xact_|tup_|(max_)?connections|lock_waits|deadlocks|conflicts|cache_hit|temp_bytes|wal_wal_bytes)/,
    findings: ({ connections, max_connections, deadlocks }, node) => [
      ...connectionFindings(node, connections, max_connections, 'max_connections'),
      ...DEADLOCKS(deadlocks, node, { deadlocks }, 'The server log names the statements. Have them take locks in one order.'),
    ],
  },
  memory: {
    names: /(_mem|_buffers|_size)_bytes$|^temp_|^(max_)?connections/,
    findings: ({ temp_files = 0, temp_bytes = 0, work_mem_bytes = 0 }, node) => {
      const fix = 'Raise work_mem for the statements that spill; db_query.list_slow_queries helps to find them.';
      return SPILLING(temp_bytes > 16 * work_mem_bytes, node, { temp_files, temp_bytes, work_mem_bytes }, fix);
    },
  },
  cache: {
    names: /^(blks_|cache_hit|shared_buffers|effective_cache|bgwriter_buffers)/,
    findings: ({ cache_hit_ratio, blks_read }, node) =>
      hitFindings(node, cache_hit_ratio, blks_read, 'Index the tables that are read most, or raise shared_buffers.'),
  },
};
