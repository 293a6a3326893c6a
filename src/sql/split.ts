export interface Span {
  readonly start: number;
  readonly end: number;
}

const COMMENTS = { postgres: String.raw`--.*|/\*[^]*?(?:\*/|$)`, mysql: String.raw`--(?=\s|$).*|#.*|/\*(?![!+])[^]*?(?:\*/|$)` };
const ESCAPED = String.raw`'(?:[^'\\]|\\[^])*'?`;
const QUOTED = {
  postgres: String.raw`\b[eE]${ESCAPED}|'[^']*'?|"[^"]*"?|(?<![\w$])\$(?<tag>[A-Za-z_]\w*|)\$[^]*?(?:\$\k<tag>\$|$)`,
  mysql: String.raw`${ESCAPED}|"(?:[^"\\]|\\[^])*"?|\x60[^\x60]*\x60?`,
};

/** The statements of a file that is being edited, without the comments around them. It never fails, and it judges nothing. */
export function splitStatements(text: string, family: keyof typeof QUOTED): Span[] {
  const spans: Span[] = [];
  let open: { start: number; end: number } | undefined;
  for (const match of text.matchAll(new RegExp(`(${COMMENTS[family]})|${QUOTED[family]}|\\w+|\\S`, 'g'))) {
    if (match[0] === ';') open = undefined;
    else if (match[1] === undefined) {
      if (!open) spans.push((open = { start: match.index, end: 0 }));
      open.end = match.index + match[0].length;
    }
  }
  return spans;
}

/** The statement under the cursor. Between two, it is the one that ended on the cursor's line, or else the next. */
export function statementAt(text: string, offset: number, family: keyof typeof QUOTED): Span | undefined {
  const spans = splitStatements(text, family);
  const before = spans.findLast(({ start }) => start <= offset);
  return before && !text.slice(before.end, offset).includes('\n')
    ? before
    : (spans.find(({ start }) => start > offset) ?? before);
}
