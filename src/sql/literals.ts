// A closing mark is optional, because servers cut long statements short.
const NUMBER = String.raw`(?<![\p{L}\p{N}_$])\d[\w.]{2,}`;
const POSTGRES_PARTS = new RegExp(
  String.raw`(?<comment>--.*|/\*[^]*?(?:\*/|$))|(?<name>"[^"]*"?)|(?<![\p{L}\p{N}_$])E'(?:[^'\\]|\\[^]|'')*'?` +
    String.raw`|'(?:[^']|'')*'?|(?<![\p{L}\p{N}_$])\$(?<tag>[\p{L}_][\p{L}\p{N}_]{0,62}|)\$[^]*?(?:\$\k<tag>\$|$)|${NUMBER}`,
  'giu',
);
const MYSQL_PARTS = new RegExp(
  String.raw`(?<comment>(?:--\s|#).*|/\*(?!M?!)[^]*?(?:\*/|$))|(?<name>\x60[^\x60]*\x60?)` +
    String.raw`|'(?:[^'\\]|\\[^]|'')*'?|"(?:[^"\\]|\\[^]|"")*"?|${NUMBER}`,
  'giu',
);

/** Someone's SQL with `?` for each string, each number of three digits or more, and each comment that is more than words. */
export function withoutLiterals(statement: string, postgres: boolean): string {
  // The views of `sys` drop a statement's middle, and with it any telling of what is inside quotes.
  const text = statement.replace(/ \.\.\. [^]*/, ' ...');
  let [result, from] = ['', 0];
  for (const { 0: part, index, groups } of text.matchAll(postgres ? POSTGRES_PARTS : MYSQL_PARTS)) {
    const { comment, name } = groups!;
    result +=
      text.slice(from, index) +
      (name ?? (comment && /^[\p{L}\s_#*/,.+-]*$/u.test(comment) ? comment : comment ? '/* ? */' : '?'));
    from = index + part.length;
    // Where such a string ends depends on that session's settings. Comments nest on PostgreSQL.
    const unsure = comment ? postgres && comment.includes('/*', 2) : !name && /^['"]/.test(part) && part.includes(`\\${part[0]}`);
    if (unsure) return `${result} ...`;
  }
  return result + text.slice(from);
}
