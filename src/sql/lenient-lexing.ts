import type { MysqlDialect } from './mysql/dialect';
import type { Dialect } from './statement';

/** A server, or only its engine while the server is not known yet. */
export interface Syntax {
  readonly engine: string;
  readonly dialect?: Dialect;
}

const plain = (quote: string) => `${quote}[^${quote}]*${quote}?`;
const escaping = (quote: string) => String.raw`${quote}[^${quote}\\]*(?:\\[^][^${quote}\\]*)*${quote}?`;

/** The patterns of an engine's quotes and comments. Each also matches one that is never closed. */
export function lexingOf({ engine, dialect }: Syntax) {
  if (engine === 'postgres' || engine === 'cloudberry') {
    const dollarQuoted = String.raw`\$(?<tag>[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*|)\$[^]*?(?:\$\k<tag>\$|$)`;
    return {
      lineComment: String.raw`--[^\r\n]*`,
      nests: true,
      quoted: [`[eE](?:${escaping("'")})+`, plain("'"), plain('"'), dollarQuoted],
    };
  }
  const backticks = plain('`');
  if (engine === 'doris')
    return { lineComment: String.raw`--(?:\\\n|[^\r\n])*`, nests: true, quoted: [escaping("'"), escaping('"'), backticks] };
  const { backslashEscapes = true, doubleQuotedNames = false } = (dialect as Partial<MysqlDialect> | undefined)?.rules ?? {};
  const string = backslashEscapes ? escaping : plain;
  const quoted = [string("'"), (doubleQuotedNames ? plain : string)('"'), backticks, String.raw`/\*M?![^]*?(?:\*/|$)`];
  return { lineComment: String.raw`(?:--(?=\s|$)|#)[^\n]*`, nests: false, quoted };
}

export function endOfComment(text: string, start: number, nests: boolean): number {
  const mark = nests ? /\/\*|\*\//g : /\*\//g;
  mark.lastIndex = start + 2;
  for (let depth = 1, found; (found = mark.exec(text));) if ((depth += found[0] === '/*' ? 1 : -1) === 0) return mark.lastIndex;
  return text.length;
}
