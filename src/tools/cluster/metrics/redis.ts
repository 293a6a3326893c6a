import { METRICS_UNAVAILABLE } from '../../../errors/reasons/operations';
import { rule } from '../../evidence/findings';
import { ratio, sum } from '../../evidence/records';
import { infoOfNodes, pairsIn } from '../../evidence/redis';
import { chooseNodes, namesLike, numbersOf, type Instruments, type Topic } from './node';
import { connectionFindings, hitFindings } from './rules';

const NEARLY_FULL = rule('MEMORY_NEAR_LIMIT', 'high', 'Redis is near maxmemory, where it evicts keys or refuses writes');
const EVICTING = rule('KEYS_EVICTED', 'medium', 'Keys were dropped to stay under maxmemory');
const SAVE_FAILED = rule('PERSISTENCE_FAILING', 'high', 'The last write to disk failed');
const FRAGMENTED = rule('MEMORY_FRAGMENTED', 'medium', 'The process holds far more memory than its data needs');

const WASTED_BYTES = 100 * 2 ** 20;

export const REDIS_INSTRUMENTS: Instruments = {
  async read(context, ids) {
    return chooseNodes(await infoOfNodes(context, METRICS_UNAVAILABLE), ids).map(({ info, ...node }) => {
      const entries = Object.entries(info);
      const databases = entries.flatMap(([name, text]) => (/^db\d+$/.test(name) ? [pairsIn(text, ',')] : []));
      const failures = entries.filter(([name]) => /^(rdb|aof)_last_.*_status$/.test(name));
      const metrics = numbersOf([
        ...entries,
        ...failures.map(([name, status]) => [name.replace(/status$/, 'failed'), Number(status !== 'ok')] as const),
        ['keys', sum(databases.map((database) => database.keys))],
        ['cache_hit_ratio', ratio(info.keyspace_hits, sum([info.keyspace_hits, info.keyspace_misses]))],
      ]);
      return { ...node, metrics };
    });
  },
  summary: {
    names: namesLike(`uptime_in_seconds (connected|blocked)_clients maxclients instantaneous_ops_per_sec keys used_memory
      total_(commands_processed|error_replies) rejected_connections cache_hit_ratio`),
    findings: (metrics, node) => connectionFindings(node, metrics.connected_clients, metrics.maxclients, 'maxclients'),
  },
  memory: {
    names: namesLike(`used_memory(_(rss|peak|dataset|overhead|scripts))? maxmemory
      mem_(fragmentation_.*|clients_.*|replication_backlog|aof_buffer)`),
    findings: ({ used_memory, maxmemory }, node) => {
      const fix = 'Raise maxmemory, or find what to expire with db_governance.analyze_keyspace.';
      return NEARLY_FULL((ratio(used_memory, maxmemory) ?? 0) >= 0.9, node, { used_memory, maxmemory }, fix);
    },
  },
  cache: {
    names: /^(keyspace_(hits|misses)|cache_hit_ratio|(evicted|expired)_keys|keys|maxmemory|used_memory)$/,
    findings: ({ cache_hit_ratio, keyspace_misses, evicted_keys, maxmemory }, node) => [
      ...EVICTING(evicted_keys, node, { evicted_keys, maxmemory }, 'Unless it is only a cache, raise maxmemory.'),
      ...hitFindings(node, cache_hit_ratio, keyspace_misses, 'Give keys a longer TTL, or raise maxmemory.'),
    ],
  },
};

export const PERSISTENCE: Topic = {
  names: namesLike(`rdb_(changes|bgsave|last_(save_time|bgsave)).* aof_(enabled|rewrite_in.*|(current|base)_size|last_.*failed)
    mem_fragmentation.* active_defrag_running loading`),
  findings(metrics, node) {
    const { mem_fragmentation_ratio = 0, mem_fragmentation_bytes = 0, rdb_changes_since_last_save } = metrics;
    const failed = Object.entries(metrics).some(([name, value]) => /^(rdb|aof)_last_.*_failed$/.test(name) && value > 0);
    const wasteful = mem_fragmentation_ratio > 1.5 && mem_fragmentation_bytes > WASTED_BYTES;
    return [
      ...SAVE_FAILED(
        failed,
        node,
        { rdb_changes_since_last_save },
        "Check the free space and the rights of Redis's dir, then: BGSAVE",
      ),
      ...FRAGMENTED(wasteful, node, { mem_fragmentation_ratio, mem_fragmentation_bytes }, 'CONFIG SET activedefrag yes'),
    ];
  },
};
