import { MASKED } from './rules';

/** A plan's own figures: a node's estimates, a JSON member that is only a number, and a cell or a line without an expression. */
const FIGURES = [
  String.raw`\((?:cost=|rows=|actual )[^()']*\)`,
  String.raw`"\s*:\s*"?[\d.,eE+-]+"?(?=[,}]| *$)`,
  String.raw`^[\d .,|()%]+$`,
  String.raw`^ *(?!Output|\w+ Key)[A-Z][\w /]*: [^('\n]*$`,
  String.raw`Limit(?:/Offset)?: [\d/]+`,
].join('|');
const TEXT_OR_BYTES = String.raw`'(?:[^'\\]|\\[^]|'')*'|\b0x[\da-fA-F]+`;
const NUMBER = String.raw`(?<![\w.#$\x60])\d[\d.]{2,}(?:e[+-]?\d+)?(?![\w.\x60])`;
const PARTS = new RegExp(`(${FIGURES})|${TEXT_OR_BYTES}|${NUMBER}`, 'gm');
const COMPARED = new RegExp(String.raw`${TEXT_OR_BYTES}|(?<=[=<>] )-?\d{4,}\b`, 'g');

/** A planner that reads a row ahead of time prints its values as constants: texts, bytes, and numbers of three digits or more. */
export function withoutConstants(plan: string, hides: (constant: string) => boolean): string {
  return plan.replace(PARTS, (part, figures?: string) => (!figures && hides(part.replace(/^'|'$/g, '')) ? `'${MASKED}'` : part));
}

/** A profile of Doris's has figures everywhere, so there a number is a constant only after a comparison. */
export const withoutProfileConstants = (line: string) =>
  line.replace(COMPARED, (constant) => (/^'\??'$/.test(constant) ? constant : `'${MASKED}'`));
