import { isNamed } from '../parameters';
import { withPlainSpaces } from '../pasted-spaces';
import { admitText } from '../refusal';
import { seal } from '../seal';
import type { Dialect } from '../statement';
import { buildStatement } from '../template';
import { words } from '../words';
import { tokenize, type LexingRules } from './lexer';
import { bindPlaceholders, lowerOuterLimit, rewrite, type Edit } from './rewrite';
import { builtInNames } from './built-in-names';
import { formOf, onlyStatement, WRITE } from './statement-forms';
import { admitJoins } from './join-length';
import { judgeBody } from './verdict';

/** The reserved words that people do use as names. */
const RESERVED = words(`
  add all and as asc before between by call case change character check column condition constraint create cross cube database
  databases default delete desc describe distinct div drop else empty exists explain false fetch for force foreign from function
  grant group groups having if ignore in index inner insert interval into is join key keys kill lag lead leave left like limit
  lines load lock long loop match mod natural not null of offset on option or order out outer over partition precision primary
  range rank read real references release rename repeat replace require return right row rows schema select set show signal
  sql system table then to trigger true union unique update usage use using values when where while window with write
`);

export const quoteName = (name: string) => `\`${name.replaceAll('`', '``')}\``;

export const displayName = (name: string) =>
  /^[a-z_\P{ASCII}][\w$\P{ASCII}]*$/iu.test(name) && !RESERVED.has(name.toLowerCase()) ? name : quoteName(name);

export interface MysqlDialect extends Dialect {
  readonly rules: LexingRules;
  readonly builtIn: ReadonlySet<string>;
}

/** MySQL's or MariaDB's reading of text under a connection's `sql_mode`. */
export function mysqlDialect(engine: 'mysql' | 'mariadb', sqlMode = '', version?: string): MysqlDialect {
  const modes = sqlMode.split(',');
  const mariadb = engine === 'mariadb';
  const flavour = { builtIn: builtInNames(engine, version), oracle: modes.includes('ORACLE'), wordsQualify: true };
  const rules: LexingRules = {
    backslashEscapes: !modes.includes('NO_BACKSLASH_ESCAPES'),
    doubleQuotedNames: modes.includes('ANSI_QUOTES'),
    bracketedNames: mariadb && modes.includes('MSSQL'),
  };
  const id = `${engine} ${JSON.stringify([version, flavour.oracle, rules])}`;
  const dialect: MysqlDialect = {
    id,
    rules,
    builtIn: flavour.builtIn,
    check(source, options = {}) {
      const admitted = admitText(source);
      // A write runs just as it was shown to the person. The search for spaces knows no bracketed names.
      const text = options.readsInWrite || rules.bracketedNames ? admitted : withPlainSpaces(admitted, { engine, dialect });
      const tokens = onlyStatement(text, tokenize(text, rules, options.unbound || isNamed(options.parameters)));
      const { kind, body } = options.readsInWrite ? WRITE : formOf(text, tokens, mariadb);
      admitJoins(text, tokens);
      const calls = judgeBody(text, options.readsInWrite?.(tokens) ?? tokens.slice(body), flavour, options);
      const bound = options.unbound ? [] : bindPlaceholders(tokens, options.parameters);
      const edits = bound.map(([token]): Edit => [token, token.value === '?' ? '?' : ' ?']);
      if (kind === 'query' && options.rowLimit !== undefined) edits.push(...lowerOuterLimit(tokens, options.rowLimit));
      const values = bound.map(([, value]) => value);
      const syntax = { text, tokens };
      return seal({
        text: rewrite(text, tokens, edits),
        values,
        source,
        syntax,
        offset: -tokens[0]!.start,
        kind,
        calls,
        dialect: id,
      });
    },
    build: (template) =>
      buildStatement(template, { dialect: id, quoteName, placeValue: (value, bound) => (bound.push(value), '?') }),
    displayName,
  };
  return dialect;
}
