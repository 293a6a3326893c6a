import { observe } from '../../runtime/capabilities/availability';
import type { Probe, ProbeResult } from '../../runtime/capabilities/probe';
import type { Database } from '../../runtime/database';
import { NATIVE_LINEAGE } from './native';

/** Why native lineage cannot be used, if it cannot. */
export async function nativeObstacle(database: Database): Promise<ProbeResult | undefined> {
  for (const probe of NATIVE_LINEAGE) {
    const result = await observe(probe, database, 'working');
    if (result.status !== 'supported') return result;
  }
  return undefined;
}

/** From 4.0.6 Doris can record lineage itself, so inference is second best. */
export const NATIVE_PREFERRED: Probe = {
  id: 'native_lineage_preferred',
  provider: true,
  async run(database) {
    const obstacle = await nativeObstacle(database);
    const limitation = `Lineage is inferred from SQL, and not recorded by Doris. ${obstacle?.limitation ?? ''}`.trim();
    return obstacle && { ...obstacle, status: 'degraded', limitation };
  },
};
