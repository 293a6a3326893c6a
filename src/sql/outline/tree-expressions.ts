import type { FuncCall, JsonTable, Node } from 'libpg-query';
import { nameParts } from '../postgres/parser';
import { atPath, BUILD, CARRY, IGNORE, jsonTableQuery, MEMBER, RECODE, TABLE_DOCUMENT } from './outline';
import type { Expression, Item, Query } from './outline';
import { outlineTree } from './tree-queries';

const NOT_OPERANDS = new Set(['String', 'Integer', 'Boolean', 'A_Star', 'ColumnDef', 'TypeName']);

/** Syntax that this does not know hands on everything beneath it, so a newer grammar cannot hide a column. */
export function expressionOf(node: Node): Expression {
  if ('ColumnRef' in node) {
    const parts = nameParts(node.ColumnRef.fields);
    return { column: parts.filter((part) => part !== undefined), star: parts.at(-1) === undefined };
  }
  if ('A_Const' in node) {
    const { sval, ival, fval } = node.A_Const;
    return { literal: sval?.sval ?? '', number: ival ? (ival.ival ?? 0) : fval && Number(fval.fval!.replaceAll('_', '')) };
  }
  if ('ParamRef' in node) return { parameter: node.ParamRef.number ?? true };
  if ('FuncCall' in node) return callOf(node.FuncCall);
  if ('SelectStmt' in node) return { query: outlineTree(node) };
  if ('A_Expr' in node) {
    const { name, lexpr, rexpr, kind } = node.A_Expr;
    const call = kind === 'AEXPR_NULLIF' ? CARRY : nameParts(name).at(-1)!;
    // Like IS NULL, this only says whether there is a value.
    const asksIfEmpty = /^(=|<>)$/.test(call) && rexpr && 'A_Const' in rexpr && rexpr.A_Const.sval && !rexpr.A_Const.sval.sval;
    return { call: asksIfEmpty ? IGNORE : call, args: operandsOf([lexpr, rexpr]) };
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
    const fields = node.A_Indirection.indirection!.flatMap((key) => ('String' in key ? key.String.sval! : []));
    return { call: MEMBER, args: [expressionOf(node.A_Indirection.arg!), ...keys], fields };
  }
  if ('JsonFuncExpr' in node) {
    const { context_item, ...rest } = node.JsonFuncExpr;
    return atPath(...operandsOf([context_item, rest]));
  }
  const args = operandsOf(Object.values(node)[0]);
  if ('JsonObjectAgg' in node || 'JsonArrayAgg' in node) return { call: BUILD, args, windowed: true };
  // A JSON path can be written as an array of keys.
  if ('A_ArrayExpr' in node && args.every((arg) => 'literal' in arg)) return { literal: args.map((arg) => arg.literal).join() };
  if ('NullTest' in node || ('SubLink' in node && node.SubLink.subLinkType === 'EXISTS_SUBLINK')) return { call: IGNORE, args };
  if ('WindowDef' in node || 'GroupingFunc' in node) return { call: IGNORE, args };
  if ('RowExpr' in node || 'JsonObjectConstructor' in node) return { call: BUILD, args };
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
  const call = { call: name!, schema, args: operands, windowed: over !== undefined };
  return choosing.length === 0 ? call : { call: CARRY, args: [call, { call: IGNORE, args: choosing }] };
}

/** A column with no path reads the key of its own name. Nested columns come after the others of their level. */
export function jsonTableOf({ context_item, pathspec, passing, columns }: JsonTable): Query {
  const itemsOf = (list: Node[] = [], row: Expression): Item[] => {
    const entries = list.flatMap((entry) => ('JsonTableColumn' in entry ? entry.JsonTableColumn : []));
    const own = entries.flatMap(({ name, pathspec, columns, coltype, on_empty, on_error }) => {
      if (columns) return [];
      const value = atPath(row, pathspec ? expressionOf(pathspec.string!) : { literal: name! });
      const tells = coltype === 'JTC_FOR_ORDINALITY' || coltype === 'JTC_EXISTS';
      return { name, value: { call: tells ? IGNORE : CARRY, args: [value, ...operandsOf([on_empty, on_error])] } };
    });
    const nested = entries.filter((entry) => entry.columns);
    return [...own, ...nested.flatMap((entry) => itemsOf(entry.columns, atPath(row, expressionOf(entry.pathspec!.string!))))];
  };
  const rows = atPath(...operandsOf(context_item), expressionOf(pathspec!.string!), ...operandsOf(passing));
  return jsonTableQuery(rows, itemsOf(columns, TABLE_DOCUMENT));
}
