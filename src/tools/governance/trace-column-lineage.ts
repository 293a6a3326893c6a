import * as z from 'zod';
import { POSTGRES_FAMILY } from '../../engines/session';
import { EVIDENCE_UNSUPPORTED, LINEAGE_UNAVAILABLE, NO_NATIVE_LINEAGE } from '../../errors/reasons/operations';
import { SluiceError } from '../../errors/sluice-error';
import { name, scope, table } from '../arguments';
import type { Context } from '../child';
import { AUDIT_READABLE } from '../evidence/doris-audit';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12 } from '../evidence/probes';
import { fields } from '../evidence/records';
import { optional, warn } from '../evidence/sources';
import { columnOf, subjectOf } from '../evidence/subjects';
import { columnEdges, type ColumnEdge } from '../lineage/column-edges';
import { dorisFlows } from '../lineage/doris';
import type { Flows } from '../lineage/flows';
import { mysqlFlows } from '../lineage/mysql';
import { FIRST_NATIVE_VERSION, NATIVE_LINEAGE, nativeEdges } from '../lineage/native';
import { NATIVE_PREFERRED, nativeObstacle } from '../lineage/paths';
import { postgresFlows } from '../lineage/postgres';
import { rootOf } from '../lineage/root';
import { MOST_EDGES, walk, walkFlows, walking, type Reach } from '../lineage/walk';
import { outline } from '../text/outline';

const input = z.strictObject({
  object: table,
  column: name.optional(),
  ...scope,
  ...walking,
  evidence_mode: z.enum(['auto', 'native', 'audit']).optional(),
});

type Arguments = z.output<typeof input>;

interface Trace {
  active_path: 'doris_native_event_store' | 'audit_sql_inference' | 'view_definition_inference';
  edges: ColumnEdge[];
  unread: number;
}

const LIMITATIONS = {
  native_event: [],
  audit_sql_inference: ['Inferred from audited SQL.'],
  view_definition_inference: ['Inferred from a definition.'],
};

export const traceColumnLineage = defineOperation({
  name: 'trace_column_lineage',
  title: 'Column lineage',
  description: "Where columns' values come from, and where they go.",
  input,
  output: z.looseObject({ object: z.string(), active_path: z.string(), edges: z.array(fields), truncated: z.boolean() }),
  render({ object, column, active_path, determinate, unread_statements, truncated, edges }) {
    const end = (...parts: unknown[]) => parts.filter((part) => part !== null).join('.');
    const items = edges.map((edge) => ({
      from: end(edge.source_object, edge.source_column),
      to: end(edge.target_object, edge.target_column),
      how: edge.dependency_type,
      depth: edge.depth,
      evidence: edge.evidence_type === active_path ? null : edge.evidence_type,
      observed_at: edge.observed_at,
    }));
    return outline({ object, column, active_path, determinate, unread_statements, truncated, items });
  },
  variants: [
    { ...ON_POSTGRES, name: 'view_definition_inference', probes: [POSTGRES_12], run: traced(fromViews(postgresFlows)) },
    { ...ON_MYSQL, name: 'view_definition_inference', run: traced(fromViews(mysqlFlows)) },
    {
      ...ON_DORIS,
      name: 'audit_sql_inference_primary',
      versions: [`>=2.0.0,<${FIRST_NATIVE_VERSION}`],
      probes: [AUDIT_READABLE],
      run: traced(fromDoris),
    },
    {
      ...ON_DORIS,
      name: 'native_lineage_events',
      versions: [`>=${FIRST_NATIVE_VERSION}`],
      probes: NATIVE_LINEAGE,
      run: traced(fromDoris),
    },
    { ...ON_DORIS, name: 'audit_sql_inference_fallback', probes: [AUDIT_READABLE, NATIVE_PREFERRED], run: traced(fromDoris) },
  ],
});

type Tracer = (context: Context, args: Arguments, root: string, reach: Reach) => Promise<Trace>;

