import type { RowSet } from '../../engines/rows';
import { POSTGRES_FAMILY } from '../../engines/session';
import type { Database } from '../database';
import { foreignStatement, maskCells, rewriteCells } from './cell-by-cell';
import { byShape, hideCredentials } from './credentials';
import { CONSTANT, SENSITIVE, STATEMENT, type Origin } from './origin';
import { MASKED, type MaskRules } from './rules';
import { isSecretSetting } from './server-settings';

/** Listings whose columns quote rows: the last statement's warnings, and Doris's statistics and rejected rows. */
const QUOTING_LISTINGS = /^(level,code,message|.*\bndv\b.*|.*\berrormsgdetail)$/;
const QUOTING_FIELDS = /^(message|min|max|hot_values?|errormsgdetail)$/;
/** The process list, and Doris's running queries and profiles. */
const SESSION_LISTINGS = /\bcommand,time,|\b(query|profile|job) ?id\b/;
const STATEMENT_FIELDS = /^(info|sql|stmt|(sql )?statement)$/;

/** A statement follows its thread's line, and runs up to the next line of InnoDB's own. */
const INNODB_STATEMENT = new RegExp(
  String.raw`(?<=^(?:MySQL|MariaDB) thread id .*\n)[^]*?(?=^(?:---TRANSACTION |-{7} TRX HAS|-{8}\nFILE I/O|\*{3} (?:\(\d+\) )?` +
    String.raw`(?:HOLDS|WAITING|TRANSACTION)|Trx read view |TABLE LOCK table |RECORD LOCKS space |Foreign key constraint fails )|(?![^]))`,
  'gm',
);
/** A locked record's fields, and what follows the place where InnoDB cut its list short. */
const INNODB_VALUES =
  /(?<=^ ?\d+: )len \d+; hex .*|(?<=^\.\.\. truncated\.\.\.\n)[^]*?(?=\n---TRANSACTION |\n-{8}\nFILE I\/O|(?![^]))/gm;

/** Masks the result of a SHOW in place. It names no table, so it is known by its columns. */
export function maskListing(database: Database, rules: MaskRules, result: RowSet): RowSet {
  const names = result.columns.map(({ name }) => name.toLowerCase());
  const listing = names.join();
  if (listing === 'type,name,status' && rules.column(['innodb', 'status']) !== 'exempt') {
    rewriteCells(database, result, 2, 'values in Status', (text) =>
      text
        .replace(INNODB_VALUES, MASKED)
        .replace(INNODB_STATEMENT, (sql) => sql && `${foreignStatement(database, sql.trimEnd())}\n`),
    );
  }
  // A replica quotes the row or the statement that it could not apply.
  for (const column of ['last_error', 'last_sql_error'].map((name) => names.indexOf(name)).filter((index) => index >= 0))
    rewriteCells(database, result, column, result.columns[column]!.name, (text) => text.replace(/'[^]*/, MASKED));
  const showsSetting = POSTGRES_FAMILY.includes(database.server.engine);
  const hasSettings = showsSetting || listing === 'variable_name,value';
  hideCredentials(database, result, byShape(hasSettings ? 'settings' : 'definitions', rules), hasSettings);
  const origins = names.map((name): Origin => {
    if (QUOTING_LISTINGS.test(listing) && QUOTING_FIELDS.test(name)) return SENSITIVE;
    if (showsSetting && isSecretSetting(name, rules)) return SENSITIVE;
    if (!SESSION_LISTINGS.test(listing) || !STATEMENT_FIELDS.test(name)) return CONSTANT;
    const path = ['information_schema', 'processlist', 'info'];
    return rules.column(path) === 'exempt' ? CONSTANT : rules.holdsStatement(path) ? STATEMENT : SENSITIVE;
  });
  return database.masking.rows(result, maskCells(database, result, origins));
}
