import { endOfComment, lexingOf, type Syntax } from './lenient-lexing';

const SPACE = String.raw`[\u00A0\u2000-\u200A\u202F\u3000]`;
const ANY_SPACE = new RegExp(SPACE);
const LETTER = /[\p{L}\p{N}_]/u;

/**
 * Text from a web page or a chat has spaces that a server reads as letters. Outside quotes they become plain ones, except within
 * a name in another script, where one can be meant. The length stays, and the result has yet to be judged.
 */
export function withPlainSpaces(text: string, syntax: Syntax): string {
  if (!ANY_SPACE.test(text)) return text;
  const { lineComment, nests, quoted } = lexingOf(syntax);
  const word = String.raw`(?:(?!${SPACE})[\w$\u0080-\uffff]){1,1000}`;
  const token = new RegExp(String.raw`(?<spaces>${SPACE}+)|${lineComment}|${quoted.join('|')}|/\*|${word}`, 'g');
  let result = '';
  for (let match; (match = token.exec(text));) {
    const { 0: found, index } = match;
    const around = [text[index - 1] ?? '', text[token.lastIndex] ?? ''];
    if (found === '/*') token.lastIndex = endOfComment(text, index, nests);
    else if (match.groups!.spaces && !around.every((char) => char > '\x7f' && LETTER.test(char)))
      result += text.slice(result.length, index) + ' '.repeat(found.length);
    // MySQL's two dashes start a comment only before a space.
    else if (found.startsWith('--') && ANY_SPACE.test(found[2] ?? '')) result += `${text.slice(result.length, index)}-- `;
  }
  return result + text.slice(result.length);
}
