import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { EVIDENCE_UNAVAILABLE } from '../../errors/reasons/operations';
import { SluiceError } from '../../errors/sluice-error';
import { distinct } from '../arguments';
import { findings, type Finding } from '../evidence/findings';
import { defineOperation, runPart } from '../evidence/operation';
import type { Fields } from '../evidence/records';
import { gather } from '../evidence/sources';
import { getCacheStatus } from './get-cache-status';
import { getCompactionStatus } from './get-compaction-status';
import { getMemoryStats } from './get-memory-stats';
import { getMonitoringMetrics } from './get-monitoring-metrics';
import { listActiveTasks } from './list-active-tasks';
import { listClusterNodes } from './list-cluster-nodes';

const FEW = { limit: 10 };
const SECTIONS = {
  nodes: [listClusterNodes, {}],
  tasks: [listActiveTasks, FEW],
  metrics: [getMonitoringMetrics, {}],
  memory: [getMemoryStats, {}],
  cache: [getCacheStatus, {}],
  compaction: [getCompactionStatus, FEW],
} as const;

const section = z.enum(Object.keys(SECTIONS) as (keyof typeof SECTIONS)[]);

export const getClusterOverview = defineOperation({
  name: 'get_cluster_overview',
  title: 'Overview',
  description: 'Start here: the findings and main figures of the next six.',
  input: z.strictObject({ include: distinct(section).optional() }),
  output: z.looseObject({ findings }),
  variants: [
    {
      name: 'cluster_summary',
      engines: [...SQL_ENGINES, 'redis'],
      async run({ include = section.options }, context) {
        const sections: Fields = {};
        const sources = include.map((name) => async () => {
          const [child, args] = SECTIONS[name];
          const warnings: string[] = [];
          try {
            const { findings, ...data } = await runPart<{ findings: Finding[] }>(child, args, { ...context, warnings });
            sections[name] = { status: warnings.length > 0 ? 'partial' : 'success', data };
            context.warnings.push(...warnings.filter((text) => !context.warnings.includes(text)));
            return findings;
          } catch (error) {
            if (error instanceof SluiceError)
              sections[name] = { status: 'unavailable', reason_code: error.reason.name.replace('*', 'CLUSTER') };
            throw error;
          }
        });
        return { findings: await gather(context, EVIDENCE_UNAVAILABLE, sources), ...sections };
      },
    },
  ],
});
