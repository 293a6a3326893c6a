import type { Server } from '../../engines/session';
import { SluiceError } from '../../errors/sluice-error';
import { lex } from '../../sql/doris/lexer';
import { Unreadable, type Name } from '../../sql/lineage/model';
import { readMysqlQueries } from '../../sql/lineage/mysql';
import { tableUses, type TableUses } from '../../sql/lineage/table-uses';
import { toTree, type Part } from '../../sql/lineage/token-tree';
import { tokenize } from '../../sql/mysql/lexer';
import { identifier, joined, sql } from '../../sql/template';
import type { Context } from '../child';
import { readOptional } from '../evidence/sources';
import { isOpen } from '../evidence/subjects';
import { idIn, idOf, partsOf, type Flow, type Flows } from './flows';

/** The server prints a definition in one way, whatever the session's `sql_mode`. */
const AS_PRINTED = { backslashEscapes: true, doubleQuotedNames: false, bracketedNames: false };

export function usesIn({ engine }: Server, text: string): TableUses | undefined {
  try {
    return tableUses(toTree(text, engine === 'doris' ? lex(text).tokens : tokenize(text, AS_PRINTED)));
  } catch (error) {
    if (error instanceof Unreadable || error instanceof SluiceError) return undefined;
    throw error;
  }
}

export const isOpenObject = (context: Context, id: string) => isOpen(context, partsOf(id).at(-2), partsOf(id).at(-3));

/** Flows drawn from the text of statements, for the MySQL family and Doris. */
export class StatementFlows implements Flows {
  readonly flows: Flow[] = [];
  unread = 0;
  private readonly statements = new Map<Flow, { query: Part[]; place: Name }>();

  constructor(private readonly context: Context) {}

  /** `place` is where the statement looks up bare names. Without a `target` in `facts`, the statement names its own. */
  add(text: string | null, place: Name, facts: Pick<Flow, 'kind' | 'evidence'> & Partial<Flow>): void {
    if (facts.target && !isOpenObject(this.context, facts.target)) return;
    const uses = text ? usesIn(this.context.database.server, text) : undefined;
    if (!uses) return void this.unread++;
    const target = facts.target ?? (uses.target && idIn(place, uses.target));
    if (!target || !isOpenObject(this.context, target)) return;
    const sources = uses.sources.map((name) => idIn(place, name)).filter((id) => isOpenObject(this.context, id));
    const flow = { statement_type: uses.type, columns: uses.columns, ...facts, target, sources };
    this.flows.push(flow);
    this.statements.set(flow, { query: uses.query, place });
  }

  async readings(flows: readonly Flow[]) {
    const statements = flows.map((flow) => this.statements.get(flow)!);
    const trees = statements.map(({ query }) => query);
    const queries = await readMysqlQueries(trees, this.context.caller.signal);
    return queries.map((query, at) => query && { query, resolve: (name: Name) => idIn(statements[at]!.place, name) });
  }

  async columnsOf(ids: ReadonlySet<string>) {
    const columns = new Map<string, string[]>();
    for (const tables of Map.groupBy([...ids].map(partsOf), (parts) => idOf(parts.slice(0, -1))).values()) {
      const place = tables[0]!.slice(0, -1);
      const catalog = place.at(-2) === this.context.database.server.currentCatalog ? undefined : place.at(-2);
      const statement = sql`
        SELECT TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION FROM ${identifier(catalog, 'information_schema', 'columns')}
        WHERE TABLE_SCHEMA = ${place.at(-1) ?? ''} AND TABLE_NAME IN (${joined(tables.map((parts) => parts.at(-1)!))})`;
      const rows = await readOptional(this.context, 'information_schema.columns', statement);
      rows.sort((a, b) => Number(a.ordinal_position) - Number(b.ordinal_position));
      for (const [id, group] of Map.groupBy(rows, (row) => idOf([...place, String(row.table_name)]))) {
        columns.set(
          id,
          group.map((row) => String(row.column_name)),
        );
      }
    }
    return columns;
  }
}
