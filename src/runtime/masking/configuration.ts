import type { Call } from '../../sql/outline/outline';
import type { StoredText } from './origin';

/**
 * The server's own texts that can hold a credential: a replica's `primary_conninfo`, or a view that calls `dblink`.
 * A `setting` is one that is read by its name, and `settings` is the list of all.
 */
export type Configuration = 'setting' | 'settings' | 'definitions';

const SOURCES = new Map<string, Configuration>(
  Object.entries({
    setting: 'current_setting',
    settings: `pg_show_all_settings pg_catalog.pg_settings information_schema.system_variables
      performance_schema.global_variables performance_schema.session_variables performance_schema.persisted_variables
      information_schema.global_variables information_schema.session_variables`,
    definitions: `pg_get_functiondef pg_get_function_sqlbody pg_get_viewdef pg_get_ruledef pg_get_triggerdef pg_catalog.pg_proc
      pg_catalog.pg_views pg_catalog.pg_matviews pg_catalog.pg_rules information_schema.routines information_schema.views
      information_schema.triggers information_schema.events`,
  }).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as Configuration])),
);

export const VALUE_COLUMNS = /setting|val(ue)?$/i;
const CODE_COLUMNS = /^(prosrc|action_statement)$|definition$/i;

/** `name` is a function's alone, or a table's whole path. */
export const configurationIn = (name: readonly string[]) => SOURCES.get(name.slice(-2).join('.').toLowerCase());

/** A cut of such a column could part a password from the words that mark it as one. */
export function isConfigurationText(table: readonly string[], column: string): boolean {
  const kind = configurationIn(table);
  return kind !== undefined && (kind === 'definitions' ? CODE_COLUMNS : VALUE_COLUMNS).test(column);
}

/** The text that a function gives, if it is such a one. The function stands as its table, and a setting's name as its column. */
export function configurationFrom({ call, args: [first] }: Call): StoredText | undefined {
  const kind = configurationIn([call]);
  if (kind !== 'setting') return kind && { table: [call], column: '', type: 'text' };
  if (!first || !('literal' in first)) return configurationFrom({ call: 'pg_show_all_settings', args: [] });
  // Of PostgreSQL's own settings, only the commands are free text.
  return /^\w+(?<!command)$/i.test(first.literal) ? undefined : { table: [call], column: first.literal, type: 'text' };
}
