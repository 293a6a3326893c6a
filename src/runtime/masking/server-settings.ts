import { AS_TEXT } from '../../sql/outline/outline';
import { Level, type Origin } from './origin';

/** PostgreSQL's lists of `name=value` for a role or a database. */
export const SETTINGS: Origin = { level: Level.Masked, intact: { is: 'settings' } };

const COLUMNS = /(^|\.)pg_catalog\.(pg_db_role_setting\.setconfig|pg_roles\.rolconfig|pg_user\.useconfig)$/;

export const listsSettings = (path: readonly string[]) => COLUMNS.test(path.join('.'));

/** These leave each name before its value. */
export const keepsSettings = (call: string) => call === AS_TEXT || /^(unnest|array_to_string|coalesce)$/.test(call);

type Names = { hidesField(name: string): boolean };

/** Only a custom setting has a dot in its name, as `app.jwt_secret` has and `password_encryption` has not. */
export const isSecretSetting = (name: string, names: Names) => name.includes('.') && names.hidesField(name.split('.').at(-1)!);

export const holdsSecretSetting = (list: string, names: Names) =>
  (list.match(/\.[^\s.=,]{1,256}(?==)/g) ?? []).some((name) => isSecretSetting(name, names));
