import { LRUCache } from 'lru-cache';
import type { MaskSettings } from '../connections/settings';
import { isSensitiveName } from './sensitive-names';
import { isStatementColumn } from './statement-sources';

export const MASKED = '[masked]';

/** The server's own columns that quote values from any table. */
const QUOTING_COLUMNS = patternsOf([
  ...['pg_stats', 'pg_stats_ext', 'pg_stats_ext_exprs'].flatMap((view) =>
    ['most_common_vals', 'most_common_elems', 'histogram_bounds', 'range_bounds_histogram'].map((column) => `${view}.${column}`),
  ),
  ...['pg_statistic.stavalues*', 'pg_statistic_ext_data.stxdmcv', 'pg_statistic_ext_data.stxdexpr', 'pg_largeobject.data'],
  ...['information_schema.column_statistics.histogram', 'mysql.column_stats.m*_value', 'mysql.column_stats.histogram'],
  ...[
    'information_schema.innodb_ft_*.word',
    'information_schema.innodb_locks.lock_data',
    'performance_schema.data_locks.lock_data',
  ],
  ...['performance_schema.events_statements_*.message_text', 'performance_schema.replication_*.*_error_message'],
  ...['performance_schema.error_log.data', 'performance_schema.user_variables_by_thread.variable_value'],
  ...['information_schema.user_variables.variable_value', 'information_schema.foreign_*_options.option_value'],
  ...['information_schema.innodb_trx.trx_last_foreign_key_error', 'information_schema.optimizer_trace.trace'],
  ...['__internal_schema.audit_log.error_message', 'doris_audit_db__.*.error_message', 'cron.job_run_details.return_message'],
  ...['message', 'detail', 'hint', 'context'].map((column) => `gp_toolkit.*gp_log_*.log${column}`),
  ...['min', 'max', 'hot_value', 'buckets'].map((column) => `__internal_schema.*_statistics.${column}`),
]);

/** `exempt` is the owner's word that nothing in it needs masking, not even keys inside it. */
export type Ruling = 'masked' | 'exempt' | 'clear';

/** A connection's `mask`, over the defaults. */
export class MaskRules {
  private static readonly made = new WeakMap<MaskSettings, MaskRules>();
  /** The same for rules that say the same. */
  readonly id: string;
  private readonly rulings = new LRUCache<string, Ruling>({ max: 20_000 });
  private readonly columns;
  private readonly exemptColumns;
  private readonly keys;
  private readonly exemptKeys;

  private constructor(settings: MaskSettings) {
    this.id = JSON.stringify(settings);
    this.columns = patternsOf(settings.columns);
    this.exemptColumns = patternsOf(settings.exemptColumns);
    this.keys = settings.keys.map(wildcard);
    this.exemptKeys = settings.exemptKeys.map(wildcard);
  }

  static of(settings: MaskSettings): MaskRules {
    if (!this.made.has(settings)) this.made.set(settings, new MaskRules(settings));
    return this.made.get(settings)!;
  }

  /** `path` ends in the column's name, after as much as is known of its database, schema and table. */
  column(path: readonly string[], type = ''): Ruling {
    const key = `${path.join('\0')}\0${type}`;
    let ruling = this.rulings.get(key);
    if (!ruling) {
      const sensitive =
        this.columns(path) || QUOTING_COLUMNS(path) || isStatementColumn(path) || isSensitiveName(path.at(-1)!, type);
      this.rulings.set(key, (ruling = this.exemptColumns(path) ? 'exempt' : sensitive ? 'masked' : 'clear'));
    }
    return ruling;
  }

  /** Whether a masked column is someone's SQL, which the owner has not asked to hide whole. */
  holdsStatement(path: readonly string[]): boolean {
    return isStatementColumn(path) && !this.columns(path);
  }

  exemptsFunction(name: string): boolean {
    return this.column([`${name}()`]) === 'exempt';
  }

  /** A key inside JSON, or a field of a Redis hash or stream. */
  hidesField(name: string): boolean {
    return this.column([name]) === 'masked';
  }

  /** A Redis key is judged by each of its parts, as in `user:7:email` or `reset_token:7`. */
  redisKey(key: string): Ruling {
    if (this.exemptKeys.some((pattern) => pattern.test(key))) return 'exempt';
    const parts = key.slice(0, 1024).split(/[:/|.{}]/);
    const named = parts.some((part, index) => this.hidesField(part) && this.hidesField(`${part}_${parts[index + 1] ?? ''}`));
    return named || this.keys.some((pattern) => pattern.test(key)) ? 'masked' : 'clear';
  }
}

function wildcard(pattern: string): RegExp {
  const literal = pattern.replace(/[\\^$.+()[\]{}|]/g, '\\$&');
  return new RegExp(`^${literal.replace(/\*+/g, '.*').replaceAll('?', '.')}$`, 'is');
}

/** Patterns are `column`, `table.column` or `schema.table.column`, and match from the right. */
function patternsOf(patterns: readonly string[]): (path: readonly string[]) => boolean {
  const split = patterns.map((pattern) =>
    pattern
      .replace(/^(\*\.)+/, '')
      .replace(/["`]/g, '')
      .split('.')
      .reverse()
      .map(wildcard),
  );
  return (path) =>
    split.some((parts) => parts.length <= path.length && parts.every((part, index) => part.test(path.at(-1 - index)!)));
}
