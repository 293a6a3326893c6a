/**
 * Doris's reading of text, kept apart from the product's so that each checks the other. By default it is the current parser's;
 * the options give the other readings that its versions and modes have.
 */
export function tokensOf(text, { nested = true, continued = true, raw = false, backslashes = true } = {}) {
  const quoted = (quote) => `${quote}(?:${backslashes ? `\\\\[^]|[^${quote}\\\\]` : `[^${quote}]`}|${quote}${quote})*${quote}`;
  const shapes = [
    `--(?:${continued ? '\\\\\\n|' : ''}[^\\r\\n])*`,
    ...(raw ? [`R'[^']*'`, 'R"[^"]*"'] : []),
    ...[quoted("'"), quoted('"'), '`(?:[^`]|``)*`', '[\\w$\\u0080-\\uffff]+', '[^]'],
  ];
  const token = new RegExp(shapes.join('|'), 'iy');
  const tokens = [];
  for (let at = 0; at < text.length;) {
    token.lastIndex = at;
    const found = text.startsWith('/*', at) ? text.slice(at, commentEnd(text, at, nested)) : token.exec(text)[0];
    tokens.push(/^(--|\/\*|\s)/.test(found) ? ' ' : found);
    at += found.length;
  }
  return tokens;
}

function commentEnd(text, start, nested) {
  let depth = 0;
  for (const { 0: mark, index } of text.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '*/' ? -1 : Number(nested || depth === 0);
    if (depth === 0) return start + index + 2;
  }
  const first = text.indexOf('*/', start + 2);
  return first < 0 ? text.length : first + 2;
}

/** Each statement's tokens, with single spaces between them. */
export function splitStatements(text, reading) {
  const statements = [[]];
  for (const token of tokensOf(text, reading)) {
    const current = statements.at(-1);
    if (token === ';') statements.push([]);
    else if (token !== ' ' || (current.length > 0 && current.at(-1) !== ' ')) current.push(token);
  }
  return statements.filter((tokens) => tokens.length > 0);
}

const ESCAPES = { n: '\n', t: '\t', r: '\r', b: '\b', 0: '\0', Z: '\x1a', _: '\\_', '%': '\\%' };

export function unquote(literal) {
  const [quote] = literal;
  const pairs = new RegExp(`\\\\([^])|${quote}${quote}`, 'g');
  return literal.slice(1, -1).replace(pairs, (_, char) => (char === undefined ? quote : (ESCAPES[char] ?? char)));
}
