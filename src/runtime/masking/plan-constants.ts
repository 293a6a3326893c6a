import { MYSQL_FAMILY, type EngineName } from '../../engines/session';
import { MASKED } from './rules';

/** A plan's own figures: a node's estimates, a JSON member that is only a number, and a cell or a line without an expression. */
const FIGURES = [
  String.raw`\((?:cost=|rows=|actual )[^()']*\)`,
  String.raw`"\s*:\s*"?[\d.,eE+-]+"?(?=[,}]| *$)`,
  String.raw`^[\d .,|()%]+$`,
  String.raw`^ *(?!Output|\w+ Key)[A-Z][\w /]*: [^('\n]*$`,
  String.raw`Limit(?:/Offset)?: [\d/]+`,
].join('|');
const BYTES = String.raw`\b0x[\da-fA-F]+`;
const TEXT_OR_BYTES = String.raw`'(?:[^'\\]|\\[^]|'')*'|${BYTES}`;
const OPENING_QUOTE = String.raw`'(?<=[ (,=<>](?:_\w+|DATE|TIME|TIMESTAMP)?')(?![),"]|$)`;
/** MySQL prints a row's value unescaped, as in 'O'Neil'. So a quote ends it only if the line's next quote can open another. */
const UNESCAPED_TEXT = String.raw`'[^]*?'(?![\w'])(?=[^'\n]*(?:$|${OPENING_QUOTE}))`;
const NUMBER = String.raw`(?<![\w.#$\x60])\d[\d.]{2,}(?:e[+-]?\d+)?(?![\w.\x60])`;
const PARTS = new RegExp(`(${FIGURES})|${TEXT_OR_BYTES}|${NUMBER}`, 'gm');
const MYSQL_PARTS = new RegExp(`(${FIGURES})|${UNESCAPED_TEXT}|${BYTES}|${NUMBER}`, 'gm');
const COMPARED = new RegExp(String.raw`${TEXT_OR_BYTES}|(?<=[=<>] )-?\d{4,}\b`, 'g');

/** A planner that reads a row ahead of time prints its values as constants: texts, bytes, and numbers of three digits or more. */
export function withoutConstants(plan: string, engine: EngineName, hides: (constant: string) => boolean): string {
  const parts = MYSQL_FAMILY.includes(engine) ? MYSQL_PARTS : PARTS;
  return plan.replace(parts, (part, figures?: string) => (!figures && hides(part.replace(/^'|'$/g, '')) ? `'${MASKED}'` : part));
}

/** A profile of Doris's has figures everywhere, so there a number is a constant only after a comparison. */
export const withoutProfileConstants = (line: string) =>
  line.replace(COMPARED, (constant) => (/^'\??'$/.test(constant) ? constant : `'${MASKED}'`));
