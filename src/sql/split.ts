import { endOfComment, lexingOf, type Syntax } from './lenient-lexing';

export interface Span {
  readonly start: number;
  readonly end: number;
}

/**
 * The statements of a file that is being edited, without the comments around them. Unlike a guard's lexer it never fails, since
 * such text is often unfinished. It judges nothing: each statement goes to the guard when it is run.
 */
export function splitStatements(text: string, syntax: Syntax): Span[] {
  if (syntax.engine === 'redis')
    return [...text.matchAll(/^([^\S\n]*)([^#\s](?:.*\S)?)/gm)].map((line) => spanOf(line, line[1]!.length));
  const { lineComment, nests, quoted } = lexingOf(syntax);
  const token = new RegExp(String.raw`(${lineComment})|${quoted.join('|')}|/\*|[\w$\u0080-\ufefe]+|\S`, 'g');
  const spans: Span[] = [];
  let open: { start: number; end: number } | undefined;
  let delimiter = ';';
  for (let match; (match = token.exec(text));) {
    const { 0: word, index: start } = match;
    // The mysql client's DELIMITER lets a routine's body hold semicolons. `END$$` is one word to the server.
    const command =
      !open && !nests && /^delimiter$/i.test(word) && /^[ \t]+(\S+)/.exec(text.substring(token.lastIndex, token.lastIndex + 40));
    const within = delimiter !== ';' && /^\w/.test(word) ? word.indexOf(delimiter) : -1;
    if (command) [delimiter, token.lastIndex] = [command[1]!, token.lastIndex + command[0].length];
    else if (text.startsWith(delimiter, start)) [open, token.lastIndex] = [undefined, start + delimiter.length];
    else if (word === '/*') token.lastIndex = endOfComment(text, start, nests);
    else if (match[1] === undefined) {
      if (!open) spans.push((open = { start, end: 0 }));
      open.end = token.lastIndex = start + (within > 0 ? within : word.length);
    }
  }
  return spans;
}

const spanOf = ({ index, 0: line }: RegExpExecArray, indent: number): Span => ({
  start: index + indent,
  end: index + line.length,
});

/** The statement under the cursor. Between two, it is the one that ended on the cursor's line, or else the next. */
export function statementAt(text: string, spans: readonly Span[], offset: number): Span | undefined {
  const before = spans.findLast(({ start }) => start <= offset);
  if (before && !text.slice(before.end, offset).includes('\n')) return before;
  return spans.find(({ start }) => start > offset) ?? before;
}
