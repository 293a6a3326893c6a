import type { Loosening } from '../../runtime/connections/store';
import { ACCESS_WORDS, shownUrl } from '../connections/labels';
import { tooltipOf } from '../plain-text';
import type { NamedConnection, Sluice } from '../sluice';
import { icon, type TreeNode } from '../trees/node-tree';
import type { ExplorerNode } from './explorer-node';

export function connectionNode(sluice: Sluice, { name, settings }: NamedConnection): ExplorerNode {
  const active = sluice.active?.name === name;
  return {
    key: name,
    connection: name,
    sqlName: name,
    item: () => ({
      label: name,
      description: `${active ? 'active · ' : ''}${ACCESS_WORDS[settings.access]}`,
      tooltip: tooltipOf(shownUrl(settings.url), ACCESS_WORDS[settings.access]),
      iconPath: icon('plug', active ? 'charts.green' : undefined),
      contextValue: `connection ${settings.access === 'none' ? 'withheld' : 'granted'}`,
    }),
    children: async () =>
      (await import('./scope-nodes')).serverChildren({ backend: sluice.backend, connection: name, scope: {} }),
  };
}

export function looseningNode({ name }: Loosening): TreeNode {
  return {
    key: `waiting ${name}`,
    item: () => ({
      label: name,
      description: 'a change waits for your review',
      iconPath: icon('warning', 'list.warningForeground'),
      command: { command: 'sluice.reviewChanges', title: 'Review' },
    }),
  };
}
