import { isNamed, NAMED_PLACEHOLDER, namedValues, positionalValues } from '../parameters';
import { withPlainSpaces } from '../pasted-spaces';
import { admitText } from '../refusal';
import { seal } from '../seal';
import type { Dialect, Scalar } from '../statement';
import { buildStatement } from '../template';
import { words } from '../words';
import { asOfVersion, READS_AS_WE_DO } from './older-grammar';
import { loadParser, type PostgresParser } from './parser';
import { withRowLimit } from './row-limit';
import { judge } from './verdict';

const ID = 'postgres';

const RESERVED = words(`
  all analyse analyze and any array as asc asymmetric authorization binary both case cast check collate collation column
  concurrently constraint create cross current_catalog current_date current_role current_schema current_time current_timestamp
  current_user default deferrable desc distinct do else end except false fetch for foreign freeze from full grant group having
  ilike in initially inner intersect into is isnull join lateral leading left like limit localtime localtimestamp natural not
  notnull null offset on only or order outer overlaps placing primary references returning right select session_user similar
  some symmetric system_user table tablesample then to trailing true union unique user using variadic verbose when where window
  with
`);

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;

export interface PostgresDialect extends Dialect {
  readonly parser: PostgresParser;
}

let loading: Promise<PostgresDialect> | undefined;
const olderDialects = new Map<number, PostgresDialect>();

/** For a server of this major version, or else the latest. */
export async function loadPostgresDialect(major = READS_AS_WE_DO): Promise<PostgresDialect> {
  const latest = await (loading ??= loadParser().then(dialectOf));
  if (!(major < READS_AS_WE_DO)) return latest;
  if (!olderDialects.has(major)) olderDialects.set(major, dialectOf(asOfVersion(latest.parser, major)));
  return olderDialects.get(major)!;
}

function dialectOf(parser: PostgresParser): PostgresDialect {
  return {
    id: ID,
    parser,
    check(source, { parameters, unbound, rowLimit, allowFunctions = [] } = {}) {
      const admitted = withPlainSpaces(admitText(source), { engine: ID });
      const { text, values } =
        unbound || isNamed(parameters)
          ? numberPlaceholders(parser, admitted, isNamed(parameters) ? parameters : undefined)
          : { text: admitted, values: parameters };
      const { statement, kind, calls, placeholders } = judge(parser, text, allowFunctions);
      const limited = rowLimit === undefined ? undefined : withRowLimit(text, statement, rowLimit);
      return seal({
        text: limited ?? text,
        values: unbound ? [] : positionalValues(placeholders, values),
        source,
        syntax: { tree: statement.stmt! },
        kind,
        rowLimited: limited !== undefined,
        calls,
        dialect: ID,
      });
    },
    build: (template) =>
      buildStatement(template, { dialect: ID, quoteName, placeValue: (value, bound) => `$${bound.push(value)}` }),
    displayName: (name) => (/^[a-z_\P{ASCII}][a-z0-9_$\P{ASCII}]*$/u.test(name) && !RESERVED.has(name) ? name : quoteName(name)),
  };
}

/** Turns `%(name)s` outside strings and comments into `$n` of the same width, so that positions stay true. */
export function numberPlaceholders(parser: PostgresParser, text: string, parameters?: Readonly<Record<string, Scalar>>) {
  // A real placeholder's "(" is a token of its own; inside a string or a comment it is not.
  const openings = new Set(parser.scan(text).flatMap((token) => (token.text === '(' ? token.start : [])));
  const names: string[] = [];
  let offset = 0;
  let bytes = 0;
  const numbered = text.replace(new RegExp(NAMED_PLACEHOLDER, 'g'), (written, name: string, start: number) => {
    bytes += Buffer.byteLength(text.slice(offset, start));
    offset = start;
    // Each use gets its own number, so that the server can infer a type for each.
    return openings.has(bytes + 1) ? ` $${names.push(name)} `.padEnd(written.length) : written;
  });
  return { text: numbered, values: parameters && namedValues(names, parameters) };
}
