import type { Availability } from '../../runtime/capabilities/availability';
import type { Child, Domain } from '../../tools/child';
import { tooltipOf } from '../plain-text';
import { icon, type TreeNode } from '../trees/node-tree';

export interface ChildNode extends TreeNode {
  readonly connection: string;
  readonly domain: Domain;
  readonly child: Child;
  readonly availability: Availability;
}

const ICONS: Readonly<Record<Availability['status'], [name: string, color: string]>> = {
  available: ['pass', 'testing.iconPassed'],
  degraded: ['warning', 'list.warningForeground'],
  unavailable: ['circle-slash', 'disabledForeground'],
  misconfigured: ['settings-gear', 'list.warningForeground'],
  unknown: ['error', 'list.errorForeground'],
};

export function childNode(connection: string, domain: Domain, child: Child, availability: Availability): ChildNode {
  const {
    status,
    callable,
    reason_code,
    active_variant,
    detected_versions,
    evidence_sources,
    limitations = [],
    remedy,
  } = availability;
  return {
    key: child.name,
    connection,
    domain,
    child,
    availability,
    item: () => ({
      label: child.name,
      description: reason_code,
      iconPath: icon(...ICONS[status]),
      contextValue: ['child', callable && 'callable', remedy && 'fixable'].filter(Boolean).join(' '),
      accessibilityInformation: { label: `${child.name}, ${status}, ${reason_code}` },
      tooltip: tooltipOf(
        `${child.description}\n`,
        `${status}: ${reason_code}`,
        ...limitations,
        remedy && `Fix: ${remedy}`,
        active_variant && `Variant: ${active_variant}`,
        detected_versions && `Version: ${[...new Set(Object.values(detected_versions).flat())].join(', ')}`,
        evidence_sources && `Evidence: ${evidence_sources.join(', ')}`,
      ),
    }),
  };
}
