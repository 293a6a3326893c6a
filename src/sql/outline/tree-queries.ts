import type { Alias, Node, RangeFunction, ResTarget, SelectStmt } from 'libpg-query';
import { nameParts } from '../postgres/parser';
import { AS_TEXT, CARRY, EVERYTHING, leftOut, nameOf, queryOf, selectOf } from './outline';
import type { Cte, Expression, Field, Item, Query, Select, Source } from './outline';
import { expressionOf, jsonTableOf, mayBeRow, operandsOf } from './tree-expressions';

const names = (nodes?: readonly Node[]) => nameParts(nodes).filter((name) => name !== undefined);

/** Outlines PostgreSQL's own parse tree. */
export function outlineTree(node: Node): Query {
  if ('ExplainStmt' in node) return outlineTree(node.ExplainStmt.query!);
  return 'SelectStmt' in node ? outlineSelect(node.SelectStmt) : queryOf();
}

function outlineSelect(statement: SelectStmt): Query {
  const { withClause, larg, rarg, valuesLists, targetList = [], fromClause = [], ...clauses } = statement;
  const ctes = withClause?.ctes?.map(cteOf) ?? [];
  const conditions = operandsOf(clauses);
  let branches: (Select | Query)[];
  if (larg && rarg) branches = branchesOfChain(statement);
  else if (valuesLists) branches = valuesLists.map((row) => selectOf({ items: rowItems(row) }));
  else {
    const from = new From(conditions.splice(0));
    fromClause.forEach((node) => from.add(node));
    from.link(clauses.whereClause);
    branches = [{ ...from, items: targetList.map((node) => itemOf((node as { ResTarget: ResTarget }).ResTarget)) }];
  }
  if (conditions.length > 0) branches.push(selectOf({ conditions }));
  return { ctes, recursive: withClause?.recursive === true, branches };
}

/** `a UNION b UNION c` nests to the left, and a long chain would be too deep to follow. */
function branchesOfChain(chain: SelectStmt): (Select | Query)[] {
  const branches: (Select | Query)[] = [];
  let left = chain;
  do {
    const query = outlineSelect(left.rarg!);
    branches.push(left.op === 'SETOP_EXCEPT' ? leftOut(query) : query);
    left = left.larg!;
  } while (left.larg && !left.withClause && !left.sortClause && !left.limitCount && !left.limitOffset);
  return [outlineSelect(left), ...branches.reverse()];
}

const rowItems = (row: Node) =>
  ('List' in row ? (row.List.items ?? []) : []).map((val) => ({ ...itemOf({ val }), name: undefined }));

function cteOf(node: Node): Cte {
  const cte = 'CommonTableExpr' in node ? node.CommonTableExpr : {};
  const own = { name: cte.ctename!, columns: names(cte.aliascolnames), query: outlineTree(cte.ctequery!) };
  const tracked = names([...(cte.search_clause?.search_col_list ?? []), ...(cte.cycle_clause?.cycle_col_list ?? [])]);
  if (tracked.length === 0) return own;
  // SEARCH and CYCLE add columns that hold the values of others.
  const path: Item = { spreads: true, value: { call: CARRY, args: tracked.map((name) => ({ column: [name] })) } };
  const sources = [{ query: own.query, columns: own.columns, lateral: false }];
  return { ...own, columns: [], query: queryOf(selectOf({ items: [EVERYTHING, path], sources })) };
}

function itemOf({ name, val }: ResTarget): Item {
  const value = expressionOf(val!);
  if ('ColumnRef' in val! && 'column' in value) return value.star ? { value } : { name: name ?? value.column.at(-1), value };
  const spreads = 'A_Indirection' in val! && 'A_Star' in val.A_Indirection.indirection!.at(-1)!;
  if (spreads) return { value, spreads };
  // A cast of `t.*` is one value, not a column for each field.
  return { name: name ?? impliedName(val!), value: 'column' in value ? { call: AS_TEXT, args: [value] } : value };
}

function impliedName(node: Node): string | undefined {
  if ('ColumnRef' in node) return nameParts(node.ColumnRef.fields).at(-1);
  if ('FuncCall' in node) return nameParts(node.FuncCall.funcname).at(-1);
  return 'TypeCast' in node ? impliedName(node.TypeCast.arg!) : undefined;
}

