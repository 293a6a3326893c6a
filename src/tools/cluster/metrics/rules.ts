import { rule } from '../../evidence/findings';
import { ratio } from '../../evidence/records';

const CROWDED = rule('CONNECTIONS_NEAR_LIMIT', 'high', 'Few connections are left');
const MISSING = rule('CACHE_HIT_RATIO_LOW', 'medium', 'Many reads miss the cache');

export const SPILLING = rule('TEMPORARY_FILES_WRITTEN', 'low', 'Sorts and hashes outgrow their memory and go to disk');

export function connectionFindings(node: string, connections: number | undefined, limit: number | undefined, setting: string) {
  const fix = `Close idle connections or put a pool in front, or raise ${setting}.`;
  return CROWDED((ratio(connections, limit) ?? 0) >= 0.85, node, { connections, limit }, fix);
}

/** A cache that has seen little traffic is only cold. */
export function hitFindings(node: string, hit_ratio: number | undefined, misses: number | undefined, fix: string) {
  return MISSING((misses ?? 0) >= 10_000 && (hit_ratio ?? 1) < 0.9, node, { hit_ratio, misses }, fix);
}
