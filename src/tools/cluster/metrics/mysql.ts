import { sql } from '../../../sql/template';
import { isTrue, ratio, textOf, type Row } from '../../evidence/records';
import { read, readOptional } from '../../evidence/sources';
import { chooseNodes, namesLike, numbersOf, type Instruments } from './node';
import { connectionFindings, hitFindings, SPILLING } from './rules';

const SETTINGS = sql`SHOW GLOBAL VARIABLES WHERE variable_name REGEXP
  '^(hostname|read_only|max_connections|table_open_cache)$|(buffer|buffer_pool|_table|thread_cache|query_cache)_size$'`;

export const MYSQL_INSTRUMENTS: Instruments = {
  async read(context, ids) {
    const pairs = (rows: Row[]) => rows.map((row) => [String(row.variable_name), row.value] as const);
    const status = pairs(await read(context, 'SHOW GLOBAL STATUS', sql`SHOW GLOBAL STATUS`));
    const { hostname, read_only, ...settings } = Object.fromEntries(
      pairs(await readOptional(context, 'SHOW GLOBAL VARIABLES', SETTINGS)),
    );
    const { Innodb_buffer_pool_read_requests: requests = 0, Innodb_buffer_pool_reads: misses = 0 } = numbersOf(status);
    const metrics = numbersOf([...status, ...Object.entries(settings), ['cache_hit_ratio', ratio(requests - misses, requests)]]);
    return chooseNodes(
      [{ role: isTrue(read_only) ? 'replica' : 'source', node_id: 'local', host: textOf(hostname), metrics }],
      ids,
    );
  },
  summary: {
    names: namesLike(`Uptime Questions Slow_queries Threads_(connected|running) max_connections Aborted_(clients|connects)
      cache_hit_ratio Select_full_join Com_(select|insert|update|delete) Innodb_row_lock_(current_)?waits`),
    findings: (metrics, node) => connectionFindings(node, metrics.Threads_connected, metrics.max_connections, 'max_connections'),
  },
  memory: {
    names:
      /^[a-z_]+(buffer|pool|table)_size$|^(Innodb_buffer_pool_bytes|Memory_used$|Created_tmp_|Threads_connected|max_connections)/,
    findings: ({ Created_tmp_disk_tables: on_disk = 0, Created_tmp_tables: in_all = 0, tmp_table_size }, node) => {
      const fix = 'Raise tmp_table_size, or keep TEXT and BLOB columns out of GROUP BY and DISTINCT.';
      return SPILLING(on_disk >= 10_000 && on_disk > in_all / 4, node, { on_disk, in_all, tmp_table_size }, fix);
    },
  },
  cache: {
    names: namesLike(`cache_hit_ratio innodb_buffer_pool_size table_open_cache Table_open_cache_(hits|misses)
      Innodb_buffer_pool_(pages_(data|dirty|free|total)|read_requests|reads|wait_free)`),
    findings: (metrics, node) =>
      hitFindings(node, metrics.cache_hit_ratio, metrics.Innodb_buffer_pool_reads, 'Raise innodb_buffer_pool_size.'),
  },
};
