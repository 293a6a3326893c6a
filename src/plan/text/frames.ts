import { tooLarge } from '../refusals';

export interface Line {
  /** In the text as it was given, from 1. */
  readonly number: number;
  readonly text: string;
  /** In the plan without its frame, from 0. */
  readonly row?: number;
}

/** A profile of 64 MiB has about one and a half million. */
const MAX_LINES = 2_000_000;

const COLOUR_CODE = /[^\P{Cc}\s]\[[\d;]{0,20}[mK]/gu;
const HEADER = /^[\s|│║"]*(QUERY PLAN|EXPLAIN|ANALYZE|Explain String[ \w()]{0,30}?)[\s|│║"]*$/;
const RULE = /^\s*[+|┌├└╔╠╚╟╞╒╘╓╙]?[-─═=]{4}[-─═=+|┐┤┘╗╣╝╢╡╕╛╖╜\s]*$/;
const RECORD = /^(\*{5,} \d+\. row \*{5,}|[-─]\[ RECORD \d+ \])/;
const FIELD_NAME = /^(?:(?:EXPLAIN|ANALYZE|Explain String[ \w()]{0,30}): |QUERY PLAN [|│] ?| {11}[|│] )/;
const FOOTER = /^\s*(\(\d+ \p{L}+\)|\d+ rows? in set\b.*|\d+ row\(s\) fetched.*)\s*$/u;
const QUOTED_START = /^"(QUERY PLAN"|EXPLAIN"|\[|\{|- Plan|-> |PLAN FRAGMENT|[A-Z].*\((cost=|actual ))/;

export const indentOf = (text: string) => text.length - text.trimStart().length;
export const isBlank = (line: Line) => line.text.trim() === '';

export function joined(lines: readonly Line[]): string {
  return lines
    .map((line) => line.text)
    .join('\n')
    .trimEnd();
}

/** Takes off what a client draws around a plan. What stood above the frame, such as a prompt, is given apart. */
export function unframe(source: string): { above: Line[]; lines: Line[] } {
  const texts = source
    .replace(/^\uFEFF/, '')
    .replace(COLOUR_CODE, '')
    .replaceAll('\u00A0', ' ')
    .split(/\r\n?|\n/, MAX_LINES + 1);
  if (texts.length > MAX_LINES) throw tooLarge('The plan has more than 2,000,000 lines.');
  const all = texts.map((text, index) => ({ number: index + 1, text: text.startsWith('```') ? '' : text }));
  const top = frameTop(all);
  const rest = all.slice(Math.max(top, 0));
  const footer = rest.findIndex(({ text }) => FOOTER.test(text));
  let lines = footer < 0 ? rest : rest.slice(0, footer);
  const boxed = /^\s*[+┌╔╒╓]/.test(lines[0]?.text ?? '') || /^[|│║] /.test(lines[0]?.text ?? '');
  if (top >= 0 || boxed) {
    const margin = boxed ? indentOf(lines[0]!.text) : 0;
    lines = lines
      .filter(({ text }) => !HEADER.test(text) && !RULE.test(text) && !RECORD.test(text))
      .map((line) => ({ ...line, text: withoutBorders(line.text, margin) }));
    lines = joinFolded(lines);
  }
  if (lines.slice(0, 20).some(({ text }) => QUOTED_START.test(text))) lines = lines.map(unquoted);
  return { above: all.slice(0, Math.max(top, 0)), lines: lines.map(withoutNewlineMark).flatMap(splitCell) };
}

/** Only near the top: a Doris profile has tables of its own further down. A plan's header outranks an earlier result's rule. */
function frameTop(lines: readonly Line[]): number {
  let rule = -1;
  for (const [index, { text }] of lines.slice(0, 2000).entries()) {
    if (/^\s*(Summary:|MergedProfile|PLAN FRAGMENT)|\(cost=\d/.test(text)) break;
    // A statement typed over several lines may have EXPLAIN alone on one of them.
    const typed = /^\s*(EXPLAIN|ANALYZE)\s*$/.test(text) && !/^\s*(->|\{|[-─]{4})/.test(lines[index + 1]?.text ?? '');
    if (RECORD.test(text) || (HEADER.test(text) && !typed)) return index - Number(RULE.test(lines[index - 1]?.text ?? ''));
    if (rule < 0 && RULE.test(text)) rule = index;
  }
  return rule;
}

function withoutBorders(text: string, margin: number): string {
  const inner = (indentOf(text) >= margin ? text.slice(margin) : text).replace(FIELD_NAME, '').replace(/^[|│║] ?/, '');
  const end = inner.trimEnd();
  return /[|│║]/.test(end.at(-1) ?? '') ? end.slice(0, -1).trimEnd() : inner;
}

/** psql's wrapped format ends a part with a dot and starts the next with one. So can a terminal, by chance, within `1..2`. */
function joinFolded(lines: readonly Line[]): Line[] {
  const continues = (index: number) => /^[.…]/.test(lines[index]!.text) && /[.…]$/.test(lines[index - 1]?.text ?? '');
  const others = lines.filter(({ text }, index) => index > 0 && /^[^\sA-Z]/.test(text) && !continues(index));
  if (others.length > 0) return [...lines];
  const joined: Line[] = [];
  lines.forEach((line, index) => {
    const before = continues(index) ? joined.pop() : undefined;
    joined.push(before ? { ...before, text: before.text.slice(0, -1) + line.text.slice(1) } : line);
  });
  return joined;
}

/** pgAdmin copies cells as CSV. */
function unquoted(line: Line): Line {
  return {
    ...line,
    text: line.text
      .trimEnd()
      .replace(/^"/, '')
      .replace(/""|"$/g, (marks) => marks.slice(1)),
  };
}

function withoutNewlineMark(line: Line): Line {
  return line.text.endsWith('+') || line.text.endsWith('↵') ? { ...line, text: line.text.slice(0, -1).trimEnd() } : line;
}

/** DBeaver and `mysql --batch` put a cell of several lines on one. */
function splitCell(line: Line): Line | Line[] {
  const [, mark] = /^(?:-> .*?|[[{])(¶|\\n) /.exec(line.text) ?? [];
  return mark ? line.text.split(mark).map((text) => ({ ...line, text })) : line;
}
