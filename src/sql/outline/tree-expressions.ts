import type { FuncCall, JsonTable, Node, TypeCast, TypeName } from 'libpg-query';
import { nameParts } from '../postgres/parser';
import { words } from '../words';
import {
  AS_TEXT,
  atPath,
  BUILD,
  CARRY,
  CAST_TO,
  choiceOf,
  elementsOf,
  IGNORE,
  ignored,
  jsonTableQuery,
  MEMBER,
  RECODE,
} from './outline';
import { TABLE_DOCUMENT, tallied, TALLIES, type Expression, type Item, type Query } from './outline';
import { asksIfEmpty, isTest } from './tree-conditions';
import { outlineTree } from './tree-queries';

const NOT_OPERANDS = new Set(['String', 'Integer', 'Boolean', 'A_Star', 'ColumnDef', 'TypeName']);
const PLAIN_TYPES = words(
  'text json jsonb uuid date bool int2 int4 int8 float4 float8 timestamptz timetz bytea inet money citext name oid regclass',
);

export function mayBeRow(type: TypeName | undefined): boolean {
  const [name] = nameParts(type?.names);
  return name !== 'pg_catalog' && !PLAIN_TYPES.has(name!);
}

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
    const args = operandsOf([lexpr, rexpr]);
    if (kind === 'AEXPR_NULLIF') return builtIn('nullif', args);
    const call = nameParts(name).at(-1)!;
    return { call: asksIfEmpty(call, lexpr, rexpr) || asksIfEmpty(call, rexpr, lexpr) ? IGNORE : call, args };
  }
  if ('TypeCast' in node) return castOf(node.TypeCast);
  if ('CoalesceExpr' in node) return builtIn('coalesce', operandsOf(node.CoalesceExpr));
  if ('CaseExpr' in node) {
    const { arg, args = [], defresult } = node.CaseExpr;
    const whens = args.flatMap((when) => ('CaseWhen' in when ? when.CaseWhen : []));
    return choiceOf(operandsOf([arg, whens.map(({ expr }) => expr)]), operandsOf([whens.map(({ result }) => result), defresult]));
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
    const args = operandsOf([context_item, rest]);
    return rest.op === 'JSON_EXISTS_OP' ? builtIn('jsonb_path_exists', args) : returning(rest.output?.typeName, atPath(...args));
  }
  const args = operandsOf(Object.values(node)[0]);
  if ('JsonObjectAgg' in node || 'JsonArrayAgg' in node) return { call: BUILD, args, windowed: true };
  // A JSON path can be written as an array of keys.
  if ('A_ArrayExpr' in node && args.every((arg) => 'literal' in arg)) {
    const list = args.map((arg) => arg.literal);
    return { literal: list.join(), list: args.some((arg) => arg.list) ? [] : list };
  }
  if ('NullTest' in node || ('SubLink' in node && node.SubLink.subLinkType === 'EXISTS_SUBLINK')) return { call: IGNORE, args };
  if ('WindowDef' in node || 'GroupingFunc' in node) return { call: IGNORE, args };
  if ('RowExpr' in node || 'JsonObjectConstructor' in node) return { call: BUILD, args };
  return { call: 'XmlExpr' in node || 'RangeTableFunc' in node ? RECODE : CARRY, args };
}

const builtIn = (call: string, args: Expression[]): Expression => ({ call, schema: 'pg_catalog', args });

function castOf({ arg, typeName }: TypeCast): Expression {
  const type = nameParts(typeName?.names).at(-1)!;
  const operand = expressionOf(arg!);
  if (/^(jsonb?|jsonpath)$/.test(type)) return 'query' in operand ? { call: CARRY, args: [operand] } : operand;
  if (/^(bytea|tsvector|xml)$/.test(type)) return { call: RECODE, args: [operand] };
  const isText = type === 'text' || (type === 'varchar' && !typeName!.typmods);
  const isWritten = 'A_Const' in arg! && arg.A_Const.sval !== undefined;
  if (!isText) return { call: mayBeRow(typeName) && !isWritten ? CAST_TO + type : CARRY, args: [operand] };
  if (typeName!.arrayBounds && 'literal' in operand) return { ...operand, list: operand.list ?? elementsOf(operand.literal) };
  return 'A_Const' in arg! || 'parameter' in operand ? operand : { call: AS_TEXT, args: [operand] };
}

/** A value that is read into a type of the user's may become a row, which has no keys. */
const returning = (type: TypeName | undefined, value: Expression): Expression =>
  type && mayBeRow(type) ? { call: RECODE, args: [value] } : value;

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
  if (TALLIES.test(name!) && operands.length === 1 && args)
    operands[0] = isTest(args[0]!) ? ignored(operands[0]!) : tallied(operands[0]!);
  const choosing = operandsOf([agg_order, agg_filter, over]);
  const call = { call: name!, schema, args: operands, windowed: over !== undefined };
  return choosing.length === 0 ? call : { call: CARRY, args: [call, { call: IGNORE, args: choosing }] };
}

/** A column with no path reads the key of its own name. Nested columns come after the others of their level. */
export function jsonTableOf({ context_item, pathspec, passing, columns }: JsonTable): Query {
  const itemsOf = (list: Node[] = [], row: Expression): Item[] => {
    const entries = list.flatMap((entry) => ('JsonTableColumn' in entry ? entry.JsonTableColumn : []));
    const own = entries.flatMap(({ name, pathspec, columns, coltype, typeName, on_empty, on_error }) => {
      if (columns) return [];
      const value = returning(typeName, atPath(row, pathspec ? expressionOf(pathspec.string!) : { literal: name! }));
      const tells = coltype === 'JTC_FOR_ORDINALITY' || coltype === 'JTC_EXISTS';
      return { name, value: { call: tells ? IGNORE : CARRY, args: [value, ...operandsOf([on_empty, on_error])] } };
    });
    const nested = entries.filter((entry) => entry.columns);
    return [...own, ...nested.flatMap((entry) => itemsOf(entry.columns, atPath(row, expressionOf(entry.pathspec!.string!))))];
  };
  const rows = atPath(...operandsOf(context_item), expressionOf(pathspec!.string!), ...operandsOf(passing));
  return jsonTableQuery(rows, itemsOf(columns, TABLE_DOCUMENT));
}
