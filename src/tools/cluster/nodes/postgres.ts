import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { pick, textOf, type Row } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import type { ClusterNode } from '../list-cluster-nodes';
import { lagFindings, NODE_DOWN, STOPPED } from './rules';

const OUT_OF_SYNC = rule('SEGMENT_NOT_SYNCHRONIZED', 'medium', 'The segment and its mirror are not in sync');
const FAILED_OVER = rule('SEGMENT_FAILED_OVER', 'medium', 'A mirror stands in for its primary, so one host does double work');

export const POSTGRES_NODE = sql`'local' AS node_id, host(inet_server_addr()) AS host,
  CASE WHEN pg_is_in_recovery() THEN 'replica' ELSE 'primary' END AS role`;

/** A standby has no current position, only what it has received. */
export const WAL_POSITION = sql`CASE WHEN pg_is_in_recovery() THEN pg_last_wal_receive_lsn() ELSE pg_current_wal_lsn() END`;

// With nothing left to replay there is no lag, however old the last transaction is.
const THIS_SERVER = sql`
  SELECT ${POSTGRES_NODE}, inet_server_port() AS port, current_setting('server_version') AS version,
    date_trunc('second', pg_postmaster_start_time()) AS started_at,
    CASE WHEN pg_is_in_recovery() THEN pg_is_wal_replay_paused() END AS paused,
    CASE WHEN pg_is_in_recovery() AND behind IS NOT NULL THEN greatest(behind, 0) END AS lag_bytes,
    CASE WHEN NOT pg_is_in_recovery() THEN NULL WHEN behind <= 0 THEN 0
      ELSE round(extract(epoch FROM now() - pg_last_xact_replay_timestamp()))::bigint END AS lag_seconds
  FROM (SELECT pg_wal_lsn_diff(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())::bigint AS behind) replay`;

const UPSTREAM = sql`SELECT sender_host AS host, sender_port AS port, status AS state FROM pg_stat_wal_receiver`;

const DOWNSTREAM = sql`
  SELECT CASE WHEN s.slot_type = 'logical' THEN 'subscriber' ELSE 'replica' END AS node_type,
    r.application_name || '/' || r.pid AS node_id, coalesce(r.client_hostname, host(r.client_addr)) AS host, r.state,
      r.sync_state,
    s.slot_name, pg_wal_lsn_diff(${WAL_POSITION}, r.replay_lsn)::bigint AS lag_bytes,
    round(extract(epoch FROM r.replay_lag))::bigint AS lag_seconds
  FROM pg_stat_replication r LEFT JOIN pg_replication_slots s ON s.active_pid = r.pid ORDER BY 2`;

export async function postgresNodes(context: Context): Promise<ClusterNode[]> {
  if (context.database.server.engine === 'cloudberry') return segments(context);
  const self = (await read(context, 'server functions', THIS_SERVER))[0]!;
  const standby = self.role === 'replica';
  const upstream = standby ? await readOptional(context, 'pg_stat_wal_receiver', UPSTREAM) : [];
  const downstream = await readOptional(context, 'pg_stat_replication', DOWNSTREAM);
  const catchUp = 'On the replica, see whether replay is paused (pg_is_wal_replay_paused()) or waits for a long query.';
  const unfed = standby && upstream.length === 0;
  const findings = [
    ...STOPPED(self.paused, 'local', pick(self, 'lag_bytes lag_seconds'), 'SELECT pg_wal_replay_resume();'),
    ...STOPPED(unfed, 'local', { wal_receivers: 0 }, 'Unless it reads an archive, check primary_conninfo and the server log.'),
    ...lagFindings('local', self, catchUp),
  ];
  const state = self.paused ? 'paused' : standby ? 'replaying' : 'running';
  return [
    nodeOf({ ...pick(self, 'node_type:role node_id host port version started_at lag_bytes lag_seconds'), state }, findings),
    ...upstream.map((row) => nodeOf({ node_type: 'primary', node_id: 'upstream', ...row }, [])),
    ...downstream.map((row) => nodeOf(row, lagFindings(row.node_id, row, catchUp))),
  ];
}

async function segments(context: Context): Promise<ClusterNode[]> {
  const rows = await read(
    context,
    'gp_segment_configuration',
    sql`SELECT * FROM gp_segment_configuration ORDER BY content, dbid`,
  );
  const mirrored = new Set(rows.flatMap((row) => (row.role === 'm' ? row.content : [])));
  return rows.map((row) => {
    const [acting, coordinator] = [row.role === 'p', Number(row.content) < 0];
    const name = `dbid ${row.dbid} on ${row.hostname}`;
    const facts = pick(row, 'content port');
    // A segment that has no mirror, and the coordinator, always say that they are not in sync.
    const in_sync = mirrored.has(row.content) && !(coordinator && acting) ? row.mode === 's' : null;
    const node = {
      node_type: !acting ? 'mirror' : coordinator ? 'coordinator' : 'segment',
      ...pick(row, 'node_id:dbid host:hostname port content'),
      state: row.status === 'u' ? 'up' : 'down',
      in_sync,
      in_preferred_role: row.role === row.preferred_role,
    };
    return nodeOf(node, [
      ...NODE_DOWN(row.status !== 'u', name, facts, 'Run gprecoverseg on the coordinator.'),
      ...OUT_OF_SYNC(acting && in_sync === false, name, facts, 'Follow the recovery with gpstate -e.'),
      ...FAILED_OVER(acting && !node.in_preferred_role, name, facts, 'Once the pair is in sync, run gprecoverseg -r.'),
    ]);
  });
}

function nodeOf(row: Row, findings: ClusterNode['findings']): ClusterNode {
  return { ...row, node_type: String(row.node_type), node_id: String(row.node_id), host: textOf(row.host), findings };
}
