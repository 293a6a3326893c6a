import type { ColumnRef, Node, SelectStmt } from 'libpg-query';
import { nameParts, type PostgresParser } from '../postgres/parser';
import { selectAll, Unreadable, type Expression, type Item, type Query, type Source } from './model';

/** For a view's definition as the server prints it, with every `*` spelt out. */
export function readPostgresQuery(parser: PostgresParser, text: string): Query {
  return queryIn(parser.parse(text)[0]?.stmt);
}

function queryIn(node: Node | undefined): Query {
  if (!node || !('SelectStmt' in node)) throw new Unreadable();
  return queryOf(node.SelectStmt);
}

function queryOf({ withClause, larg, rarg, op, valuesLists, targetList = [], fromClause = [] }: SelectStmt): Query {
  const ctes = (withClause?.ctes ?? []).flatMap((node) => {
    if (!('CommonTableExpr' in node)) return [];
    const { ctename, aliascolnames, ctequery } = node.CommonTableExpr;
    return { name: ctename!, columns: names(aliascolnames), query: queryIn(ctequery) };
  });
  const rows = valuesLists?.map((row) => ({
    from: [],
    items: ('List' in row ? row.List.items! : []).map((value, at) => ({ name: `column${at + 1}`, value: expressionOf(value) })),
  }));
  // The right side of EXCEPT only takes rows away.
  const sides = larg && rarg && (op === 'SETOP_EXCEPT' ? [larg] : [larg, rarg]).map(queryOf);
  const branches = sides ?? rows ?? [{ items: targetList.flatMap(itemOf), from: fromClause.flatMap(sourcesOf) }];
  return { ctes, recursive: withClause?.recursive, branches };
}

function itemOf(node: Node): Item[] {
  if (!('ResTarget' in node)) return [];
  const { name, val } = node.ResTarget;
  return [{ name: name ?? (val && 'ColumnRef' in val ? nameOf(val.ColumnRef).at(-1) : undefined), value: expressionOf(val) }];
}

function sourcesOf(node: Node | undefined): Source[] {
  if (!node) return [];
  const { alias } = Object.values(node)[0] as { alias?: { aliasname?: string; colnames?: Node[] } };
  const named = { alias: alias?.aliasname, columns: names(alias?.colnames) };
  if ('RangeTableSample' in node) return sourcesOf(node.RangeTableSample.relation);
  if ('RangeSubselect' in node) return [{ ...named, query: queryIn(node.RangeSubselect.subquery) }];
  if ('RangeVar' in node) return [{ ...named, table: [node.RangeVar.schemaname ?? [], node.RangeVar.relname!].flat() }];
  if (!('JoinExpr' in node)) return [{ alias: named.alias, call: expressionOf(node) }];
  const sides = [node.JoinExpr.larg, node.JoinExpr.rarg].flatMap(sourcesOf);
  if (named.columns && node.JoinExpr.usingClause) throw new Unreadable();
  return alias ? [{ ...named, query: selectAll(sides) }] : sides;
}

function expressionOf(root: Node | undefined): Expression {
  const scalar = root && 'SubLink' in root && root.SubLink.subLinkType === 'EXPR_SUBLINK';
  const expression: Expression = { columns: [], subqueries: [], bare: !!root && ('ColumnRef' in root || !!scalar) };
  const pending: unknown[] = [root];
  for (const value of pending) {
    if (typeof value !== 'object' || value === null) continue;
    const node = value as Node;
    if ('ColumnRef' in node) expression.columns.push(nameOf(node.ColumnRef));
    else if ('SelectStmt' in node) expression.subqueries.push(queryOf(node.SelectStmt));
    else for (const child of Object.values(node)) pending.push(child);
  }
  return expression;
}

const nameOf = ({ fields }: ColumnRef) => nameParts(fields).map((part) => part ?? '*');
const names = (nodes: Node[] | undefined) => nodes && nameParts(nodes).map(String);
