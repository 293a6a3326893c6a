import { NODES_UNAVAILABLE } from '../../../errors/reasons/operations';
import { askRedis } from '../../../runtime/redis/redis';
import type { Context } from '../../child';
import { amount, pick } from '../../evidence/records';
import { hostOf, infoOfNodes, pairsIn } from '../../evidence/redis';
import { consult, optional } from '../../evidence/sources';
import type { ClusterNode } from '../list-cluster-nodes';
import { lagFindings, NODE_DOWN, STOPPED } from './rules';

export async function redisNodes(context: Context): Promise<ClusterNode[]> {
  const answering = (await infoOfNodes(context, NODES_UNAVAILABLE)).flatMap(({ node_id, host, info }): ClusterNode[] => {
    const replica = info.role === 'slave';
    const unlinked = replica && info.master_link_status !== 'up';
    const evidence = pick(info, 'down_seconds:master_link_down_since_seconds');
    const self = {
      node_type: replica ? 'replica' : 'primary',
      node_id,
      host,
      state: unlinked ? 'disconnected' : 'running',
      // Valkey's redis_version stays at the release that it was forked from.
      version: info.valkey_version ?? info.redis_version,
      findings: STOPPED(unlinked, node_id, evidence, 'Check that the primary is up, and replicaof and masterauth.'),
    };
    const primary = {
      node_type: 'primary',
      node_id: `${info.master_host}:${info.master_port}`,
      host: `${info.master_host}`,
      findings: [],
    };
    const replicas = Object.entries(info).flatMap(([key, text]) => {
      if (!/^slave\d+$/.test(key)) return [];
      const { ip = '', port, state, offset, lag } = pairsIn(text, ',');
      const behind = { lag_bytes: Math.max(Number(info.master_repl_offset) - Number(offset), 0), lag_seconds: amount(lag) };
      const findings = lagFindings(`${ip}:${port}`, behind, "Check the replica's network and load.");
      return { node_type: 'replica', node_id: `${ip}:${port}`, host: ip, state, ...behind, findings };
    });
    return [self, ...(replica ? [primary] : []), ...replicas];
  });
  const members = context.database.server.deploymentMode === 'cluster' ? await optional(context, clusterMembers(context)) : [];
  const nodes = new Map<string, ClusterNode>();
  for (const node of [...answering, ...(members ?? [])]) {
    const known = nodes.get(node.node_id);
    nodes.set(node.node_id, { ...known, ...node, findings: [...(known?.findings ?? []), ...node.findings] });
  }
  return [...nodes.values()];
}

/** The cluster also knows the nodes that do not answer. */
async function clusterMembers(context: Context): Promise<ClusterNode[]> {
  const listing = await consult(context, 'CLUSTER NODES', () => askRedis(context.database, ['CLUSTER', 'NODES']));
  return String(listing)
    .trim()
    .split('\n')
    .map((line) => {
      const [cluster_id, where = '', flags = '', , , , , link, ...slots] = line.trim().split(' ');
      const address = where.split('@')[0]!;
      const down = flags.includes('fail') || link !== 'connected';
      return {
        node_type: flags.includes('slave') ? 'replica' : 'primary',
        node_id: address,
        host: hostOf(address),
        cluster_id,
        ...(down && { state: 'down' }),
        slots: slots.slice(0, 20).join(' '),
        findings: NODE_DOWN(
          down,
          address,
          { slot_ranges: slots.length },
          'Restart it, or run CLUSTER FAILOVER FORCE on its replica.',
        ),
      };
    });
}
