import satisfies from 'semver/functions/satisfies';
import type { EngineName, Server } from '../../engines/session';
import { PERMISSION_DENIED } from '../../errors/reasons/calls';
import { ENGINE_NOT_SUPPORTED } from '../../errors/reasons/connections';
import { hasReason, messageOf, SluiceError } from '../../errors/sluice-error';
import { sql } from '../../sql/template';
import type { Database } from '../database';
import { MINIMUM_VERSIONS } from './certification';
import { clusterVersions, detectedVersions, distinctVersions } from './doris-nodes';
import { probeTimeout, runProbe, type Probe } from './probe';
import type { Freshness, Observation } from './snapshot';

/** What one way of running a child needs. */
export interface Requirements {
  readonly name: string;
  readonly engines: readonly EngineName[];
  /** Ranges such as `>=4.0.7,<4.1.0`, of which one must hold. */
  readonly versions?: readonly string[];
  readonly deploymentModes?: readonly string[];
  /** Tried in order. A version alone proves nothing, so the server must answer even when this is empty. */
  readonly probes?: readonly Probe[];
  /** The variant still answers, with less, while a probe is degraded. */
  readonly callableWhenDegraded?: boolean;
  /** On Doris, every living node has to be of one version. */
  readonly spansNodes?: boolean;
}

export interface Availability {
  status: 'available' | 'degraded' | 'unavailable' | 'misconfigured' | 'unknown';
  callable: boolean;
  reason_code: string;
  active_variant?: string;
  detected_versions?: Record<string, string[]>;
  evidence_sources?: string[];
  limitations?: string[];
  remedy?: string;
}

/** When every variant fails, the failure that says most is reported. */
const TELLING_ORDER: readonly Availability['status'][] = ['misconfigured', 'degraded', 'unknown', 'unavailable'];

export const SERVER_ANSWERS: Probe = {
  id: 'query_execution_readable',
  async run(database) {
    const reader = database.reader({}, probeTimeout(database));
    if (database.server.engine !== 'redis') return void (await reader.select(sql`SELECT 1`));
    // An ACL of reads alone lacks PING, and its refusal is an answer too.
    await reader.select(sql`PING`).catch((error) => hasReason(error, PERMISSION_DENIED) || Promise.reject(error));
  },
};

/** The first variant whose needs are met wins. */
export async function assess(variants: readonly Requirements[], database: Database, freshness: Freshness): Promise<Availability> {
  const { engine, product, version } = database.server;
  const onDoris = engine === 'doris' ? variants.find((variant) => variant.engines.includes(engine)) : undefined;
  const nodes = onDoris && (await clusterVersions(database, freshness, onDoris.spansNodes === true));
  const server = nodes ? { ...database.server, version: nodes.master } : database.server;
  const detected = version ? { detected_versions: { server: [version], ...(nodes && detectedVersions(nodes)) } } : {};
  if (nodes?.mixed && onDoris?.spansNodes) {
    const limitation = `The living nodes run ${distinctVersions(nodes).join(', ')}.`;
    return {
      ...notCallable('unavailable', 'MIXED_SERVER_VERSIONS', limitation, 'Bring every node to one version.'),
      ...detected,
    };
  }
  const failures: Availability[] = [];
  for (const variant of variants) {
    if (!variant.engines.includes(engine)) continue;
    const availability = {
      ...(staticFailure(variant, server) ?? (await probed(variant, database, freshness))),
      ...detected,
    };
    if (availability.callable) return availability;
    failures.push(availability);
  }
  failures.sort((a, b) => TELLING_ORDER.indexOf(a.status) - TELLING_ORDER.indexOf(b.status));
  return failures[0] ?? notCallable('unavailable', ENGINE_NOT_SUPPORTED.name, `This has no meaning on ${product}.`);
}

