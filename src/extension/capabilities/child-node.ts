import type { Availability } from '../../runtime/capabilities/availability';
import type { Answered } from '../backend-thread';
import { tooltipOf } from '../plain-text';
import { icon, type TreeNode } from '../trees/node-tree';

type Surveyed = Answered<'survey'>[number];

export type ChildNode = TreeNode & Surveyed;

const ICONS: Readonly<Record<Availability['status'], [name: string, color: string]>> = {
  available: ['pass', 'testing.iconPassed'],
  degraded: ['warning', 'list.warningForeground'],
  unavailable: ['circle-slash', 'disabledForeground'],
  misconfigured: ['settings-gear', 'list.warningForeground'],
  unknown: ['error', 'list.errorForeground'],
};

export function childNode(surveyed: Surveyed): ChildNode {
  const { child, availability } = surveyed;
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
    ...surveyed,
    key: child.name,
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
