import * as z from 'zod';
import { DEPENDENCIES_UNAVAILABLE } from '../../errors/reasons/operations';
import { scope, table } from '../arguments';
import type { Context } from '../child';
import { AUDIT_READABLE } from '../evidence/doris-audit';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12, wanted } from '../evidence/probes';
import { fields } from '../evidence/records';
import { warn } from '../evidence/sources';
import { dorisFlows } from '../lineage/doris';
import type { Flows } from '../lineage/flows';
import { mysqlFlows } from '../lineage/mysql';
import { postgresFlows } from '../lineage/postgres';
import { rootOf } from '../lineage/root';
import { MOST_EDGES, walkFlows, walking, type Reach } from '../lineage/walk';
import { outline } from '../text/outline';

const INFERRED = 0.7;
const input = z.strictObject({ object: table, ...scope, ...walking });
type Arguments = z.output<typeof input>;

export const analyzeDataDependencies = defineOperation({
  name: 'analyze_data_dependencies',
  title: 'Dependencies',
  description: 'What a table or view is built from, and what depends on it.',
  input,
  output: z.looseObject({ target: z.string(), edges: z.array(fields), truncated: z.boolean() }),
  // The edges say all that the nodes and the paths do.
  render: ({ nodes, paths, edges, ...rest }) => outline({ ...rest, items: edges.map(({ evidence_sources, ...edge }) => edge) }),
  variants: [
    { ...ON_POSTGRES, name: 'catalog_dependencies', probes: [POSTGRES_12], run: walked(postgresFlows) },
    { ...ON_MYSQL, name: 'view_and_key_dependencies', run: walked(mysqlFlows) },
    {
      ...ON_DORIS,
      name: 'audit_sql_dependencies',
      probes: [wanted(AUDIT_READABLE, 'Without the audit log, only views are followed.')],
      run: walked((context, _, root, reach) => dorisFlows(context, root, reach, DEPENDENCIES_UNAVAILABLE)),
    },
  ],
});

function walked(flowsOf: (context: Context, args: Arguments, root: string, reach: Reach) => Promise<Flows>) {
  return async (args: Arguments, context: Context) => {
    const reach = { direction: args.direction ?? 'both', depth: args.depth ?? 3 };
    const target = await rootOf(context, args);
    const { flows, unread } = await flowsOf(context, args, target, reach);
    if (unread > 0) warn(context, `${unread} statement(s) could not be read, so edges may be missing.`);
    // A definition and the audited statement that made it are one edge. The definition comes first, and names its kind.
    const linkOf = ({ edge: { source, flow } }: (typeof steps)[number]) =>
      JSON.stringify([source, flow.target, flow.kind === 'foreign_key']);
    const steps = walkFlows(flows, target, reach);
    const links = [...Map.groupBy(steps, linkOf).values()];
    const shown = links.slice(0, MOST_EDGES);
    const edges = shown.map((link) => {
      const { source, flow } = link[0]!.edge;
      return {
        source,
        target: flow.target,
        kind: flow.kind,
        depth: link[0]!.depth,
        confidence: flow.kind === 'audit_sql_inference' ? INFERRED : 1,
        evidence_sources: [...new Set(link.map((step) => step.edge.flow.evidence))],
        observed_at: flow.observed_at ?? null,
      };
    });
    return {
      target,
      direction: reach.direction,
      max_depth: reach.depth,
      nodes: [...new Set([target, ...edges.flatMap((edge) => [edge.source, edge.target])])].sort(),
      edges,
      paths: shown.map(([step]) => ({ direction: step!.direction, depth: step!.depth, nodes: step!.path })),
      unread_statements: unread,
      truncated: links.length > shown.length,
    };
  };
}
