import type { Sluice } from '../sluice';
import type { TreeNode } from './node-tree';

/** Registers a command of a row's menu. The editor gives no node for a click that lands while it redraws the tree. */
export function rowCommand<Node extends TreeNode>(sluice: Sluice, id: string, run: (node: Node) => unknown): void {
  sluice.command(id, (node?: Node) => {
    if (!node) throw new Error('The view was being redrawn, so the click was lost. Try again.');
    return run(node);
  });
}
