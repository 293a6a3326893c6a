import { withoutSecrets } from '../../sql/secrets';
import type { CheckedStatement } from '../../sql/statement';
import type { RowSet } from '../rows';

const HIDDEN = '***';

const LISTS_PROPERTIES = /^(?:admin\s+)?show\s(?!\s*(?:full\s+)?(?:columns|tables|databases|index|partitions)\b)/i;
/** Catalog properties, and the places that hold other people's statements. */
const HOLDS_SECRETS = /\b(?:catalogs|jobs|tasks)`?\s*\(|\b(?:audit_log|processlist|active_queries|routine_load_jobs?)\b/i;

const NAME_COLUMN = /^(?:key|item|property|variable_name)$/i;
const SECRET_NAME = new RegExp(
  [
    String.raw`(?:password|passwd|pwd)(?!_(?:policy|history))|secret|(?<!max_)token(?!s|iz|_filter)|credential`,
    String.raw`keytab|jaas|authorization|[._-]key(?:$|[._-](?:id|content))|(?:access|api|private|account)[._-]?key`,
  ].join('|'),
  'i',
);
const PROPERTY = /("([^"\\]{1,200})"\s*[=:]\s*")(?:[^"\\]|\\.)*/g;
/** Oracle's `user/password@host`, and SQL Server's `password={…}`. */
const IN_JDBC_URL = /(jdbc:oracle:\w+:[^/@\s"]{1,128}\/)[^\s]{1,256}(?=@)|(password=)\{[^}]*\}?/gi;

export const isSecretName = (name: string) => SECRET_NAME.test(name);

/** Doris masks only a fixed list of keys, and nothing inside a URL or a statement. This hides the rest. */
export function cleanListing({ text }: CheckedStatement, result: RowSet): RowSet {
  if (!LISTS_PROPERTIES.test(text) && !HOLDS_SECRETS.test(text)) return result;
  const name = result.columns.findIndex((column) => NAME_COLUMN.test(column.name));
  const isValue = result.columns.map((column) => column.name.toLowerCase() === 'value');
  result.rows = result.rows.map((row) =>
    row.map((cell, index) => {
      if (typeof cell !== 'string' || cell === '') return cell;
      return isValue[index] && name >= 0 && isSecretName(String(row[name])) ? HIDDEN : cleanText(cell);
    }),
  );
  return result;
}

export function cleanText(text: string): string {
  const properties = text.replace(PROPERTY, (whole, lead: string, name: string) => (isSecretName(name) ? lead + HIDDEN : whole));
  return withoutSecrets(properties.replace(IN_JDBC_URL, `$1$2${HIDDEN}`));
}
