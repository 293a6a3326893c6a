import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import type { Child, Domain } from './child';
import { inputSchemaOf } from './schemas';
import { signatureOf } from './text/signature';

/** Building the schemas of all children would be a fifth of the start, so each domain's are built at their first use. */
function domainOf(heading: Omit<Domain, 'children'>, load: () => { CHILDREN: readonly Child[] }): Domain {
  let children: readonly Child[] | undefined;
  return {
    ...heading,
    get children() {
      return (children ??= load().CHILDREN);
    },
  };
}

/* eslint-disable @typescript-eslint/no-require-imports -- Only `require` is both lazy and synchronous. */
/** The one list from which tools, manifests, trees and the reference page derive. */
export const DOMAINS: readonly Domain[] = [
  domainOf(
    {
      name: 'db_catalog',
      title: 'Database Catalog',
      summary: 'Database schemas; start with get_schema_context. Any db_ tool without child_tool gives its arguments.',
      icon: 'library',
    },
    () => require('./catalog/children'),
  ),
  domainOf(
    {
      name: 'db_query',
      title: 'Database Query',
      summary: 'Run read-only SQL; find why it is slow.',
      icon: 'play',
    },
    () => require('./query/children'),
  ),
  domainOf(
    {
      name: 'db_cluster',
      title: 'Database Cluster',
      summary: 'Server health.',
      icon: 'server',
    },
    () => require('./cluster/children'),
  ),
  domainOf(
    {
      name: 'db_pipeline',
      title: 'Database Pipelines',
      summary: 'Data flow.',
      icon: 'git-merge',
    },
    () => require('./pipeline/children'),
  ),
  domainOf(
    {
      name: 'db_search',
      title: 'Database Search',
      summary: 'Find rows by meaning or keyword.',
      icon: 'search',
    },
    () => require('./search/children'),
  ),
  domainOf(
    {
      name: 'db_governance',
      title: 'Database Governance',
      summary: 'Data quality, lineage, access.',
      icon: 'law',
    },
    () => require('./governance/children'),
  ),
  domainOf(
    {
      name: 'db_lakehouse',
      title: 'Database Lakehouse',
      summary: 'External and JSON data.',
      icon: 'cloud',
    },
    () => require('./lakehouse/children'),
  ),
  domainOf(
    {
      name: 'db_semantic',
      title: 'Database Semantic Layer',
      summary: 'Business metrics by name.',
      icon: 'graph',
    },
    () => require('./semantic/children'),
  ),
  domainOf(
    {
      name: 'db_write',
      title: 'Database Write',
      summary: 'Change data; the person approves each statement.',
      icon: 'edit',
      writes: true,
      when: 'sluice.writesAllowed',
    },
    () => require('./write/children'),
  ),
];
/* eslint-enable @typescript-eslint/no-require-imports */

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
