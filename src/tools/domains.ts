import { catalogDomain } from './catalog/domain';
import type { Domain } from './child';
import { clusterDomain } from './cluster/domain';
import { governanceDomain } from './governance/domain';
import { lakehouseDomain } from './lakehouse/domain';
import { pipelineDomain } from './pipeline/domain';
import { queryDomain } from './query/domain';
import { inputSchemaOf } from './schemas';
import { signatureOf } from './text/signature';

/** The one list from which tools, manifests, trees and the reference page derive. */
export const DOMAINS: readonly Domain[] = [
  catalogDomain,
  queryDomain,
  clusterDomain,
  pipelineDomain,
  governanceDomain,
  lakehouseDomain,
];

export function findDomain(name: string): Domain | undefined {
  return DOMAINS.find((domain) => domain.name === name);
}

/** Names the children, with the arguments of the most used. */
export function describeDomain({ summary, children }: Domain): string {
  const names = children.map((child) => child.name + (child.featured ? signatureOf(inputSchemaOf(child), child.featured) : ''));
  return `${summary} child_tool: ${names.join(', ')}`;
}
