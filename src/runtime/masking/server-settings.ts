import { AS_TEXT } from '../../sql/outline/outline';
import { SECRET_SETTINGS, withoutSecrets } from '../../sql/secrets';
import { Level, type Origin } from './origin';

/** PostgreSQL's lists of `name=value` for a role, a database, or a foreign server or table. */
export const SETTINGS: Origin = { level: Level.Masked, intact: { is: 'settings' } };

const COLUMNS =
  /(^|\.)(pg_catalog\.pg_\w+\.(set|rol|use|pro)config|(pg_catalog\.|information_schema\._)pg_foreign_\w+\.\w+options)$/;
const SETTING_VALUES = /(^|\.)pg_catalog\.pg_settings\.(setting|reset_val)$/;

export const listsSettings = (path: readonly string[]) => COLUMNS.test(path.join('.'));

/** A cut of one of these could part a password from its name. */
export const isSettingValue = (path: readonly string[]) => SETTING_VALUES.test(path.join('.'));

/** These leave each name before its value. */
export const keepsSettings = (call: string) => call === AS_TEXT || /^(unnest|array_to_string|coalesce)$/.test(call);

type Names = { hidesField(name: string): boolean };

/** Only a custom setting has a dot in its name, as `app.jwt_secret` has and `password_encryption` has not. */
export const isSecretSetting = (name: string, names: Names) =>
  name.includes('.') ? names.hidesField(name.split('.').at(-1)!) : SECRET_SETTINGS.has(name.toLowerCase());

export const holdsSecretSetting = (list: string, names: Names) =>
  withoutSecrets(list) !== list || (list.match(/\.[^\s.=,]{1,256}(?==)/g) ?? []).some((name) => isSecretSetting(name, names));