/** For every child of a connection whose server could not be reached or identified. */
export function unidentified(error: SluiceError): Availability {
  const status =
    error.reason === ENGINE_NOT_SUPPORTED ? 'unavailable' : error.reason.status === 503 ? 'unknown' : 'misconfigured';
  return notCallable(status, error.reason.name.replace('*', 'CONNECTION'), messageOf(error), error.details.hint);
}

function staticFailure({ versions, deploymentModes }: Requirements, server: Server): Availability | undefined {
  const { engine, product, version, deploymentMode } = server;
  const minimum = MINIMUM_VERSIONS[engine];
  if (!version && versions) return notCallable('unknown', 'SERVER_VERSION_UNKNOWN', `The version of ${product} cannot be read.`);
  if (version && minimum && !inRange(version, `>=${minimum}`)) {
    return notCallable(
      'unavailable',
      'SERVER_VERSION_BELOW_MINIMUM',
      `This is ${product} ${version}.`,
      `Upgrade to ${minimum} or later.`,
    );
  }
  if (version && versions && !versions.some((range) => inRange(version, range))) {
    const remedy = `Use ${product} ${versions.join(' or ')}.`;
    return notCallable('unavailable', 'VERSION_RANGE_NOT_MATCHED', `This is ${product} ${version}.`, remedy);
  }
  if (!deploymentModes || deploymentModes.includes(deploymentMode)) return undefined;
  const limitation = `This needs the deployment mode ${deploymentModes.join(' or ')}.`;
  return deploymentMode === 'unknown'
    ? notCallable('unknown', 'DEPLOYMENT_MODE_UNKNOWN', limitation)
    : notCallable('unavailable', 'DEPLOYMENT_MODE_NOT_SUPPORTED', limitation);
}

const rangeVerdicts = new Map<string, boolean>();

function inRange(version: string, range: string): boolean {
  const key = `${version} ${range}`;
  if (!rangeVerdicts.has(key)) rangeVerdicts.set(key, satisfies(version, range.replaceAll(',', ' ')));
  return rangeVerdicts.get(key)!;
}

async function probed(variant: Requirements, database: Database, freshness: Freshness): Promise<Availability> {
  // A call is its own proof that the server answers; a manifest has to ask.
  const probes = freshness === 'current' ? [SERVER_ANSWERS, ...(variant.probes ?? [])] : (variant.probes ?? []);
  const evidence_sources = ['version_probe', SERVER_ANSWERS.id, ...(variant.probes ?? []).map((probe) => probe.id)];
  const limitations = new Set<string>();
  let remedy: string | undefined;
  for (const probe of probes) {
    const { status, reason_code, limitation, stale, remedy: advice } = await observe(probe, database, freshness);
    if (status !== 'supported' && !(status === 'degraded' && variant.callableWhenDegraded)) {
      return {
        ...notCallable(status === 'unsupported' ? 'unavailable' : status, reason_code, limitation, advice),
        evidence_sources,
      };
    }
    if (status === 'degraded') limitations.add(limitation ?? reason_code);
    if (stale) limitations.add(`The snapshot is stale, because its refresh failed: ${stale}`);
    remedy ??= advice;
  }
  const callable = { callable: true, active_variant: variant.name, evidence_sources };
  if (limitations.size === 0) return { status: 'available', reason_code: 'CAPABILITY_AVAILABLE', ...callable };
  const degraded = { limitations: [...limitations], ...(remedy && { remedy }) };
  return { status: 'degraded', reason_code: 'CAPABILITY_AVAILABLE_DEGRADED', ...callable, ...degraded };
}

export function observe(probe: Probe, database: Database, freshness: Freshness): Observation | Promise<Observation> {
  if (probe.provider) return runProbe(probe, database);
  return database.connection.snapshot.observe(probe.id, freshness, () => runProbe(probe, database.shared()));
}

function notCallable(status: Availability['status'], reason_code: string, limitation?: string, remedy?: string): Availability {
  return { status, callable: false, reason_code, ...(limitation && { limitations: [limitation] }), ...(remedy && { remedy }) };
}
