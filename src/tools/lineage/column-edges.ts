import { POSTGRES_FAMILY } from '../../engines/session';
import { Unreadable } from '../../sql/lineage/model';
import { outputsOf, type Schema } from '../../sql/lineage/resolve';
import type { Context } from '../child';
import { sameWord } from '../evidence/records';
import type { Flow, Flows, Reading } from './flows';

export interface ColumnEdge {
  source_object: string;
  source_column: string | null;
  target_object: string;
  target_column: string | null;
  dependency_type: string;
  statement_type: string | null;
  evidence_type: 'native_event' | 'audit_sql_inference' | 'view_definition_inference';
  source_event_id: string | null;
  query_id: string | null;
  observed_at: string | null;
  /** The statement's columns could not be followed. */
  unread?: boolean;
}

/** A source that gives no value, such as one that only filters, gets an edge without columns. */
export async function columnEdges(context: Context, known: Flows, flows: readonly Flow[]) {
  if (flows.length === 0) return { edges: [], unread: 0 };
  const readings = await known.readings(flows);
  const columns = await known.columnsOf(new Set(flows.flatMap((flow) => [flow.target, ...flow.sources])));
  const same: Schema['same'] = POSTGRES_FAMILY.includes(context.database.server.engine) ? (a, b) => a === b : sameWord;
  let unread = 0;
  const edges = flows.flatMap((flow, at) => {
    const links = linksOf(flow, readings[at], columns, same)?.filter((link) => flow.sources.includes(link.source_object));
    if (!links) unread++;
    const silent = [...new Set(flow.sources)].filter((source) => !links?.some((link) => link.source_object === source));
    const tableLevel = { source_column: null, target_column: null, dependency_type: 'table_dependency', unread: !links };
    const all = [...(links ?? []), ...silent.map((source_object) => ({ source_object, ...tableLevel }))];
    return all.map(({ source_object, source_column, ...link }): ColumnEdge => ({
      source_object,
      source_column,
      target_object: flow.target,
      ...link,
      statement_type: flow.statement_type,
      evidence_type: flow.kind === 'audit_sql_inference' ? flow.kind : 'view_definition_inference',
      source_event_id: flow.query_id ?? null,
      query_id: flow.query_id ?? null,
      observed_at: flow.observed_at ?? null,
    }));
  });
  return { edges, unread };
}

function linksOf(flow: Flow, reading: Reading | undefined, columns: Map<string, string[]>, same: Schema['same']) {
  if (!reading) return undefined;
  try {
    const table: Schema['table'] = (name) => ({ id: reading.resolve(name), columns: columns.get(reading.resolve(name)) });
    const outputs = outputsOf(reading.query, { table, same });
    const own = columns.get(flow.target);
    // A table made by a query may have changed since, so there the query's own names count. An INSERT goes by position.
    const created = flow.statement_type.startsWith('CREATE');
    const byPosition = own?.length === outputs.length && (!created || flow.kind !== 'audit_sql_inference') ? own : undefined;
    const names = flow.columns ?? byPosition ?? (created ? outputs.map((output, at) => output.name ?? own?.[at]) : []);
    if (names.length !== outputs.length || names.includes(undefined)) return undefined;
    return outputs.flatMap(({ origins }, at) =>
      origins.map((origin) => ({
        source_object: origin.table,
        source_column: origin.column,
        target_column: own?.find((name) => same(name, names[at]!)) ?? names[at]!,
        dependency_type: origin.direct ? 'direct' : 'derived',
      })),
    );
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}
