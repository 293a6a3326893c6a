import { lexemesOf, type Lexeme } from '../lexemes';
import type { CheckedStatement, Dialect, Scalar } from '../statement';

/** From one lexeme up to another. */
export type Span = readonly [from: number, to: number];

/** A read that is put together from parts of a write. It passes the read guard like any other. */
export interface Excerpt {
  readonly sql: string;
  readonly parameters: readonly Scalar[];
}

/** Finds a statement's clauses by the keywords outside any brackets. */
export class Clauses {
  readonly lexemes: readonly Lexeme[];
  readonly end: number;
  readonly postgres: boolean;
  private readonly depths: number[] = [];

  constructor(
    private readonly statement: CheckedStatement,
    dialect: Dialect,
  ) {
    this.postgres = 'parser' in dialect;
    this.lexemes = lexemesOf(statement, dialect).filter(({ word }) => word !== ';');
    this.end = this.lexemes.length;
    let depth = 0;
    for (const { word } of this.lexemes) {
      if (word === ')' || word === ']') depth--;
      this.depths.push(word === '(' || word === '[' ? depth++ : depth);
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

  /** Every dotted name of more than one part. */
  qualifiedNames(): string[][] {
    return this.lexemes.flatMap(({ name }, at) =>
      name !== undefined && this.word(at + 1) === '.' && this.word(at - 1) !== '.' ? [this.nameAt(at).parts] : [],
    );
  }

  /** Joins our words and spans of the statement, with the values that those spans use. */
  excerpt(...parts: (string | Span)[]): Excerpt {
    const { text, values } = this.statement;
    const parameters: Scalar[] = [];
    const copy = ([from, to]: Span) =>
      this.lexemes.slice(from, to).map(({ start, end, placeholder }, index) => {
        const gap = index === 0 ? '' : text.slice(this.lexemes[from + index - 1]!.end, start);
        if (placeholder === undefined) return gap + text.slice(start, end);
        parameters.push(values[placeholder] ?? null);
        return gap + (this.postgres ? `$${parameters.length}` : '?');
      });
    return { sql: parts.map((part) => (typeof part === 'string' ? part : copy(part).join(''))).join(' '), parameters };
  }
}
