/** Room for the line that names the next page. */
const FOOTER_CHARS = 250;
const CONTINUED = '\\…(continued on the next page)';

/** Splits an answer between lines. A table's header opens each page, and our own closing lines end the first one too. */
export function splitIntoPages(text: string, pageChars: number, hasHeader: boolean): string[] {
  const lines = text.split('\n');
  const bodyEnd = lines.findLastIndex((line) => !line.startsWith('#')) + 1;
  const closing = lines.slice(bodyEnd).join('\n');
  const repeatsClosing = closing.length < pageChars / 4;
  const header = hasHeader && lines[0]!.length < pageChars / 4 ? `${lines[0]}\n` : '';
  const room = pageChars - FOOTER_CHARS - header.length - (repeatsClosing ? closing.length : 0);

  const bodies = [''];
  for (let line of lines.slice(header ? 1 : 0, repeatsClosing ? bodyEnd : undefined)) {
    if (bodies.at(-1) && bodies.at(-1)!.length + line.length >= room) bodies.push('');
    while (line.length >= room) {
      const part = line.slice(0, room - CONTINUED.length).replace(/[\uD800-\uDBFF]$/, '');
      bodies[bodies.length - 1] = `${part}${CONTINUED}\n`;
      bodies.push('');
      line = `\\…${line.slice(part.length)}`;
    }
    bodies[bodies.length - 1] += `${line}\n`;
  }
  return bodies.map((body) => `${header}${body}${repeatsClosing ? closing : ''}`.replace(/\n$/, ''));
}

export function withPageFooter(text: string, resultId: string, page: number, pages: number): string {
  const call = `db_query.get_result_page {"result_id":"${resultId}","page":${page + 1}}`;
  return `${text}\n# Page ${page} of ${pages}${page < pages ? `. It continues with ${call}` : ''}`;
}
