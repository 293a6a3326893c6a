import { endOfComment, lexingOf } from '../lenient-lexing';
import { syntaxError } from '../refusal';

const LONGEST_RUN = 1000;
const RUN = /[-+*/<>=~!@#%^&|`?]{64,}/g;

const longRunIn = (text: string) => [...text.matchAll(RUN)].find(([run]) => run.length > LONGEST_RUN)?.index;

/** The server's lexer reads to the end of a run such as `+++` for each token in it, which takes minutes for 1 MiB. */
export function admitOperatorRuns(text: string): void {
  if (text.length <= LONGEST_RUN || longRunIn(text) === undefined) return;
  const at = longRunIn(withoutQuotes(text));
  if (at !== undefined) throw syntaxError(text, at, `More than ${LONGEST_RUN} operator characters stand in a row`);
}

/** Quoted text and line comments become spaces. A block comment stays, since the lexer seeks nested ones in the same way. */
function withoutQuotes(text: string): string {
  const { lineComment, quoted } = lexingOf({ engine: 'postgres' });
  const token = new RegExp(String.raw`(${lineComment}|${quoted.join('|')})|/\*|[\w$\u0080-\uffff]+`, 'g');
  let result = '';
  for (let match; (match = token.exec(text));) {
    if (match[0] === '/*') token.lastIndex = endOfComment(text, match.index, true);
    else if (match[1]) result += text.slice(result.length, match.index) + ' '.repeat(match[0].length);
  }
  return result + text.slice(result.length);
}
