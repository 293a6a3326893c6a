import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import { catalogDomain } from './catalog/domain';
import type { Domain } from './child';
import { clusterDomain } from './cluster/domain';
import { governanceDomain } from './governance/domain';
import { lakehouseDomain } from './lakehouse/domain';
import { pipelineDomain } from './pipeline/domain';
import { queryDomain } from './query/domain';
import { inputSchemaOf } from './schemas';
import { searchDomain } from './search/domain';
import { semanticDomain } from './semantic/domain';
import { signatureOf } from './text/signature';
import { writeDomain } from './write/domain';

/** The one list from which tools, manifests, trees and the reference page derive. */
export const DOMAINS: readonly Domain[] = [
  catalogDomain,
  queryDomain,
  clusterDomain,
  pipelineDomain,
  searchDomain,
  governanceDomain,
  lakehouseDomain,
  semanticDomain,
  writeDomain,
];

/** The domains to list for a caller. While the connections cannot be read, none of them allows writes. */
export function offeredDomains(runtime: Runtime, caller: Caller): readonly Domain[] {
  try {
    if (runtime.connections(caller).some(({ settings }) => settings.access === 'write')) return DOMAINS;
  } catch {
    // A call says what is wrong with the file.
  }
  return DOMAINS.filter((domain) => !domain.writes);
}

export function findDomain(name: string): Domain | undefined {
  return DOMAINS.find((domain) => domain.name === name);
}

/** Names the children, with the arguments of the most used. */
export function describeDomain({ summary, children }: Domain): string {
  const names = children.map((child) => child.name + (child.featured ? signatureOf(inputSchemaOf(child), child.featured) : ''));
  return `${summary} child_tool: ${names.join(', ')}`;
}
