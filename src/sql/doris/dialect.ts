import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { displayName, mysqlDialect, quoteName, type MysqlDialect } from '../mysql/dialect';
import { bindPlaceholders, lowerOuterLimit, rewrite, type Edit } from '../mysql/rewrite';
import { isNamed } from '../parameters';
import { admitText } from '../refusal';
import { seal } from '../seal';
import type { CheckOptions, Scalar } from '../statement';
import { buildStatement } from '../template';
import { words } from '../words';
import { checkCommentsAgree, checkOtherReadings, lexStrictly, unambiguous } from './readings';
import { FLAVOUR, judge } from './verdict';

/** Reserved in Doris but not in MySQL, among the words that people use as names. */
const RESERVED = words(`
  account_lock admin analyze anti backend cancel clean disk distributed duplicate dynamic else end events every execute export
  follower frontend full functions install label list minus observer overwrite policy preceding read rebalance recover refresh
  repair replica role roles routine semi sets switch tablet tablets trash type_cast whitelist workload
`);

/** Doris's reading of text under a connection's `sql_mode`. Its tokens are the MySQL family's, so it has their `rules`. */
export function dorisDialect(sqlMode = ''): MysqlDialect {
  const backslashEscapes = !sqlMode.includes('NO_BACKSLASH_ESCAPES');
  const id = `doris ${backslashEscapes}`;
  const placeValue = (value: Scalar) => literal(value, backslashEscapes);

  /** Doris cannot bind, so values are written into the text before anything is judged. */
  function withValues(text: string, { parameters, unbound }: CheckOptions): string {
    if (unbound || (parameters === undefined && !text.includes('?'))) return text;
    const { tokens } = lexStrictly(text, backslashEscapes, isNamed(parameters));
    let result = '';
    let from = 0;
    for (const [{ start, end }, value] of bindPlaceholders(tokens, parameters)) {
      // A space keeps a value from joining its neighbour, as in `1-?` or `R?`.
      const before = /[\s(,=]/.test(text[start - 1] ?? ' ') ? '' : ' ';
      result += text.slice(from, start) + before + placeValue(value) + (/[\s),;]/.test(text[end] ?? ' ') ? '' : ' ');
      from = end;
    }
    return admitText(result + text.slice(from));
  }

  return {
    id,
    builtIn: FLAVOUR.builtIn,
    rules: { backslashEscapes, doubleQuotedNames: false, bracketedNames: false },
    check(source, options = {}) {
      const text = withValues(admitText(source), options);
      const lexed = lexStrictly(text, backslashEscapes, options.unbound);
      const { tokens, kind, aiCalls } = judge(text, lexed.tokens, options);
      checkOtherReadings(text, (other) => judge(text, other, options));
      const edits: Edit[] = kind === 'query' && options.rowLimit !== undefined ? lowerOuterLimit(tokens, options.rowLimit) : [];
      return seal({
        text: rewrite(unambiguous(text, lexed), tokens, edits),
        values: [],
        source,
        syntax: { text, tokens },
        offset: -tokens[0]!.start,
        kind,
        dialect: id,
        ...(aiCalls > 0 && { ai: { callsPerRow: aiCalls, maxCalls: options.aiFunctions!.maxCalls } }),
      });
    },
    build: (template) => buildStatement(template, { dialect: id, quoteName, placeValue }),
    displayName: (name) => (RESERVED.has(name.toLowerCase()) ? quoteName(name) : displayName(name)),
  };
}

/** For a server that speaks the MySQL protocol and has not shown what it is: a statement must pass both lexers. */
export function strictestDialect(sqlMode = ''): MysqlDialect {
  const [doris, mysql] = [dorisDialect(sqlMode), mysqlDialect('mysql', sqlMode)];
  return {
    ...doris,
    check(source, options = {}) {
      const statement = doris.check(source, options);
      mysql.check(source, options);
      checkCommentsAgree(source);
      return seal({ ...statement, calls: mysql.check(statement.text, { ...options, parameters: undefined }).calls });
    },
  };
}

const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\0': '\\0', '"': '\\"' };

/** A quote is doubled, never escaped, so the literal ends at the same place whether or not backslashes escape. */
function literal(value: Scalar, backslashEscapes: boolean): string {
  if (typeof value !== 'string') return String(value).toUpperCase();
  if (!backslashEscapes && /\\('|$)|\0/.test(value)) {
    const message =
      'Under NO_BACKSLASH_ESCAPES, Doris cannot be sent a value with a NUL, or a backslash at its end or before a quote.';
    throw new SluiceError(ARGUMENT_INVALID, message);
  }
  // Some versions fold "" inside single quotes too.
  const escaped = backslashEscapes ? value.replace(/\\|\0|"(?=")|(?<=")"/g, (found) => ESCAPES[found]!) : value;
  return `'${escaped.replaceAll("'", "''")}'`;
}
