export type PlanEngine = 'postgres' | 'cloudberry' | 'mysql' | 'mariadb' | 'doris';

export const PRODUCTS: Readonly<Record<PlanEngine, string>> = {
  postgres: 'PostgreSQL',
  cloudberry: 'Cloudberry',
  mysql: 'MySQL',
  mariadb: 'MariaDB',
  doris: 'Doris',
};

/** What an operator does, whatever its engine calls it. `loop` is a join that repeats its second input for each row. */
export type Role = 'scan' | 'filter' | 'join' | 'loop' | 'hash' | 'sort' | 'aggregate' | 'limit' | 'exchange' | 'other';

export interface Relation {
  name: string;
  schema?: string;
  alias?: string;
  /** MySQL's tree and MariaDB print an alias in the table's place. */
  mayBeAlias?: boolean;
}

/** How work was shared among instances or segments. */
export interface Spread {
  instances: number;
  averageRows: number;
  maxRows: number;
  averageMs?: number;
  maxMs?: number;
}

export interface Pruning {
  read: number;
  total?: number;
}

/** Fields named `estimated…` and `cost` are the planner's guesses. Every other number was measured. */
export interface PlanNode {
  /** The position in `Plan.nodes`, from 1. */
  id: number;
  depth: number;
  parent?: PlanNode;
  children: PlanNode[];
  /** The line of `Plan.text` that it starts on, from 0. */
  row?: number;
  operator: string;
  role: Role;
  /** Set where the node is not a plain input of its parent: "CTE totals", "InitPlan 1", "SubPlan 2". */
  link?: string;
  /** The fragment or slice that runs it. */
  group?: string;
  relation?: Relation;
  index?: string;
  /** What an index looks up, or what a join matches. */
  condition?: string;
  /** What rows are tested against after they have been read. */
  filter?: string;
  /** For one run of the node. */
  estimatedRows?: number;
  estimatedRowsRead?: number;
  /** With its inputs, in the planner's own units. */
  cost?: number;
  /** Zero for a node that never ran. */
  loops?: number;
  /** Over all loops. */
  rows?: number;
  rowsRead?: number;
  totalMs?: number;
  ownMs?: number;
  /** The node's part of the plan's time or, in a plan that was not timed, of its cost. From 0 to 1. */
  share: number;
  spill?: { bytes?: number; batches?: number };
  peakMemoryBytes?: number;
  spread?: Spread;
  partitions?: Pruning;
  tablets?: Pruning;
  broadcast?: boolean;
  runtimeFilters?: { name: string; inputRows: number; filteredRows: number }[];
  /** Everything that the server printed for the node. */
  details: Map<string, string>;
}

/** What a parser makes of its format. */
export interface Draft {
  engine: PlanEngine;
  format: string;
  roots: PlanNode[];
  /** Why the text is not the whole plan. */
  partial?: string;
  statement?: string;
  planningMs?: number;
  executionMs?: number;
  jitMs?: number;
  triggers?: { name: string; ms: number; calls: number }[];
  unusedViews?: { name: string; reason: string }[];
  details: Map<string, string>;
}

export interface Plan extends Draft {
  /** Parents come before their children. */
  nodes: PlanNode[];
  /** The statement ran, so rows were counted. */
  measured: boolean;
  /** What `share` is a part of. */
  weight: 'time' | 'cost' | 'none';
  /** The text without its frame. */
  text: string;
}

export function createNode(operator: string, role: Role = 'other', fields: Partial<PlanNode> = {}): PlanNode {
  return { id: 0, depth: 0, children: [], operator, role, share: 0, details: new Map(), ...fields };
}

/** A key that repeats keeps all of its values, a line each. */
export function addDetail({ details }: { details: Map<string, string> }, key: string, value: string): void {
  const earlier = details.get(key);
  details.set(key, earlier ? `${earlier}\n${value}` : value);
}

/** The children that feed the node its rows. */
export const inputsOf = (node: PlanNode) => node.children.filter((child) => !child.link);

/** The planner's guess, made comparable with `rows`. */
export function expectedRows({ estimatedRows, loops }: PlanNode): number | undefined {
  return estimatedRows === undefined ? undefined : estimatedRows * (loops || 1);
}
