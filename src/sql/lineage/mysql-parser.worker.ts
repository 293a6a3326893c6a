import { Parser } from 'node-sql-parser/build/mysql';
import { parentPort, workerData } from 'node:worker_threads';
import { Unreadable, type Expression, type Item, type Name, type Query, type Source } from './model';
import type { Simplified } from './simplify';

/** The few fields of node-sql-parser's tree that simplified text can produce. */
interface Tree {
  type?: string;
  ast?: Tree;
  expr?: Tree;
  as?: string | null;
  table?: string | null;
  column?: string;
  columns?: Tree[] | null;
  from?: Tree[] | null;
  with?: { name: { value: string }; stmt: Tree; columns?: Tree[] | null; recursive?: boolean }[] | null;
  _next?: Tree;
}

function read({ text, names }: Simplified): Query {
  const nameAt = (index: string | null | undefined): Name => names[Number(index ?? NaN)] ?? [];

  function queryOf(first: Tree): Query {
    const ctes = (first.with ?? []).map(({ name, stmt, columns }) => ({
      name: nameAt(name.value)[0]!,
      columns: columns?.map(({ column }) => nameAt(column)[0]!),
      query: queryOf(stmt.ast ?? stmt),
    }));
    const branches = [];
    for (let select: Tree | undefined = first; select; select = select._next) {
      branches.push({ items: select.columns!.map(itemOf), from: (select.from ?? []).map(sourceOf) });
    }
    return { ctes, recursive: first.with?.some((cte) => cte.recursive), branches };
  }

  function itemOf({ expr, as }: Tree): Item {
    if (expr?.column === '*') return { star: nameAt(expr.table) };
    return { name: nameAt(as ?? expr?.column).at(-1), value: expressionOf(expr!) };
  }

  function sourceOf({ expr, table, as }: Tree): Source {
    const [alias, ...listed] = nameAt(as);
    const columns = listed.length > 0 ? listed : undefined;
    const first = expr?.ast?.columns?.[0];
    if (first?.as === 'tvf') return { alias, columns, call: { ...expressionOf(first.expr!), bare: false } };
    if (expr?.ast) return { alias, columns, query: queryOf(expr.ast) };
    if (nameAt(table).length === 0) throw new Unreadable();
    return { alias, table: nameAt(table) };
  }

  function expressionOf(root: Tree): Expression {
    const expression: Expression = { columns: [], subqueries: [], bare: root.type === 'column_ref' || !!root.ast };
    const pending = [root];
    for (const node of pending) {
      if (node.ast) expression.subqueries.push(queryOf(node.ast));
      else if (node.type === 'column_ref') expression.columns.push(nameAt(node.column));
      else for (const child of Object.values(node)) if (typeof child === 'object' && child) pending.push(child as Tree);
    }
    return expression;
  }

  return queryOf(new Parser().astify(text) as Tree);
}

for (const query of workerData as Simplified[]) {
  try {
    parentPort!.postMessage(read(query));
  } catch {
    parentPort!.postMessage(undefined);
  }
}
