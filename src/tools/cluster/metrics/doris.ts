import { dataOf, type HttpOptions } from '../../../engines/doris/http';
import { fieldsOf } from '../../../engines/doris/records';
import { httpOf } from '../../../engines/doris/server';
import type { Address } from '../../../engines/hosts';
import { unlessRefused } from '../../../engines/refusals';
import { OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../../errors/reasons/calls';
import { HTTP_INVALID_RESPONSE } from '../../../errors/reasons/doris';
import { METRICS_UNAVAILABLE } from '../../../errors/reasons/operations';
import { adviceOf, hasReason, SluiceError } from '../../../errors/sluice-error';
import type { Probe } from '../../../runtime/capabilities/probe';
import type { Database } from '../../../runtime/database';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { anyProbe, DORIS_ADMIN, wanted } from '../../evidence/probes';
import { consult, gather } from '../../evidence/sources';
import { chooseNodes, namesLike, type Instruments, type Metrics, type Topic } from './node';
import { readPrometheus } from './prometheus';

type Role = 'fe' | 'be';

const PROBE_TIMEOUT_MS = 2000;
const HIGH_SCORE = 100;
const BACKLOG = rule('COMPACTION_SCORE_HIGH', 'medium', 'Tablets gain versions faster than compaction merges them');

const addressesOf = ({ server }: Database, role: Role) => httpOf(server)[role === 'fe' ? 'frontends' : 'backends'];

async function scrape({ server }: Database, address: Address, options: HttpOptions): Promise<Metrics> {
  const text = await httpOf(server).text(address, '/metrics', options);
  // A refusal comes as JSON, with the status 200.
  if (text.startsWith('{')) dataOf(text);
  const metrics = readPrometheus(text);
  if (Object.keys(metrics).length > 0) return metrics;
  throw new SluiceError(HTTP_INVALID_RESPONSE, `${address.host}:${address.port} sent no metrics.`);
}

/** One node that answers is enough. */
function endpointProbe(role: Role): Probe {
  const setting = role === 'fe' ? 'http_port' : 'be_http_port';
  return {
    id: `${role}_metrics`,
    async run(database) {
      const addresses = addressesOf(database, role);
      if (addresses.length === 0) {
        const limitation = 'The password goes only to hosts that the URL names, and it names no backend.';
        return {
          status: 'misconfigured',
          reason_code: 'METRICS_ENDPOINT_NOT_CONFIGURED',
          limitation,
          remedy: 'Add be_hosts=HOST,HOST to the URL.',
        };
      }
      const attempts = addresses.map((address) => scrape(database, address, { timeoutMs: PROBE_TIMEOUT_MS }));
      const failure = await Promise.any(attempts).then(
        () => undefined,
        ({ errors }: AggregateError) => errors[0] as Error,
      );
      if (!failure) return undefined;
      const limitation = adviceOf(failure);
      if (hasReason(failure, PERMISSION_DENIED)) {
        return {
          status: 'unknown',
          reason_code: 'METRICS_ENDPOINT_PERMISSION_DENIED',
          limitation,
          remedy: DORIS_ADMIN(database.server),
        };
      }
      const remedy = `Set ${setting} in the URL to the node's HTTP port.`;
      return hasReason(failure, OBJECT_NOT_FOUND)
        ? { status: 'unsupported', reason_code: 'METRICS_ENDPOINT_UNSUPPORTED', limitation, remedy }
        : { status: 'unknown', reason_code: 'CLUSTER_HTTP_PROBE_FAILED', limitation, remedy };
    },
  };
}

export const BE_METRICS = endpointProbe('be');
export const ANY_METRICS = [
  anyProbe('metrics_endpoints_readable', endpointProbe('fe'), BE_METRICS),
  wanted(BE_METRICS, "No backend's metrics can be read."),
];

/** Holds if, between them, the first FE and the first BE report a metric of each kind. */
export function metricsPresent(id: string, ...kinds: RegExp[]): Probe {
  return {
    id,
    async run(database) {
      const addresses = (['fe', 'be'] as const).flatMap((role) => addressesOf(database, role).slice(0, 1));
      const all = await Promise.all(addresses.map((address) => scrape(database, address, { timeoutMs: PROBE_TIMEOUT_MS })));
      const present = (kind: RegExp) => all.flatMap(Object.keys).some((name) => kind.test(name));
      return kinds.every(present) ? undefined : { status: 'unsupported', reason_code: 'PROBE_OBJECT_OR_SYNTAX_UNSUPPORTED' };
    },
  };
}

/** A node goes by the id that the cluster gives it. An account that may not list nodes gets their addresses. */
async function identified({ database }: Context, role: Role) {
  const addresses = addressesOf(database, role);
  const listing = role === 'fe' ? sql`SHOW FRONTENDS` : sql`SHOW BACKENDS`;
  const listed = (addresses.length > 0 && (await unlessRefused(fieldsOf(database.reader(), listing)))) || [];
  return addresses.map(({ host, port }) => {
    const onHost = listed.filter((row) => (row.host ?? row.ip) === host);
    const row = onHost.length === 1 ? onHost[0] : onHost.find(({ httpport }) => Number(httpport) === port);
    return { role, node_id: row?.backendid ?? row?.name ?? `${host}:${port}`, host, port };
  });
}

export const COMPACTION: Topic = {
  names: /compaction/,
  findings(metrics, node) {
    const scores = Object.entries(metrics as Metrics).filter(([name]) => /max_compaction_score$/.test(name));
    const score = Math.max(
      0,
      ...scores.flatMap(([, metric]) => (Array.isArray(metric) ? metric.map(({ value }) => value) : metric)),
    );
    return BACKLOG(score >= HIGH_SCORE, node, { score }, 'Load in fewer, larger batches, or turn group commit on.');
  },
};

export const DORIS_INSTRUMENTS: Instruments = {
  async read(context, ids, only) {
    const { database, caller } = context;
    const all = [...(only ? [] : await identified(context, 'fe')), ...(await identified(context, 'be'))];
    if (all.length === 0)
      throw new SluiceError(METRICS_UNAVAILABLE, 'The URL names no backend.', { hint: 'Add be_hosts to it.' });
    // All are asked at once, so that several silent nodes cost one wait.
    const sources = chooseNodes(all, ids).map(({ port, ...node }) => {
      const scraping = () => scrape(database, { host: node.host, port }, { signal: caller.signal });
      const pending = consult(context, `${node.role} ${node.node_id} /metrics`, scraping).then((metrics) => [
        { ...node, metrics },
      ]);
      pending.catch(() => {});
      return () => pending;
    });
    return gather(context, METRICS_UNAVAILABLE, sources);
  },
  summary: {
    names: namesLike(`doris_fe_(query_(total|err|latency_ms)|(connection|request)_total|tablet_status_count|txn_counter|edit_log)
      doris_fe_(report_queue_size|(tablet_max|max_tablet)_compaction_score) jvm_heap_size_bytes jvm_(old|young)_gc
      doris_be_(cpu|memory_allocated_bytes|disks_(local_used|total)_capacity|stream_load|engine_requests_total)
      doris_be_(process_fd_num_used|network_(receive|send)_bytes)`),
    findings: COMPACTION.findings,
  },
  memory: { names: /memory|mem_tracker|memtable|jemalloc/ },
  cache: { names: /cache/ },
};
