import * as z from 'zod';
import { nearestNames } from '../../runtime/schema/nearest-names';
import { distinct, name } from '../arguments';
import type { Context } from '../child';
import { findings } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS } from '../evidence/operation';
import { POSTGRES_12, TRACK_COUNTS } from '../evidence/probes';
import { among } from '../evidence/records';
import { INFO_ALLOWED } from '../evidence/redis';
import { warn } from '../evidence/sources';
import { ANY_METRICS, DORIS_INSTRUMENTS, metricsPresent } from './metrics/doris';
import { MYSQL_INSTRUMENTS } from './metrics/mysql';
import { node_ids, nodes, report, type Instruments } from './metrics/node';
import { POSTGRES_INSTRUMENTS } from './metrics/postgres';
import { REDIS_INSTRUMENTS } from './metrics/redis';

const input = z.strictObject({
  metric_names: distinct(name).max(100).optional().describe('Default: a summary'),
  node_ids,
  window: name.optional().describe('Unused: servers keep no history'),
});

export const getMonitoringMetrics = defineOperation({
  name: 'get_monitoring_metrics',
  title: 'Metrics',
  description: "Each node's counters and gauges.",
  input,
  output: z.object({ nodes, findings }),
  variants: [
    { ...ON_POSTGRES, name: 'statistics_views', probes: [POSTGRES_12, TRACK_COUNTS], run: measuring(POSTGRES_INSTRUMENTS) },
    { ...ON_MYSQL, name: 'status_counters', run: measuring(MYSQL_INSTRUMENTS) },
    {
      ...ON_DORIS,
      name: 'observability_4_0_7',
      versions: ['>=4.0.7,<4.1.0'],
      probes: [
        ...ANY_METRICS,
        metricsPresent('enhanced_metrics_present', /connection.*limit/, /routine_load/, /file_cache.*queue/),
      ],
      run: measuring(DORIS_INSTRUMENTS),
    },
    { ...ON_DORIS, name: 'base_metrics', probes: ANY_METRICS, run: measuring(DORIS_INSTRUMENTS) },
    { ...ON_REDIS, name: 'info', probes: [INFO_ALLOWED], run: measuring(REDIS_INSTRUMENTS) },
  ],
});

function measuring(instruments: Instruments) {
  return async ({ metric_names, node_ids, window }: z.output<typeof input>, context: Context) => {
    if (window) warn(context, 'The server keeps no history, so window was not applied. Counters run from their last reset.');
    const all = await instruments.read(context, node_ids);
    const known = all.flatMap((node) => Object.keys(node.metrics));
    for (const name of metric_names?.filter((name) => !among(known, name)) ?? []) {
      warn(context, `No node has the metric ${name}. Nearest: ${nearestNames(name, known).join(', ') || 'none'}.`);
    }
    return report(context, all, instruments.summary, metric_names && ((name) => among(metric_names, name)));
  };
}
