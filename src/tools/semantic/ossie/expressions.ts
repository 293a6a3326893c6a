import type { Field, Metric } from './formats';

const NAME = '"[^"]+"|`[^`]+`|[\\p{L}_][\\p{L}\\p{N}_$]*';
const STRING = "'(?:[^']|'')*'";
const NAMES = new RegExp(`${STRING}|(${NAME})(?:\\s*\\.\\s*(${NAME}))?(\\s*\\()?`, 'gu');
const BARE = new RegExp(`^(?:(?:${NAME})\\.)?(${NAME})$`, 'u');
const STATEMENT_WORDS = new RegExp(
  '(?<![.\\w])(select|from|join|union|with(?!\\s+time\\s+zone)|insert|update|delete|merge|create|alter|drop' +
    '|truncate(?!\\s*\\()|grant|revoke|call|load|outfile)\\b(?!\\.)',
  'i',
);

const unquoted = (name: string) => name.replace(/^["`]|["`]$/g, '');

export const ansiOf = ({ expression }: Field | Metric) =>
  expression.dialects.find(({ dialect }) => dialect === 'ANSI_SQL')?.expression;

/** The column that an expression is, if it is nothing more. */
export function bareColumn(expression = ''): string | undefined {
  const name = BARE.exec(expression)?.[1];
  return name && unquoted(name);
}

/** Each `dataset.field` outside strings. */
export function referencesIn(expression = ''): [dataset: string, field: string][] {
  return [...expression.matchAll(NAMES)].flatMap(([, owner, name, call]) =>
    name && !call ? [[unquoted(owner!), unquoted(name)]] : [],
  );
}

export function withReferences(expression: string, spell: (dataset: string, field: string) => string): string {
  return expression.replace(NAMES, (written, owner, name, call) =>
    name && !call ? spell(unquoted(owner), unquoted(name)) : written,
  );
}

/** What keeps an expression from being a scalar one. */
export function unsafePart(expression: string): string | undefined {
  const code = expression
    .replace(new RegExp(`${STRING}|"[^"]*"|\`[^\`]*\``, 'g'), '_')
    .replace(/\b(extract\s*\(\s*\w+|is\s+(not\s+)?distinct)\s+from\b/gi, '_');
  return (/;|--|\/\*|\*\/|#(?![>-])|['"`]/.exec(code) ?? STATEMENT_WORDS.exec(code))?.[0];
}
