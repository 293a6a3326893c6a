import type { Node } from 'libpg-query';
import { nameParts } from '../postgres/parser';
import { LENGTHS } from './outline';

const COMPARISONS = /^([<>=]|<[=>]|>=|!?~\*?)$/;

const uncast = (node: Node): Node => ('TypeCast' in node ? uncast(node.TypeCast.arg!) : node);

/** Like IS NULL, `x = ''`, `x IS DISTINCT FROM NULL` and `length(x) > 0` only say whether there is a value. */
export function asksIfEmpty(operator: string, value: Node | undefined, other: Node | undefined): boolean {
  const constant = other && uncast(other);
  if (!value || !constant || !('A_Const' in constant)) return false;
  const { sval, ival, isnull } = constant.A_Const;
  if (isnull || (sval && !sval.sval)) return operator === '=' || operator === '<>';
  const isLength = 'FuncCall' in value && LENGTHS.test(nameParts(value.FuncCall.funcname).at(-1)!);
  return isLength && ival !== undefined && !ival.ival && /^([<>=]|<>)$/.test(operator);
}

/** Whether it is true or false, whatever it is then cast to. */
export function isTest(node: Node): boolean {
  const test = uncast(node);
  if (!('A_Expr' in test)) return 'BoolExpr' in test || 'BooleanTest' in test;
  const { kind, name, lexpr } = test.A_Expr;
  return kind === 'AEXPR_OP' ? lexpr !== undefined && COMPARISONS.test(nameParts(name).at(-1)!) : kind !== 'AEXPR_NULLIF';
}
