import { lex } from '../../sql/doris/lexer';

/** Each `"key" = "value"` or `"key": "value"` in the text. It is lexed, because a comment can hold any words. */
export function propertiesIn(text = ''): Record<string, string> {
  const { tokens } = lex(text);
  const pairs = tokens.flatMap((token, at) => {
    const [key, value] = [tokens[at - 1], tokens[at + 1]];
    return /^[=:]$/.test(token.value) && key?.type === 'string' && value?.type === 'string'
      ? [[key.value.slice(1, -1), value.value.slice(1, -1)]]
      : [];
  });
  return Object.fromEntries(pairs);
}
