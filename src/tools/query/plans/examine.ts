import type { Scope, TableDetail } from '../../../engines/catalog';
import { ARGUMENT_INVALID, EXECUTION_FAILED, OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../../errors/reasons/calls';
import { PLAN_UNREADABLE } from '../../../errors/reasons/plans';
import { hasReason, SluiceError } from '../../../errors/sluice-error';
import { findProblems } from '../../../plan/findings/find';
import type { Finding, TableFacts } from '../../../plan/findings/finding';
import { filterNodeOf } from '../../../plan/findings/scans';
import type { Plan, PlanNode, Relation } from '../../../plan/model';
import { qualified } from '../../../plan/names';
import { readPlan } from '../../../plan/read';
import type { Database, QueryRequest } from '../../../runtime/database';
import type { Context } from '../../child';
import type { PlanSource, PlanText } from './sources';

export interface Examined {
  source: PlanText;
  plan: Plan;
  findings: Finding[];
  tables: (TableDetail & TableFacts)[];
}

const MOST_TABLES = 8;

/** Only these can lead to advice on an index or a partition. */
function isSuspect(node: PlanNode): boolean {
  const large = (node.rowsRead ?? node.estimatedRowsRead ?? Infinity) >= 1000;
  return node.partitions !== undefined || (large && (filterNodeOf(node).filter !== undefined || node.parent?.role === 'loop'));
}

/** Parses a server's plan and judges it beside what the catalog says of its tables. */
export async function examine(
  source: PlanText,
  request: Scope & { sql?: string },
  database: Database,
  everyTable = false,
): Promise<Examined> {
  const plan = await readPlan(source.text, request.sql).catch((error: unknown) => {
    throw hasReason(error, PLAN_UNREADABLE)
      ? new SluiceError(EXECUTION_FAILED, `The server gave no plan. ${error.message}`)
      : error;
  });
  const nameOf = (relation: Relation) => qualified(relation, plan.engine);
  const relations = plan.nodes
    .filter((node) => node.relation && (node.role === 'scan' || node.partitions) && (everyTable || isSuspect(node)))
    .sort((a, b) => Number(b.role !== 'scan') - Number(a.role !== 'scan') || b.share - a.share)
    .map((node) => nameOf(node.relation!));
  const facts = new Map<string, Examined['tables'][number]>();
  for (const name of [...new Set(relations)].slice(0, MOST_TABLES)) {
    const table = await lookUp(name, request, database);
    if (table) facts.set(name, table);
  }
  const factsOf = (relation: Relation) => facts.get(nameOf(relation));
  await source.complete?.(plan, factsOf);
  return { source, plan, findings: findProblems(plan, factsOf), tables: [...facts.values()] };
}

/** A plan names tables under views too, which the account may not see, and aliases, which do not exist. */
async function lookUp(name: string, scope: Scope, database: Database): Promise<Examined['tables'][number] | undefined> {
  const reader = database.reader(scope);
  const { catalog } = database.server;
  try {
    const [table, rival] = (await catalog.candidates(reader, name)).sort((a, b) => a.rank - b.rank);
    const [detail] = table && table.rank !== rival?.rank && table.type !== 'view' ? await catalog.describe(reader, table) : [];
    const partitionKey = detail?.properties.partition_key;
    return (
      detail && {
        ...detail,
        partitionKey,
        partitionCount: partitionKey ? (await catalog.partitions(reader, detail)).length : undefined,
      }
    );
  } catch (error) {
    if (hasReason(error, PERMISSION_DENIED, OBJECT_NOT_FOUND)) return undefined;
    throw error;
  }
}

export type ProfileRequest = Omit<QueryRequest, 'sql'> & { sql?: string; query_id?: string };

export function profileOf({ sql, query_id, ...rest }: ProfileRequest, context: Context, source: PlanSource): Promise<PlanText> {
  if ((sql === undefined) === (query_id === undefined)) throw new SluiceError(ARGUMENT_INVALID, 'Pass either sql or query_id.');
  if (sql !== undefined) return source.profile({ sql, ...rest }, context);
  if (source.profileById) return source.profileById(query_id!, context);
  throw new SluiceError(ARGUMENT_INVALID, `${context.database.server.product} keeps no profiles of earlier queries.`, {
    hint: 'Pass sql.',
  });
}
