import { lexemesOf, type Lexeme } from '../lexemes';
import type { CheckedStatement, Dialect, Scalar } from '../statement';

/** From one lexeme up to another. */
export type Span = readonly [from: number, to: number];

/** A read that is put together from parts of a write. It passes the read guard like any other. */
export interface Excerpt {
  readonly sql: string;
  readonly parameters: readonly Scalar[];
  /** The same rows, for a server that complains of two columns with one name. */
  readonly renamed?: Excerpt;
}

const BEFORE_AN_EXPRESSION = /^(where|and|or|not|on|select|when|then|else|by|between|[-+*/=<>]|[<>!]=|<>)$/;

/** Finds a statement's clauses by the keywords outside any brackets. */
export class Clauses {
  readonly lexemes: readonly Lexeme[];
  readonly end: number;
  readonly postgres: boolean;
  /** MySQL or MariaDB, and not Doris. */
  readonly mysql: boolean;
  private readonly depths: number[] = [];
  /** What stands in an excerpt for the lexemes that a read may not have. */
  private readonly standIns = new Map<number, string>();

  constructor(
    private readonly statement: CheckedStatement,
    dialect: Dialect,
  ) {
    this.postgres = 'parser' in dialect;
    this.mysql = /^(mysql|mariadb) /.test(dialect.id);
    this.lexemes = lexemesOf(statement, dialect).filter(({ word }) => word !== ';');
    this.end = this.lexemes.length;
    let depth = 0;
    for (const { word } of this.lexemes) {
      if (word === ')' || word === ']') depth--;
      this.depths.push(word === '(' || word === '[' ? depth++ : depth);
    }
    for (let at = 0; at < this.end; at++) {
      const [text, to] = this.standInAt(at) ?? ['', at];
      for (let next = at; next < to; next++) this.standIns.set(next, next === at ? text : '');
      at = Math.max(at, to - 1);
    }
  }

  word(at: number): string {
    return this.lexemes[at]?.word ?? '';
  }

  /** The first of the keywords, or `to`. A keyword may be two words. */
  find(keywords: readonly string[], from: number, to = this.end): number {
    for (let at = from; at < to; at++) {
      if (this.depths[at] !== 0 || (this.word(at) === 'from' && this.word(at - 1) === 'distinct')) continue;
      if (keywords.includes(this.word(at)) || keywords.includes(`${this.word(at)} ${this.word(at + 1)}`)) return at;
    }
    return to;
  }

  skip(keywords: RegExp, from: number): number {
    let at = from;
    while (keywords.test(this.word(at))) at++;
    return at;
  }

  /** The dotted name at `from`, and the lexeme after it. */
  nameAt(from: number): { parts: string[]; span: Span } {
    const parts = [this.lexemes[from]?.name ?? ''];
    let next = from + 1;
    for (; this.word(next) === '.' && this.lexemes[next + 1]?.name !== undefined; next += 2)
      parts.push(this.lexemes[next + 1]!.name!);
    return { parts, span: [from, next] };
  }

  /** The places in a span that follow its start or a comma. */
  entries([from, to]: Span): number[] {
    const starts = [];
    for (let at = from; at < to; at = this.find([','], at, to) + 1) starts.push(at);
    return starts;
  }

  /** A span's entries, without the commas between them. */
  split(span: Span): Span[] {
    return this.entries(span).map((start, index, starts) => [start, (starts[index + 1] ?? span[1] + 1) - 1]);
  }

  /** Where the bracket that opens at `open` closes. */
  closing(open: number): number {
    const found = this.depths.indexOf(this.depths[open]!, open + 1);
    return found < 0 ? this.end : found;
  }

  /** The columns that the bracket at `open` lists. */
  namesIn(open: number): string[] {
    return this.lexemes
      .slice(open + 1, this.closing(open))
      .flatMap(({ name }, at) => (name !== undefined && /^[(,]$/.test(this.word(open + at)) ? name : []));
  }

  /** Whether written-out values can come from a table, by a subquery or a function. */
  mayRead([from, to]: Span): boolean {
    return this.statement.calls.length > 0 || this.lexemes.slice(from, to).some(({ word }) => /^(select|table)$/.test(word));
  }

  /** Every dotted name of more than one part. In a change of rows, not those that can only be `table.column`. */
  qualifiedNames(changesRows: boolean): string[][] {
    return this.lexemes.flatMap(({ name }, at) => {
      if (name === undefined || this.word(at + 1) !== '.' || this.word(at - 1) === '.') return [];
      const { parts, span } = this.nameAt(at);
      const next = this.word(span[1]);
      const inExpression = next === '=' || (next !== '(' && BEFORE_AN_EXPRESSION.test(this.word(at - 1)));
      return changesRows && parts.length === 2 && inExpression ? [] : [parts];
    });
  }

  /** Joins our words and spans of the statement, with the values that those spans use. */
  excerpt(...parts: (string | Span)[]): Excerpt {
    const { text, values } = this.statement;
    const parameters: Scalar[] = [];
    const copy = ([from, to]: Span) =>
      this.lexemes.slice(from, to).map(({ start, end, placeholder }, index) => {
        const gap = index === 0 ? '' : text.slice(this.lexemes[from + index - 1]!.end, start);
        if (this.standIns.has(from + index)) return gap + this.standIns.get(from + index);
        if (placeholder === undefined) return gap + text.slice(start, end);
        parameters.push(values[placeholder] ?? null);
        return gap + (this.postgres ? `$${parameters.length}` : '?');
      });
    return { sql: parts.map((part) => (typeof part === 'string' ? part : copy(part).join(''))).join(' '), parameters };
  }

  /** A write may lock rows, draw from a sequence and ask for a default. None of that changes which rows a query gives. */
  private standInAt(at: number): [text: string, to: number] | undefined {
    const [word, next] = [this.word(at), this.word(at + 1)];
    if (word === 'default' && next !== '(') return ['NULL', at + 1];
    if (word === 'nextval' && next === '(' && this.postgres) return ['(0::bigint)', this.closing(at + 1) + 1];
    if (word !== 'for' || !/^(update|share|no|key)$/.test(next)) return undefined;
    let to = this.skip(/^(update|share|no|key)$/, at + 1);
    if (this.word(to) === 'of')
      do to = this.nameAt(to + 1).span[1];
      while (this.word(to) === ',');
    return ['', this.skip(/^(nowait|skip|locked)$/, to)];
  }
}
