import type { Scope, Table } from '../../engines/catalog';
import type { BackendThread } from '../backend-thread';
import type { StatementTarget } from '../statements/statement-target';
import type { TreeNode } from '../trees/node-tree';

/** A row of the Databases view. */
export interface ExplorerNode extends TreeNode {
  /** The connection's name. */
  readonly connection: string;
  /** What Copy Name copies: the name as SQL spells it. */
  readonly sqlName?: string;
  /** What Preview Rows runs. */
  readonly preview?: StatementTarget;
  /** Whether the table lies at or below this node. */
  leadsTo?(table: Table): boolean;
}

export interface TableNode extends ExplorerNode {
  readonly table: Table;
  /** The arguments that name this table to a child. */
  readonly target: Scope & { table: string };
}

/** Where in a connection a node stands. */
export interface Place {
  readonly backend: BackendThread;
  readonly connection: string;
  readonly scope: Scope;
}

/** The editor takes long to draw more rows than this at once. */
export const MOST_ROWS = 500;

export const byName = (a: string, b: string) => (a < b ? -1 : Number(a > b));