class From {
  readonly sources: Source[] = [];
  readonly links: [string, string][] = [];
  mergesColumns = false;

  constructor(readonly conditions: Expression[]) {}

  add(node: Node): void {
    const { alias, lateral = false } = Object.values(node)[0] as { alias?: Alias; lateral?: boolean };
    const named = { alias: alias?.aliasname, columns: names(alias?.colnames) };
    if ('RangeVar' in node) {
      const { catalogname, schemaname, relname } = node.RangeVar;
      this.sources.push({ ...named, table: [catalogname, schemaname, relname].filter((part) => part !== undefined) });
    } else if ('RangeSubselect' in node) {
      this.sources.push({ ...named, query: outlineTree(node.RangeSubselect.subquery!), lateral });
    } else if ('JsonTable' in node) {
      this.sources.push({ ...named, alias: named.alias ?? 'json_table', query: jsonTableOf(node.JsonTable), lateral: true });
    } else if ('RangeTableSample' in node) {
      this.add(node.RangeTableSample.relation!);
      this.conditions.push(...operandsOf([node.RangeTableSample.args, node.RangeTableSample.repeatable]));
    } else if ('JoinExpr' in node && alias) {
      const inner = new From([]);
      inner.add({ JoinExpr: { ...node.JoinExpr, alias: undefined } });
      this.sources.push({ ...named, query: queryOf({ ...inner, items: [EVERYTHING] }), lateral: true });
    } else if ('JoinExpr' in node) {
      const { larg, rarg, quals, usingClause, isNatural, join_using_alias } = node.JoinExpr;
      this.add(larg!);
      const left = nameOf(this.sources.at(-1)!);
      this.add(rarg!);
      const right = nameOf(this.sources.at(-1)!);
      this.mergesColumns ||= Boolean(usingClause ?? isNatural);
      if (usingClause && left && right) this.links.push([left, right]);
      if (quals) this.conditions.push(expressionOf(quals));
      this.link(quals);
      if (join_using_alias) {
        const items = names(usingClause).map((name) => ({ name, value: { column: [name] } }));
        this.sources.push({ alias: join_using_alias.aliasname, columns: [], query: queryOf(selectOf({ items })), lateral: true });
      }
    } else {
      const calls = 'RangeFunction' in node ? operandsOf(node.RangeFunction.functions).flatMap(unwrapped) : [expressionOf(node)];
      const call = calls.length === 1 ? calls[0]! : { call: CARRY, args: calls };
      const fields = 'RangeFunction' in node ? fieldsOf(node.RangeFunction) : [];
      const alias = named.alias ?? ('call' in calls[0]! ? calls[0].call : undefined);
      this.sources.push({ ...named, alias, call, fields, numbered: 'RangeFunction' in node && node.RangeFunction.ordinality });
    }
  }

  link(condition: Node | undefined): void {
    if (condition && 'BoolExpr' in condition && condition.BoolExpr.boolop === 'AND_EXPR') {
      condition.BoolExpr.args!.forEach((part) => this.link(part));
    } else if (condition && 'A_Expr' in condition && condition.A_Expr.kind === 'AEXPR_OP') {
      const { name, lexpr, rexpr } = condition.A_Expr;
      const [left, right] = [lexpr, rexpr].map((side) => side && 'ColumnRef' in side && nameParts(side.ColumnRef.fields).at(-2));
      if (nameParts(name)[0] === '=' && left && right) this.links.push([left, right]);
    }
  }
}

function fieldsOf({ coldeflist = [], functions = [] }: RangeFunction): Field[] {
  const itemsOf = (list?: Node) => (list && 'List' in list ? (list.List.items ?? []) : []);
  return [...coldeflist, ...functions.flatMap((pair) => itemsOf(itemsOf(pair)[1]))].flatMap((entry) => {
    return 'ColumnDef' in entry ? { name: entry.ColumnDef.colname!, maybeRow: mayBeRow(entry.ColumnDef.typeName) } : [];
  });
}

/** The grammar pairs each function in FROM with a column list, which is mostly empty. */
const unwrapped = (pair: Expression) => ('args' in pair && pair.call === CARRY ? pair.args.slice(0, 1) : [pair]);
