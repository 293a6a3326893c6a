import type { FuncCall, Node } from 'libpg-query';
import { nameParts } from '../postgres/parser';
import { CARRY, IGNORE, MEMBER, RECODE, type Expression } from './outline';
import { outlineTree } from './tree-queries';

const NOT_OPERANDS = new Set(['String', 'Integer', 'Boolean', 'A_Star', 'ColumnDef', 'TypeName']);

/** Syntax that this does not know hands on everything beneath it, so a newer grammar cannot hide a column. */
export function expressionOf(node: Node): Expression {
  if ('ColumnRef' in node) {
    const parts = nameParts(node.ColumnRef.fields);
    return { column: parts.filter((part) => part !== undefined), star: parts.at(-1) === undefined };
  }
  if ('A_Const' in node) return { literal: node.A_Const.sval?.sval ?? '' };
  if ('ParamRef' in node) return { parameter: node.ParamRef.number ?? true };
  if ('FuncCall' in node) return callOf(node.FuncCall);
  if ('SelectStmt' in node) return { query: outlineTree(node) };
  if ('A_Expr' in node) {
    const { name, lexpr, rexpr, kind } = node.A_Expr;
    return { call: kind === 'AEXPR_NULLIF' ? CARRY : nameParts(name).at(-1)!, args: operandsOf([lexpr, rexpr]) };
  }
  if ('TypeCast' in node) {
    const { arg, typeName } = node.TypeCast;
    const type = nameParts(typeName?.names).at(-1)!;
    const operand = expressionOf(arg!);
    if (/^(text|jsonb?|jsonpath)$/.test(type)) return operand;
    return { call: /^(bytea|tsvector|xml)$/.test(type) ? RECODE : CARRY, args: [operand] };
  }
  if ('A_Indirection' in node) {
    const keys = node.A_Indirection.indirection!.flatMap((key) =>
      'String' in key ? { literal: key.String.sval! } : operandsOf('A_Indices' in key ? key.A_Indices : {}),
    );
    return { call: MEMBER, args: [expressionOf(node.A_Indirection.arg!), ...keys] };
  }
  const args = operandsOf(Object.values(node)[0]);
  // A JSON path can be written as an array of keys.
  if ('A_ArrayExpr' in node && args.every((arg) => 'literal' in arg)) return { literal: args.map((arg) => arg.literal).join() };
  if ('NullTest' in node || ('SubLink' in node && node.SubLink.subLinkType === 'EXISTS_SUBLINK')) return { call: IGNORE, args };
  if ('JsonTable' in node || 'JsonFuncExpr' in node) return { call: 'json_query', args: jsonOperands(node) };
  if ('WindowDef' in node || 'GroupingFunc' in node) return { call: IGNORE, args };
  return { call: 'XmlExpr' in node || 'RangeTableFunc' in node ? RECODE : CARRY, args };
}

/** The nearest nodes beneath a value. A node's one key is its type, which alone starts with a capital. */
export function operandsOf(value: unknown, found: Expression[] = []): Expression[] {
  if (typeof value !== 'object' || value === null) return found;
  for (const key in value) {
    if (NOT_OPERANDS.has(key) || key === 'typeName') continue;
    if (key[0]! >= 'A' && key[0]! <= 'Z') found.push(expressionOf(value as Node));
    else operandsOf((value as Record<string, unknown>)[key], found);
  }
  return found;
}

function callOf({ funcname, args, agg_order, agg_within_group, agg_filter, over }: FuncCall): Expression {
  const [name, schema] = nameParts(funcname).reverse();
  // WITHIN GROUP's order is what the aggregate returns a value of.
  const operands = operandsOf([args, agg_within_group && agg_order]);
  const choosing = operandsOf([agg_order, agg_filter, over]);
  const call = { call: name!, schema, args: operands };
  return choosing.length === 0 ? call : { call: CARRY, args: [call, { call: IGNORE, args: choosing }] };
}

/** The document, then every path. A JSON_TABLE column with no path reads the key of its own name. */
function jsonOperands(node: Node): Expression[] {
  const { context_item, columns, ...rest } = Object.values(node)[0] as { context_item: object; columns?: Node[] };
  const pathsOf = (list: Node[] = []): Expression[] =>
    list.flatMap((entry) => {
      const { name = '', columns, ...column } = 'JsonTableColumn' in entry ? entry.JsonTableColumn : {};
      return [{ literal: column.pathspec ? '' : name }, ...operandsOf(column), ...pathsOf(columns)];
    });
  return [...operandsOf(context_item), ...operandsOf(rest), ...pathsOf(columns)];
}
