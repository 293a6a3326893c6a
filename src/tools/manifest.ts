import { createHash } from 'node:crypto';
import type { Server } from '../engines/session';
import { CANCELLED } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import type { Caller } from '../runtime/caller';
import { unlessCancelled } from '../runtime/cancellation';
import { assess, unidentified, type Availability } from '../runtime/capabilities/availability';
import { CERTIFIED_VERSIONS, MINIMUM_VERSIONS } from '../runtime/capabilities/certification';
import type { Freshness } from '../runtime/capabilities/snapshot';
import type { Connection } from '../runtime/connection';
import { Database } from '../runtime/database';
import type { Child, Domain } from './child';
import { inputSchemaOf } from './schemas';
import { CALL_DENIED, mayCall } from './scopes';
import { escapeText } from './text/escape';
import { signatureOf, type JsonSchema } from './text/signature';

export interface ManifestEntry {
  name: string;
  title: string;
  description: string;
  input_schema: JsonSchema;
  output_schema: { type: 'object' };
  version_support: { rule_id: string; supported_ranges: string[]; tested_versions?: readonly string[] };
  availability: Availability;
  annotations: Record<string, boolean>;
}

export interface Manifest {
  mode: 'manifest';
  domain: string;
  manifest_version: string;
  generated_at: string;
  children: ManifestEntry[];
}

/** A domain's children on one connection, as they stand. */
export interface Survey {
  domain: Domain;
  connection: Connection;
  server: Server | undefined;
  children: [Child, Availability][];
  version: string;
}

const LOCAL: Availability = {
  status: 'available',
  callable: true,
  reason_code: 'CAPABILITY_AVAILABLE',
  active_variant: 'local',
  evidence_sources: ['catalog_contract'],
};

const annotationsOf = ({ writes = false }: Domain) => ({
  read_only: !writes,
  idempotent: !writes,
  destructive: writes,
  open_world: false,
  requires_confirmation: writes,
});

export async function survey(domain: Domain, connection: Connection, caller: Caller, freshness: Freshness): Promise<Survey> {
  let database: Database | undefined;
  let failure = LOCAL;
  try {
    database = new Database(connection, await connection.server(caller.signal), caller);
  } catch (error) {
    if (!(error instanceof SluiceError) || error.reason === CANCELLED) throw error;
    failure = unidentified(error);
  }
  // One child at a time, so that a domain's probes never hold more than one of the pool's sessions.
  const children: Survey['children'] = [];
  const probing = async () => {
    for (const child of domain.children) {
      if (!mayCall(caller, domain, child)) children.push([child, CALL_DENIED]);
      else if (!('variants' in child)) children.push([child, LOCAL]);
      else children.push([child, database ? await assess(child.variants, database, freshness) : failure]);
    }
  };
  await unlessCancelled(probing(), caller.signal);

  connection.snapshot.surveyedDomains.add(domain.name);
  const server = database?.server;
  const states = children.map(([{ name }, { callable, reason_code, active_variant }]) => [
    name,
    callable,
    callable || reason_code,
    active_variant,
  ]);
  const identity = [connection.name, server?.engine, server?.version, server?.user, server?.database];
  const digest = createHash('sha256').update(JSON.stringify([identity, states]));
  return { domain, connection, server, children, version: `${shortName(domain)}.${digest.digest('hex').slice(0, 12)}` };
}

export const shortName = (domain: Domain) => domain.name.replace(/^db_/, '');

const productOf = (server: Server | undefined) => server && `${server.product} ${server.version ?? ''}`.trim();

export function toManifest({ domain, server, children, version }: Survey): Manifest {
  const entries = children.map(([child, availability]): ManifestEntry => {
    const variants =
      'variants' in child ? child.variants.filter((variant) => server && variant.engines.includes(server.engine)) : [];
    const ranges = variants.flatMap((variant) => variant.versions ?? `>=${MINIMUM_VERSIONS[server!.engine] ?? '0.0.0'}`);
    const facts = [productOf(server), availability.active_variant].filter(Boolean);
    const state = facts.length > 0 ? facts.join(' | ') : availability.reason_code.toLowerCase().replaceAll('_', ' ');
    return {
      name: child.name,
      title: child.title,
      description: `[${availability.status.toUpperCase()} | ${state}] ${child.description}`,
      input_schema: inputSchemaOf(child),
      output_schema: { type: 'object' },
      version_support: {
        rule_id: `${domain.name}.${child.name}`,
        supported_ranges: [...new Set(ranges)],
        ...(variants.length > 0 && { tested_versions: CERTIFIED_VERSIONS[server!.engine] }),
      },
      availability,
      annotations: annotationsOf(domain),
    };
  });
  return {
    mode: 'manifest',
    domain: domain.name,
    manifest_version: version,
    generated_at: new Date().toISOString(),
    children: entries,
  };
}

/** An argument is described where it first appears, and a reason that several children share is given once. */
export function renderManifest({ domain, connection, server, children, version }: Survey): string {
  const lines = [
    `# ${domain.name} on ${escapeText(connection.name)}${server ? ` (${productOf(server)})` : ''}, manifest_version ${version}`,
  ];
  const said = new Set<string>();
  const sayOnce = (text: string) => said.size < said.add(text).size && lines.push(` ${escapeText(text)}`);
  for (const [child, { callable, status, reason_code, limitations = [], remedy }] of children) {
    const schema = inputSchemaOf(child);
    const state = status === 'available' ? '' : ` [${status} ${reason_code}]`;
    lines.push(callable ? `${child.name} ${signatureOf(schema)}${state} ${child.description}` : `${child.name}${state}`);
    for (const [name, { description }] of callable ? Object.entries(schema.properties ?? {}) : []) {
      if (description) sayOnce(`${name}: ${description}`);
    }
    limitations.forEach(sayOnce);
    if (remedy) sayOnce(`Remedy: ${remedy}`);
  }
  return lines.join('\n');
}
