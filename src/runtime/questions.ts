import type { Scalar } from '../sql/statement';

interface AboutStatement {
  readonly connection: string;
  readonly database: string | undefined;
  readonly statement: string;
  readonly values: readonly Scalar[];
}

export interface CostQuestion extends AboutStatement {
  readonly estimate: string;
}

export interface WriteQuestion extends AboutStatement {
  /** How many rows it will touch, and whether it can be rolled back, a sentence each. */
  readonly effects: readonly string[];
  /** Present when a click is not enough: the person must type this name. */
  readonly nameToType?: string;
}

/** Whatever could hide text or reorder it. A line break stays. */
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const visible = (text: string) =>
  text.replace(/\r\n/g, '\n').replace(INVISIBLE, (char) => `\\u{${char.codePointAt(0)!.toString(16)}}`);

/** What the person reads. Our own words come first, and each line of the statement is marked, so that it cannot pose as them. */
export function describeQuestion(question: CostQuestion | WriteQuestion): string {
  const { connection, database, statement, values } = question;
  const facts = [
    `Connection: ${connection}`,
    `Database: ${database ?? 'none chosen'}`,
    ...('effects' in question ? question.effects : [question.estimate]),
  ];
  return [
    ...facts.map((fact) => visible(fact.replaceAll('\n', ' '))),
    '',
    ...markedLines(statement),
    ...(values.length > 0
      ? ['', 'Values, in order:', ...values.map((value, index) => `${index + 1}. ${visible(JSON.stringify(value))}`)]
      : []),
  ].join('\n');
}

/** An empty line can be part of a value, so it is shown. A run of them could push the rest out of sight, so it is counted. */
function markedLines(statement: string): string[] {
  const lines = visible(statement).trim().split('\n');
  const shown: string[] = [];
  for (let at = 0, end = 0; at < lines.length; at = end) {
    while (lines[end]?.trim() === '') end++;
    if (end - at > 2) shown.push(`(${end - at} empty lines)`);
    else shown.push(...lines.slice(at, (end = Math.max(end, at + 1))).map((line) => `│ ${line}`));
  }
  return shown;
}
