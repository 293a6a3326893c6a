import type { Plan, PlanNode, Relation } from '../model';
import { qualified } from '../names';

export const SEVERITIES = ['high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  code: string;
  severity: Severity;
  /** The id of the operator. Null only for a plan that has none. */
  node: number | null;
  evidence: string;
  /** Statements that can be run as they are, with any remark as a comment. Prose where no statement would do. */
  fix: string;
}

/** What the server's catalog says of a table. A pasted plan is judged without it. */
export interface TableFacts {
  sqlName: string;
  rowCount: number | null;
  columns: readonly { name: string; type: string }[];
  indexes: readonly { name: string; columns: readonly string[]; where?: string }[];
  partitionCount?: number;
  partitionKey?: string;
}

export interface Subject {
  plan: Plan;
  factsOf(relation: Relation): TableFacts | undefined;
}

export type Rule = (node: PlanNode, subject: Subject) => Omit<Finding, 'node'> | undefined;

export function tableName(relation: Relation, { plan, factsOf }: Subject): string {
  return factsOf(relation)?.sqlName ?? qualified(relation, plan.engine);
}

/** A fault matters as much as the time, or the cost, of the nodes that have it. */
export function severityOf(...nodes: PlanNode[]): Severity {
  return nodes.reduce((share, node) => share + node.share, 0) >= 0.3 ? 'high' : 'medium';
}

/** A name may hold a line break, which would end the comment and make the rest a statement. */
export const remark = (text: string) => ` -- ${text.replace(/[\r\n]/g, ' ')}`;
