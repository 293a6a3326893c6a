import {
  BACKEND_UNAVAILABLE,
  EXECUTION_FAILED,
  OBJECT_NOT_FOUND,
  PERMISSION_DENIED,
  SYNTAX_ERROR,
  TIMEOUT,
} from '../../errors/reasons/calls';
import { SluiceError, type Reason } from '../../errors/sluice-error';
import type { CheckedStatement } from '../../sql/statement';
import { statementError } from '../mysql/errors';
import type { ServerError } from '../mysql/exchange';

/** The first that fits wins. A syntax error quotes the statement, which may hold any of the other phrases. */
const BY_TEXT: readonly [Reason, RegExp][] = [
  [SYNTAX_ERROR, /syntax error|ParseException|(?:mismatched|extraneous) input|no viable alternative|\(line \d+, pos \d+\)/i],
  [OBJECT_NOT_FOUND, /^unknown (?:table|column|database|catalog)|^(?:table|database) \[.*\] does not exist/i],
  [
    PERMISSION_DENIED,
    /access denied|(?:command|permission) denied|denied (?:to|for) user|privilege|only ADMIN priv|no permission/i,
  ],
  [TIMEOUT, /query (?:is )?time ?out|timeout when waiting|\[TIMEOUT\]|execute timeout|query timed out/i],
  [
    BACKEND_UNAVAILABLE,
    /no (?:available|alive|queryable) (?:backend|be|replica)|no backend available|node catalog is not ready/i,
  ],
  [
    OBJECT_NOT_FOUND,
    /(?:does not|doesn't|not) exist|unknown (?:table|column|database|catalog|system variable)|no catalog found/i,
  ],
  [OBJECT_NOT_FOUND, /no database selected|current database is not set/i],
  [OBJECT_NOT_FOUND, /(?:can ?not|could not) f(?:i|ou)nd (?:table )?function|no matching function/i],
];

/** Nearly every failure is error 1105, so its text decides. */
export function dorisError({ errno, message: raw }: ServerError, statement?: CheckedStatement): SluiceError {
  const message = raw.replace(/(?:\w+Exception, msg: )?errCode = \d+, detailMessage =\s*/g, '').trim();
  const byNumber = statementError({ errno, message }, statement);
  const reason = byNumber.reason === EXECUTION_FAILED ? BY_TEXT.find(([, shape]) => shape.test(message))?.[0] : undefined;
  if (!reason) return byNumber;

  const details = { ...byNumber.details };
  const table = /^(?:Table \[(.+?)\] does not exist|Unknown table '(?:.*\.)?(.+?)')/i.exec(message);
  const column = /^Unknown column '(?:.*\.)?(.+?)'/i.exec(message);
  if (table) details.missing = { kind: 'table', name: table[1] ?? table[2]! };
  else if (column) details.missing = { kind: 'column', name: column[1]! };
  if (/no database selected|current database is not set/i.test(message))
    details.hint = 'Pass database, or qualify the table name.';
  const [, line, pos] = /\(line (\d+), pos (\d+)\)/.exec(message) ?? [];
  if (line && statement?.source !== undefined) {
    const before = statement.text.split('\n').slice(0, Number(line) - 1);
    const position = before.join('').length + before.length + Number(pos) - statement.offset;
    if (position >= 0 && position <= statement.source.length) details.position = position;
  }
  return new SluiceError(reason, message, details);
}
