import { NODES_UNAVAILABLE } from '../../../errors/reasons/operations';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { catchUpAdvice, replicationChannels, saysReplica } from '../../evidence/mysql-replication';
import { holds, PROCESS_RIGHT } from '../../evidence/probes';
import { amount, isTrue, pick, textOf } from '../../evidence/records';
import { firstOf, optional, read, warn } from '../../evidence/sources';
import type { ClusterNode } from '../list-cluster-nodes';
import { lagFindings, STOPPED } from './rules';

const THIS_SERVER = sql`SELECT @@hostname AS host, @@port AS port, @@server_id AS server_id, @@version AS version,
  @@global.read_only AS read_only`;

export async function mysqlNodes(context: Context): Promise<ClusterNode[]> {
  const self = (await read(context, 'server variables', THIS_SERVER))[0]!;
  const channels = await replicationChannels(context);
  const lags = channels.flatMap((channel) => channel.lag_seconds ?? []);
  const local = {
    node_type: channels.length > 0 ? 'replica' : 'source',
    node_id: 'local',
    host: textOf(self.host),
    ...pick(self, 'port server_id version'),
    read_only: isTrue(self.read_only),
    state: channels.find((channel) => channel.state !== 'running')?.state ?? 'running',
    lag_seconds: lags.length > 0 ? Math.max(...lags) : null,
    findings: channels.flatMap((channel) => [
      ...STOPPED(channel.state !== 'running', channel.name, pick(channel, 'state lag_bytes error'), channel.restart),
      ...lagFindings(channel.name, channel, catchUpAdvice(channel)),
    ]),
  };
  const sources = channels.map(({ name, host, port }) => ({ node_type: 'source', node_id: name, host, port, findings: [] }));
  return [local, ...sources, ...((await optional(context, replicas(context))) ?? [])];
}

/** A source knows who reads its log, but not how far behind they are. Listing them takes a right that monitors seldom have. */
async function replicas(context: Context): Promise<ClusterNode[]> {
  const registered = saysReplica(context.database.server) ? sql`SHOW REPLICAS` : sql`SHOW SLAVE HOSTS`;
  const readers = sql`SELECT CONCAT('thread ', id) AS server_id, SUBSTRING_INDEX(host, ':', 1) AS host
    FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'`;
  const rows = await firstOf(NODES_UNAVAILABLE, [
    () => read(context, 'registered replicas', registered),
    async () => {
      if (!(await holds(context, PROCESS_RIGHT)))
        warn(context, 'Without the PROCESS right, replicas of this server are not seen.');
      return read(context, 'information_schema.processlist', readers);
    },
  ]);
  return rows.map((row) => ({
    node_type: 'replica',
    node_id: String(row.server_id),
    host: textOf(row.host),
    port: amount(row.port),
    state: 'connected',
    findings: [],
  }));
}
