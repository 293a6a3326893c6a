import type { Connection } from '../../runtime/connection';
import type { Domain } from '../../tools/child';
import type { Survey } from '../../tools/manifest';
import { copy } from '../clipboard';
import type { Sluice } from '../sluice';
import { icon, NodeTree, type TreeNode } from '../trees/node-tree';
import { childNode, type ChildNode } from './child-node';

export function registerCapabilities(sluice: Sluice): void {
  const tree: NodeTree = new NodeTree('sluice.capabilities', async () => {
    const connection = sluice.active;
    tree.view.description = connection?.name;
    return connection ? domainNodes(sluice, connection, (node) => tree.refresh(node)) : [];
  });
  sluice.own(
    tree,
    sluice.onDidChange(() => tree.refresh()),
  );
  sluice.command('sluice.refreshCapabilities', () => {
    sluice.active?.snapshot.expire();
    tree.refresh();
  });
  sluice.command('sluice.copyFix', (node?: ChildNode) => node?.availability.remedy && copy(node.availability.remedy, 'the fix'));
}

/** The domains show at once, and are probed one after another, so that the view never takes the pool from an agent. */
async function domainNodes(sluice: Sluice, connection: Connection, redraw: (node: TreeNode) => void): Promise<TreeNode[]> {
  const [{ DOMAINS }, { survey }] = await Promise.all([import('../../tools/domains'), import('../../tools/manifest')]);
  let turn: Promise<unknown> = Promise.resolve();
  return DOMAINS.filter(({ writes }) => !writes || connection.settings.access === 'write').map((domain) => {
    const surveying = turn.then(() => survey(domain, connection, sluice.person(), 'current'));
    turn = surveying.catch(() => {});
    return domainNode(domain, surveying, redraw);
  });
}

function domainNode(domain: Domain, surveying: Promise<Survey>, redraw: (node: TreeNode) => void): TreeNode {
  let description = 'probing…';
  const node: TreeNode = {
    key: domain.name,
    item: () => ({ label: domain.name, description, tooltip: domain.title, iconPath: icon(domain.icon) }),
    async children() {
      const { connection, children } = await surveying;
      return children.map(([child, availability]) => childNode(connection.name, domain, child, availability));
    },
  };
  void surveying
    .then(
      ({ children }) => `${children.filter(([, { callable }]) => callable).length} of ${children.length}`,
      () => 'failed',
    )
    .then((counts) => {
      description = counts;
      redraw(node);
    });
  return node;
}
