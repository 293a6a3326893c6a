import { indentOf, isBlank, type Line } from './frames';

/** Follows brackets and quotes across the parts of one line. */
export class Nesting {
  depth = 0;
  quote = '';

  get open(): boolean {
    return this.depth > 0 || this.quote !== '';
  }

  read(text: string): this {
    for (const [char] of text.matchAll(/['"`()]/g)) {
      if (this.quote) this.quote = char === this.quote ? '' : this.quote;
      else if (char === '(' || char === ')') this.depth += char === '(' ? 1 : -1;
      else this.quote = char;
    }
    return this;
  }
}

const OPERATOR = /^\s*-> +\S/;
const MEASURED_OPERATOR = /^ +-> .* \((cost=\d|actual )/;
const FRESH_START = /^\s*(-> |[A-Z][\w /-]{0,60}:( |$)|(CTE|InitPlan|SubPlan|Trigger)\b|[*_]? ?\(slice\d+\) )/;
const NARROWEST_TERMINAL = 40;
const DEEPEST_INDENT = 8000;

/** Joins the lines that a terminal or a mail program broke, and those of a string that holds a line break. */
export function unwrap(lines: readonly Line[]): Line[] {
  const width = lines.reduce((most, { text }) => Math.max(most, text.length), NARROWEST_TERMINAL);
  const margin = indentOf(lines[0]?.text ?? '');
  const whole: { number: number; text: string }[] = [];
  let nesting = new Nesting();
  let previous = '';
  for (const line of lines) {
    const { text } = line;
    const full = previous.length >= width - 1;
    const cutInIndent =
      full && !nesting.open && whole.at(-1)!.text.length < DEEPEST_INDENT && /^\s*(->?\s*)?$/.test(whole.at(-1)!.text);
    const continues =
      cutInIndent ||
      /^\s*\((cost=|actual |never executed)/.test(text) ||
      (nesting.open
        ? !(nesting.quote ? MEASURED_OPERATOR : OPERATOR).test(text)
        : full && indentOf(text) <= margin + 2 && !FRESH_START.test(text) && !isBlank(line));
    if (continues && whole.length > 0) whole.at(-1)!.text += previous.length === width ? text : ` ${text.trimStart()}`;
    else {
      whole.push({ ...line });
      nesting = new Nesting();
    }
    nesting.read(text);
    previous = text;
  }
  return whole.filter((line) => !isBlank(line));
}
