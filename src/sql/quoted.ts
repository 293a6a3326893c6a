/** Where the string or name that opens at `start` ends, or -1 if it never does. A doubled closer stands for itself. */
export function endOfQuoted(text: string, start: number, closer: string, backslashEscapes: boolean): number {
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === '\\' && backslashEscapes) at++;
    else if (text[at] === closer && text[++at] !== closer) return at;
  }
  return -1;
}
