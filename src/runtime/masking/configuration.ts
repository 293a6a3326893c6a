import type { RowSet } from '../../engines/rows';
import type { Call } from '../../sql/outline/outline';
import { withoutConnectionPasswords, withoutSecrets } from '../../sql/secrets';
import type { Database } from '../database';
import { MASKED } from './rules';
import { isSecretSetting } from './server-settings';

/** The server's own texts that can hold a credential: a replica's `primary_conninfo`, or a view that calls `dblink`. */
export type Configuration = 'settings' | 'definitions';

const SOURCES = new Map<string, Configuration>(
  Object.entries({
    settings: `current_setting pg_show_all_settings pg_catalog.pg_settings information_schema.system_variables
      performance_schema.global_variables performance_schema.session_variables performance_schema.persisted_variables
      information_schema.global_variables information_schema.session_variables`,
    definitions: `pg_get_functiondef pg_get_function_sqlbody pg_get_viewdef pg_get_ruledef pg_get_triggerdef pg_catalog.pg_proc
      pg_catalog.pg_views pg_catalog.pg_matviews pg_catalog.pg_rules information_schema.routines information_schema.views
      information_schema.triggers information_schema.events`,
  }).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as Configuration])),
);

/** `name` is a function's alone, or a table's whole path. */
export const configurationIn = (name: readonly string[]) => SOURCES.get(name.slice(-2).join('.').toLowerCase());

/** Of PostgreSQL's own settings, only the commands are free text. */
export const readsPlainSetting = ({ call, args: [name] }: Call) =>
  call === 'current_setting' && name !== undefined && 'literal' in name && /^\w+(?<!command)$/i.test(name.literal);

/** Hides credentials in place. Masking these texts whole would spoil every question about a setting or a definition. */
export function hideCredentials({ masking }: Database, result: RowSet, kinds: ReadonlySet<Configuration>): void {
  const settings = kinds.has('settings');
  // The other rules would take `COMMENT 'the password'` and what follows it for a credential.
  const clean = (text: string) => (settings ? withoutSecrets(text) : withoutConnectionPasswords(text));
  const named = (cell: unknown) => typeof cell === 'string' && /^[\w.]+$/.test(cell) && isSecretSetting(cell, masking);
  const secretRows = settings ? result.rows.filter((row) => row.some(named)) : [];
  result.columns.forEach(({ name }, column) => {
    for (const row of /setting|val(ue)?$/i.test(name) ? secretRows : []) {
      if (!row[column] || named(row[column])) continue;
      row[column] = MASKED;
      masking.note(name);
    }
    for (const row of result.rows) {
      const cell = row[column];
      if (typeof cell === 'string' && (row[column] = clean(cell)) !== cell) masking.note(`credentials in ${name}`);
    }
  });
}