function fromViews(flowsOf: (context: Context, args: Arguments) => Promise<Flows>): Tracer {
  return async (context, args, root, reach) => {
    if ((args.evidence_mode ?? 'auto') !== 'auto') {
      const reason = args.evidence_mode === 'native' ? NO_NATIVE_LINEAGE : EVIDENCE_UNSUPPORTED;
      const hint = 'Leave evidence_mode out, to infer it from view definitions.';
      throw new SluiceError(reason, `${context.database.server.product} has no ${args.evidence_mode} record of lineage.`, {
        hint,
      });
    }
    return { active_path: 'view_definition_inference', ...(await inferred(context, await flowsOf(context, args), root, reach)) };
  };
}

async function fromDoris(context: Context, { evidence_mode = 'auto' }: Arguments, root: string, reach: Reach): Promise<Trace> {
  if (evidence_mode !== 'audit') {
    const obstacle = await nativeObstacle(context.database);
    if (obstacle && evidence_mode === 'native') {
      throw new SluiceError(NO_NATIVE_LINEAGE, obstacle.limitation ?? obstacle.reason_code, { hint: obstacle.remedy });
    }
    const reading = obstacle ? undefined : nativeEdges(context, root, reach);
    const edges = await (reading && evidence_mode === 'auto' ? optional(context, reading) : reading);
    if (edges) return { active_path: 'doris_native_event_store', edges, unread: 0 };
  }
  const flows = await dorisFlows(context, root, reach, LINEAGE_UNAVAILABLE, evidence_mode === 'auto');
  return { active_path: 'audit_sql_inference', ...(await inferred(context, flows, root, reach)) };
}

/** Only the statements within reach are parsed. A foreign key moves no values. */
async function inferred(context: Context, known: Flows, root: string, reach: Reach) {
  const moving = known.flows.filter((flow) => flow.kind !== 'foreign_key');
  const reached = new Set(walkFlows(moving, root, reach).map((step) => step.edge.flow));
  const { edges, unread } = await columnEdges(context, known, [...reached]);
  return { edges, unread: unread + known.unread };
}

function traced(tracer: Tracer) {
  return async (args: Arguments, context: Context) => {
    const { engine } = context.database.server;
    const reach = { direction: args.direction ?? 'both', depth: args.depth ?? 3 };
    const subject = engine === 'doris' ? undefined : await subjectOf(context, { ...args, table: args.object });
    const column = args.column === undefined ? null : subject ? columnOf(subject, args.column).name : args.column;
    const object = await rootOf(context, args);
    const { active_path, edges: all, unread } = await tracer(context, args, object, reach);
    if (unread > 0) warn(context, `${unread} statement(s) could not be read, so edges may be missing.`);

    const fold = (name: string | null) => (POSTGRES_FAMILY.includes(engine) ? name : name?.toLowerCase());
    const node = (object: string, name: string | null) =>
      column === null ? object : JSON.stringify([object, fold(name) ?? null]);
    const ends = (edge: ColumnEdge): [string, string] => [
      node(edge.source_object, edge.source_column),
      node(edge.target_object, edge.target_column),
    ];
    const keyOf = ({ source_event_id, query_id, observed_at, ...edge }: ColumnEdge) => JSON.stringify(edge);
    const newest = [...Map.groupBy(all, keyOf).values()].map(([edge]) => edge!);
    // Where a statement's columns are not known, it may carry this one.
    const vague = (edge: ColumnEdge) => edge.unread || (edge.evidence_type === 'native_event' && edge.source_column === null);
    const relevant = column === null ? newest : newest.filter((edge) => edge.source_column !== null || vague(edge));
    const steps = walk(relevant, ends, [...new Set([node(object, column), node(object, null)])], reach);
    const edges = steps.slice(0, MOST_EDGES).map(({ edge: { unread, ...edge }, depth }) => ({
      ...edge,
      depth,
      coverage: { level: edge.source_column === null ? 'table' : 'column' },
      limitations: unread ? ["The statement's columns could not be followed."] : LIMITATIONS[edge.evidence_type],
    }));
    const truncated = steps.length > edges.length;
    const levels = new Set(edges.map((edge) => edge.coverage.level));
    return {
      object,
      column,
      ...reach,
      evidence_mode: args.evidence_mode ?? 'auto',
      active_path,
      edge_count: edges.length,
      truncated,
      determinate: edges.length > 0 && unread === 0 && !truncated && (column === null || !levels.has('table')),
      coverage: levels.size > 1 ? 'mixed' : ([...levels][0] ?? 'none'),
      unread_statements: unread,
      edges,
    };
  };
}
