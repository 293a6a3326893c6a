import { NODES_UNAVAILABLE } from '../../../errors/reasons/operations';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { cleaned } from '../../evidence/foreign-text';
import { anyProbe, DORIS_ADMIN, rightProbe } from '../../evidence/probes';
import { among, isTrue, pick, textOf } from '../../evidence/records';
import { gather, read } from '../../evidence/sources';
import type { ClusterNode } from '../list-cluster-nodes';
import { NODE_DOWN } from './rules';

/** Doris stops placing tablets on a disk at 85%, and refuses loads at 95%. */
const FULL_PERCENT = 85;
const DISK_FULL = rule('DISK_NEARLY_FULL', 'medium', 'A disk of the backend is nearly full');

const LISTINGS = [
  ['fe', 'SHOW FRONTENDS', sql`SHOW FRONTENDS`],
  ['be', 'SHOW BACKENDS', sql`SHOW BACKENDS`],
  ['broker', 'SHOW BROKER', sql`SHOW BROKER`],
] as const;

export const NODES_READABLE = anyProbe(
  'fe_be_node_metadata_readable',
  rightProbe('frontend_listing_readable', LISTINGS[0][2], DORIS_ADMIN),
  rightProbe('backend_listing_readable', LISTINGS[1][2], DORIS_ADMIN),
);

export function dorisNodes(context: Context, types?: string[]): Promise<ClusterNode[]> {
  const sources = LISTINGS.filter(([type]) => among(types, type)).map(([node_type, source, statement]) => async () => {
    return (await read(context, source, statement)).map((raw) => {
      const row = cleaned(context, raw);
      const [node_id, host] = [String(row.backend_id ?? row.name), textOf(row.host ?? row.ip)];
      const name = `${node_type} ${node_id} on ${host}`;
      const used = parseFloat(String(row.max_disk_used_pct));
      const findings = [
        ...NODE_DOWN(
          !isTrue(row.alive ?? true),
          name,
          pick(row, 'last_heartbeat error:err_msg'),
          'Read its log, and restart it.',
        ),
        ...DISK_FULL(used >= FULL_PERCENT, name, { used_percent: used }, 'Add disks or backends, or run ADMIN CLEAN TRASH;'),
      ];
      return { node_type, node_id, ...row, host, findings };
    });
  });
  return gather(context, NODES_UNAVAILABLE, sources);
}
