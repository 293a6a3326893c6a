import { AS_TEXT } from '../../sql/outline/outline';
import { SECRET_SETTINGS, withoutSecrets } from '../../sql/secrets';
import { Level, type Origin } from './origin';

/** PostgreSQL's lists of `name=value` for a role, a database, or a foreign server or table. */
export const SETTINGS: Origin = { level: Level.Masked, intact: { is: 'settings' } };

const COLUMNS =
  /(^|\.)(pg_catalog\.pg_\w+\.(set|rol|use|pro)config|(pg_catalog\.|information_schema\._)pg_foreign_\w+\.\w+options)$/;

export const listsSettings = (path: readonly string[]) => COLUMNS.test(path.join('.'));

/** A name from `pg_settings`. What `current_setting` gives for it is among the values there. */
export const LISTED_NAME: Origin = { level: Level.Stored, intact: { is: 'name' } };

export const isListedName = (path: readonly string[]) => path.slice(-3).join('.') === 'pg_catalog.pg_settings.name';

/** These leave each name before its value. */
export const keepsSettings = (call: string) => call === AS_TEXT || /^(unnest|array_to_string|coalesce)$/.test(call);

export type Names = { hidesField(name: string): boolean };

/** Only a custom setting has a dot in its name, as `app.jwt_secret` has and `password_encryption` has not. */
export const isSecretSetting = (name: string, names: Names) =>
  name.includes('.') ? names.hidesField(name.split('.').at(-1)!) : SECRET_SETTINGS.has(name.toLowerCase());

export const holdsSecretSetting = (list: string, names: Names) =>
  withoutSecrets(list) !== list || (list.match(/\.[^\s.=,]{1,256}(?==)/g) ?? []).some((name) => isSecretSetting(name, names));
