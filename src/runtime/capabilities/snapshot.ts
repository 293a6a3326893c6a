import { CONNECTION_UNREACHABLE } from '../../errors/reasons/connections';
import type { ProbeResult } from './probe';

const LIFETIME_MS = 300_000;
const STALE_GRACE_MS = 900_000;

export interface Observation extends ProbeResult {
  /** Set when a refresh failed and this older result stands in: why it failed. */
  readonly stale?: string;
}

/**
 * How old a result may be:
 * - `any`: whatever is there. A caller with work to do never waits for a refresh.
 * - `working`: likewise, but a failure is tried again, so that a remedy takes effect at once.
 * - `current`: as `working`, and within its lifetime.
 */
export type Freshness = 'any' | 'working' | 'current';

interface Entry {
  observation?: Observation;
  observedAt: number;
  expired?: boolean;
  running?: Promise<Observation>;
}

/** The probe results of one route. Each probe runs at its first use, once for all callers that wait for it. */
export class Snapshot {
  readonly surveyedDomains = new Set<string>();
  private readonly entries = new Map<string, Entry>();

  observe(id: string, freshness: Freshness, run: () => Promise<ProbeResult>): Observation | Promise<Observation> {
    let entry = this.entries.get(id);
    if (!entry) this.entries.set(id, (entry = { observedAt: 0 }));
    const { observation } = entry;
    const works = observation?.status === 'supported' && !observation.stale;
    const current = works && !entry.expired && Date.now() - entry.observedAt < LIFETIME_MS;
    if (observation && (freshness === 'any' || (freshness === 'working' ? works : current))) return observation;
    return (entry.running ??= this.refresh(entry, run));
  }

  /** Makes the next manifest probe everything again. The results stay, to stand in if that fails. */
  expire(): void {
    for (const entry of this.entries.values()) entry.expired = true;
  }

  observations(): [id: string, Observation][] {
    return [...this.entries].flatMap(([id, { observation }]) =>
      observation ? [[id, observation] as [string, Observation]] : [],
    );
  }

  private async refresh(entry: Entry, run: () => Promise<ProbeResult>): Promise<Observation> {
    const result = await run();
    entry.running = undefined;
    const old = entry.observation;
    const saysNothing = result.reason_code === CONNECTION_UNREACHABLE.name || result.reason_code === 'CAPABILITY_PROBE_PENDING';
    if (saysNothing && old && old.status !== 'unknown' && Date.now() - entry.observedAt < LIFETIME_MS + STALE_GRACE_MS) {
      return (entry.observation = { ...old, stale: result.limitation ?? result.reason_code });
    }
    Object.assign(entry, { observation: result, observedAt: Date.now(), expired: false });
    return result;
  }
}
