import * as z from 'zod';
import { SEVERITIES, type Finding } from '../../../plan/findings/finding';
import type { Plan, PlanNode } from '../../../plan/model';

const figure = z.number().optional();
const words = z.string().optional();

const nodeSchema = z.object({
  id: z.int(),
  parent: z.int().nullable(),
  operator: z.string(),
  table: words,
  index: words,
  link: words,
  group: words,
  condition: words,
  filter: words,
  estimated_rows: figure,
  estimated_cost: figure,
  actual_rows: figure,
  loops: figure,
  own_ms: figure,
  total_ms: figure,
});

export const findingSchema = z.object({
  code: z.string(),
  severity: z.enum(SEVERITIES),
  node: z.int().nullable(),
  evidence: z.string(),
  fix: z.string(),
});

/** A plan as JSON, for the children and for `sluice plan`. */
export const summarySchema = z.object({
  engine: z.string(),
  format: z.string(),
  measured: z.boolean(),
  partial: z.boolean(),
  partial_reason: words,
  planning_ms: figure,
  execution_ms: figure,
  findings: z.array(findingSchema),
  node_count: z.int(),
  nodes: z.array(nodeSchema),
});

const rounded = (ms: number | undefined) => ms && Number(ms.toFixed(6));

export function summarise(plan: Plan, findings: Finding[], mostNodes = Infinity): z.output<typeof summarySchema> {
  return {
    engine: plan.engine,
    format: plan.format,
    measured: plan.measured,
    partial: plan.partial !== undefined,
    partial_reason: plan.partial,
    planning_ms: rounded(plan.planningMs),
    execution_ms: rounded(plan.executionMs),
    findings,
    node_count: plan.nodes.length,
    nodes: plan.nodes.slice(0, mostNodes).map(summariseNode),
  };
}

function summariseNode(node: PlanNode): z.output<typeof nodeSchema> {
  const { id, operator, index, link, group, condition, filter, loops } = node;
  return {
    ...{ id, parent: node.parent?.id ?? null, operator, table: node.relation?.name, index, link, group, condition, filter },
    ...{ estimated_rows: node.estimatedRows, estimated_cost: node.cost },
    ...{ actual_rows: node.rows, loops, own_ms: rounded(node.ownMs), total_ms: rounded(node.totalMs) },
  };
}
