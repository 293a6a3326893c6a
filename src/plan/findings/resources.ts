import type { PlanEngine } from '../model';
import { bytes, count, titleOf } from '../wording';
import { remark, severityOf, type Rule } from './finding';

const MEGABYTE = 2 ** 20;

export const spill: Rule = (node, { plan }) => {
  if (!node.spill) return undefined;
  const { bytes: size, batches } = node.spill;
  // Rows take about three times their size on disk when they are held in memory.
  const megabytes = size ? Math.max(8, 2 ** Math.ceil(Math.log2((size * 3) / MEGABYTE))) : 64;
  const buffer = `SET SESSION ${node.role === 'sort' ? 'sort' : 'join'}_buffer_size = ${megabytes * MEGABYTE};`;
  const fixes: Record<PlanEngine, string> = {
    postgres: `SET work_mem = '${Math.min(megabytes, 2048)}MB';`,
    cloudberry: `SET statement_mem = '${Math.min(Math.max(megabytes, 256), 2000)}MB';`,
    mysql: buffer,
    mariadb: buffer,
    doris: `SET exec_mem_limit = ${Math.max(megabytes, 4096) * MEGABYTE};`,
  };
  const figures = [
    size && bytes(size),
    batches && `${count(batches)} ${node.role === 'sort' ? 'merge pass(es)' : 'batches'}`,
  ].filter(Boolean);
  return {
    code: 'PROFILE_SPILL_OBSERVED',
    severity: severityOf(node),
    evidence: `${titleOf(node)} spilled to disk${figures.length > 0 ? `: ${figures.join(' in ')}` : ''}`,
    fix: fixes[plan.engine] + remark('for this session; or pass it fewer rows and columns'),
  };
};

/** A profile need not tell its version. */
const OLDER_SPILL = 'on 2.1 and 3.0 set enable_join_spill, enable_agg_spill or enable_sort_spill';

export const highMemory: Rule = (node) => {
  if ((node.peakMemoryBytes ?? 0) < 1024 * MEGABYTE || node.role === 'scan' || node.role === 'exchange') return undefined;
  return {
    code: 'HIGH_PEAK_MEMORY',
    severity: 'medium',
    evidence: `${titleOf(node)} held ${bytes(node.peakMemoryBytes!)} over all instances`,
    fix: `SET enable_spill = true;${remark(`${OLDER_SPILL}; or pass it fewer rows and columns`)}`,
  };
};
