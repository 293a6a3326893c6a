import type { Answered } from '../backend-thread';
import { copy } from '../clipboard';
import type { NamedConnection, Sluice } from '../sluice';
import { icon, NodeTree, type TreeNode } from '../trees/node-tree';
import { rowCommand } from '../trees/row-command';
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
  sluice.command('sluice.refreshCapabilities', async () => {
    if (sluice.active) await sluice.backend.ask('forgetProbes', sluice.active.name);
    tree.refresh();
  });
  rowCommand(sluice, 'sluice.copyFix', ({ availability: { remedy } }: ChildNode) => remedy && copy(remedy, 'the fix'));
}

/** The domains show at once, and are probed one after another, so that the view never takes the pool from an agent. */
async function domainNodes(
  { backend }: Sluice,
  connection: NamedConnection,
  redraw: (node: TreeNode) => void,
): Promise<TreeNode[]> {
  const domains = await backend.ask('domains', undefined);
  let turn: Promise<unknown> = Promise.resolve();
  return domains
    .filter(({ writes }) => !writes || connection.settings.access === 'write')
    .map((domain) => {
      const surveying = turn.then(() => backend.ask('survey', { connection: connection.name, domain: domain.name }));
      turn = surveying.catch(() => {});
      return domainNode(domain, surveying, redraw);
    });
}

function domainNode(
  domain: Answered<'domains'>[number],
  surveying: Promise<Answered<'survey'>>,
  redraw: (node: TreeNode) => void,
): TreeNode {
  let description = 'probing…';
  const node: TreeNode = {
    key: domain.name,
    item: () => ({ label: domain.name, description, tooltip: domain.title, iconPath: icon(domain.icon) }),
    children: async () => (await surveying).map(childNode),
  };
  void surveying
    .then(
      (children) => `${children.filter(({ availability }) => availability.callable).length} of ${children.length}`,
      () => 'failed',
    )
    .then((counts) => {
      description = counts;
      redraw(node);
    });
  return node;
}
