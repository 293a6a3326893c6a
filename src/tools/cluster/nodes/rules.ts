import { rule } from '../../evidence/findings';
import { amount, type Fields } from '../../evidence/records';

export const LAG_BYTES = 16 * 2 ** 20;
export const LAG_SECONDS = 10;

export const NODE_DOWN = rule('NODE_DOWN', 'high', 'The node is not serving');
export const STOPPED = rule('REPLICATION_STOPPED', 'high', "The replica is not applying its source's changes");
const LAGGING = rule('REPLICA_LAGGING', 'medium', 'The replica is behind its source');

export function lagFindings(node: unknown, { lag_bytes, lag_seconds }: Fields, fix: string) {
  const behind = (amount(lag_bytes) ?? 0) >= LAG_BYTES || (amount(lag_seconds) ?? 0) >= LAG_SECONDS;
  return LAGGING(behind, node, { lag_bytes, lag_seconds }, fix);
}
