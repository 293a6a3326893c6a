import type { Reader, Scope } from '../../engines/catalog';
import { FIRST_USER } from '../../engines/postgres/user-objects';
import type { RowSet } from '../../engines/rows';
import { POSTGRES_FAMILY, type Server } from '../../engines/session';
import { withoutConnectionPasswords, withoutSecrets } from '../../sql/secrets';
import { identifier, sql, type Sql } from '../../sql/template';
import type { Database } from '../database';
import { configurationIn, VALUE_COLUMNS, type Configuration } from './configuration';
import type { StoredText } from './origin';
import { MASKED } from './rules';
import { isSecretSetting, type Names } from './server-settings';

/** A setting with its name, or a definition. */
export interface ConfigurationRow {
  name?: string;
  v: string;
}

/** Gives a text without its credentials. */
type Cleaner = (text: string) => string;

/** As PostgreSQL prints a function's own settings. */
const FUNCTION_SETTING = /^( SET "([^"]+)" TO )'.*/gm;
const MAY_HOLD_PASSWORD = '://|password=|pwd=| set "';
/** The start of a secret gives it away in a longer text. A shorter piece would match by chance. */
const [LEAST_TELLING, TELLING] = [4, 8];

/** The rules for settings would take `COMMENT 'the password'` and what follows it for a credential. */
const cleanCode = (code: string, names: Names) =>
  withoutConnectionPasswords(code).replace(FUNCTION_SETTING, (line, head: string, name: string) =>
    isSecretSetting(name, names) ? `${head}'***'` : line,
  );

export const byShape = (kind: Configuration, names: Names): Cleaner =>
  kind === 'definitions' ? (code) => cleanCode(code, names) : (text) => withoutSecrets(text);

/** A query can show a setting without its name, so for the list of them the secrets themselves are read. Doris has none. */
export async function cleanerFor(database: Database, scope: Scope, kinds: ReadonlySet<Configuration>): Promise<Cleaner> {
  const cleaners = [...kinds].map((kind) => byShape(kind, database.masking));
  if (kinds.has('settings') && database.server.engine !== 'doris')
    cleaners.push(await byValue(database.reader(scope), database.masking));
  return (text) => cleaners.reduce((rest, clean) => clean(rest), text);
}

async function byValue(reader: Reader, names: Names): Promise<Cleaner> {
  const settings = await reader.select<ConfigurationRow>(settingsOf(reader.server));
  const secrets = settings
    .filter(({ name, v }) => isSecretSetting(name!, names) && withoutSecrets(v) === v)
    .flatMap(({ v }) => [v.toLowerCase(), JSON.stringify(v).slice(1, -1).toLowerCase()]);
  const shows = (text: string) => (secret: string) =>
    Math.min(text.length, secret.length) < LEAST_TELLING
      ? text === secret
      : text.includes(secret.slice(0, TELLING)) || secret.startsWith(text);
  return (text) => (secrets.some(shows(text.toLowerCase())) ? MASKED : text);
}

/** Hides credentials in place. Masking these texts whole would spoil every question about a setting or a definition. */
export function hideCredentials({ masking }: Database, result: RowSet, clean: Cleaner, hasSettings: boolean): void {
  const named = (cell: unknown) => typeof cell === 'string' && /^[\w.]+$/.test(cell) && isSecretSetting(cell, masking);
  const secretRows = hasSettings ? result.rows.filter((row) => row.some(named)) : [];
  result.columns.forEach(({ name }, column) => {
    for (const row of VALUE_COLUMNS.test(name) ? secretRows : []) {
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

function settingsOf({ engine }: Server): Sql {
  if (POSTGRES_FAMILY.includes(engine))
    return sql`SELECT name, setting AS v FROM pg_catalog.pg_settings WHERE vartype = 'string' AND setting <> ''`;
  const table = identifier(engine === 'mysql' ? 'performance_schema' : 'information_schema', 'global_variables');
  return sql`SELECT variable_name AS name, variable_value AS v FROM ${table} WHERE variable_value <> ''`;
}

/** Printing every view would take seconds. A stored one has its constants as decimal bytes: here `://`, `D=` and `d=`. */
const POSTGRES_DEFINITIONS = sql`
  SELECT CASE WHEN prosrc = '' OR proconfig IS NOT NULL THEN pg_catalog.pg_get_functiondef(oid) ELSE prosrc END AS v
    FROM pg_catalog.pg_proc WHERE oid >= ${FIRST_USER}
  UNION ALL SELECT pg_catalog.pg_get_ruledef(oid) FROM pg_catalog.pg_rewrite
    WHERE oid >= ${FIRST_USER} AND ev_action::text ~ ' (58 47 47|68 61|100 61) '
  UNION ALL SELECT pg_catalog.pg_get_triggerdef(oid) FROM pg_catalog.pg_trigger WHERE tgnargs > 0`;

/** Reads the rows that tell whether a cut of such a text could show a credential. */
export function rowsBehind({ table, column }: StoredText, server: Server): Sql {
  const kind = configurationIn(table);
  if (kind === 'settings') return settingsOf(server);
  if (kind === 'setting') return sql`SELECT coalesce(pg_catalog.current_setting(${column}::text, true), '') AS v`;
  return POSTGRES_FAMILY.includes(server.engine)
    ? sql`SELECT v FROM (${POSTGRES_DEFINITIONS}) code WHERE v ~* ${MAY_HOLD_PASSWORD}`
    : sql`SELECT ${identifier(column)} AS v FROM ${identifier(...table)} WHERE LOWER(${identifier(column)}) REGEXP ${MAY_HOLD_PASSWORD}`;
}

/** Why a cut must be masked, or nothing. */
export function credentialAmong(rows: readonly ConfigurationRow[], kind: Configuration, names: Names): string {
  const clean = byShape(kind, names);
  if (!rows.some(({ name = '', v }) => clean(v) !== v || isSecretSetting(name, names))) return '';
  return kind === 'setting'
    ? 'it cuts a setting that holds a credential'
    : `it cuts the ${kind}, of which one holds a credential`;
}
