import * as z from 'zod';
import { distinct } from '../arguments';
import type { Context } from '../child';
import { findings, type Finding } from '../evidence/findings';
import { livePage } from '../evidence/live-page';
import { REPLICA_STATUS_READABLE } from '../evidence/mysql-replication';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS, runPart } from '../evidence/operation';
import { ALL_STATISTICS, POSTGRES_12 } from '../evidence/probes';
import { among } from '../evidence/records';
import { INFO_ALLOWED } from '../evidence/redis';
import { optional } from '../evidence/sources';
import { listOf, paging } from '../lists';
import { getMonitoringMetrics } from './get-monitoring-metrics';
import type { MeasuredNode } from './metrics/node';
import { dorisNodes, NODES_READABLE } from './nodes/doris';
import { mysqlNodes } from './nodes/mysql';
import { postgresNodes } from './nodes/postgres';
import { redisNodes } from './nodes/redis';

const nodeType = z.enum(['fe', 'be', 'broker', 'primary', 'source', 'replica', 'subscriber', 'coordinator', 'segment', 'mirror']);
const input = z.strictObject({ node_types: distinct(nodeType).optional(), include_metrics: z.boolean().optional(), ...paging });
const node = z.looseObject({ node_type: z.string(), node_id: z.string(), host: z.string().nullable() });

export type ClusterNode = z.output<typeof node> & { findings: Finding[] };

export const listClusterNodes = defineOperation({
  name: 'list_cluster_nodes',
  title: 'Nodes',
  description: 'Nodes and replicas, with their state and lag.',
  input,
  output: listOf(node).extend({ findings }),
  variants: [
    { ...ON_POSTGRES, name: 'replication_views', probes: [POSTGRES_12, ALL_STATISTICS], run: listing(postgresNodes) },
    { ...ON_MYSQL, name: 'replication_status', probes: [REPLICA_STATUS_READABLE], run: listing(mysqlNodes) },
    { ...ON_DORIS, name: 'cluster_nodes', probes: [NODES_READABLE], run: listing(dorisNodes) },
    { ...ON_REDIS, name: 'replication_info', probes: [INFO_ALLOWED], run: listing(redisNodes) },
  ],
});

function listing(nodesOf: (context: Context, types?: string[]) => Promise<ClusterNode[]>) {
  return async (args: z.output<typeof input>, context: Context) => {
    const nodes = (await nodesOf(context, args.node_types)).filter((node) => among(args.node_types, node.node_type));
    const measured = args.include_metrics
      ? await optional(context, runPart<{ nodes: MeasuredNode[] }>(getMonitoringMetrics, {}, context))
      : undefined;
    const items = nodes.map(({ findings, ...node }) => {
      const same = ({ role, node_id, host }: MeasuredNode) =>
        node_id === node.node_id || (role === node.node_type && host === node.host);
      return measured ? { ...node, metrics: measured.nodes.find(same)?.metrics ?? null } : node;
    });
    return { ...livePage(items, args), findings: nodes.flatMap((node) => node.findings) };
  };
}
