import { inputsOf, type PlanNode, type Spread } from '../model';
import { sum } from '../tree';

/** What Cloudberry and Greenplum add: slices, motions, and how evenly the segments worked. */
export function readSegments(roots: readonly PlanNode[], nodes: readonly PlanNode[]): void {
  for (const root of roots) root.group = 'slice0';
  for (const node of nodes) {
    const slice = /\((slice\d+)\)/.exec(node.link ?? '')?.[1];
    if (slice) node.group = slice;
    node.spread = spreadFromAllstat(node) ?? node.spread;
    const [, kind, senders] = /^(.+) Motion (\d+):/.exec(node.operator) ?? [];
    const [input] = inputsOf(node);
    if (kind && input && node.details.has('Slice')) input.group = `slice${node.details.get('Slice')}`;
    if (kind === 'Broadcast') node.broadcast = true;
    // Below a motion the rows are the busiest segment's. A gather counts those of all segments.
    if (kind === 'Gather' && input?.rows && node.rows! >= input.rows && input.role !== 'limit') {
      input.spread = { instances: Number(senders), averageRows: node.rows! / Number(senders), maxRows: input.rows };
    }
    const [, read, total] = /^(\d+) \(out of (\d+)\)/.exec(partitionsDetail(node) ?? '') ?? [];
    if (read) node.partitions = { read: Number(read), total: Number(total) };
  }
}

const partitionsDetail = ({ details }: PlanNode) =>
  details.get('Number of partitions to scan') ?? details.get('Partitions selected');

function spreadFromAllstat({ details }: PlanNode): Spread | undefined {
  const text = details.get('allstat') ?? details.get('Allstat') ?? '';
  const segments = [...text.matchAll(/(?:\/seg\d+_[^_/]+_[^_/]+_|Tuples: )(\d+)/g)].map(([, rows]) => Number(rows));
  if (segments.length === 0) return undefined;
  const maxRows = segments.reduce((most, rows) => Math.max(most, rows));
  return { instances: segments.length, averageRows: sum(segments, (rows) => rows) / segments.length, maxRows };
}
