import { INTERNAL_CATALOG } from '../../engines/catalog';
import type { Reason } from '../../errors/sluice-error';
import { joined, sql } from '../../sql/template';
import type { Context } from '../child';
import { allOf, AUDIT_LOG, AUDIT_SOURCE, mentions, placeOf, SUCCEEDED, within } from '../evidence/doris-audit';
import { textOf } from '../evidence/records';
import { gather, read, warn } from '../evidence/sources';
import { viewInfos } from '../pipeline/materialized-views/doris';
import { idOf, partsOf, type Flows } from './flows';
import { StatementFlows } from './statements';
import { walkFlows, type Reach } from './walk';

const AUDIT_MINUTES = 30 * 1440;
const MOST_STATEMENTS = 5000;
const VIEWS = sql`SELECT TABLE_SCHEMA, TABLE_NAME, VIEW_DEFINITION FROM information_schema.views`;

export async function dorisFlows(
  context: Context,
  root: string,
  reach: Reach,
  reason: Reason,
  definitions = true,
): Promise<Flows> {
  const found = new StatementFlows(context);
  const database = partsOf(root)[1]!;
  const define = (kind: 'view' | 'materialized_view', evidence: string, place: string[], name: unknown, text: unknown) => {
    const facts = { kind, evidence, target: idOf([...place, String(name)]), statement_type: `CREATE_${kind.toUpperCase()}` };
    found.add(textOf(text), place, facts);
  };
  const views = async () => {
    for (const row of await read(context, 'information_schema.views', VIEWS, { catalog: INTERNAL_CATALOG })) {
      define(
        'view',
        'information_schema.views',
        [INTERNAL_CATALOG, String(row.table_schema ?? database)],
        row.table_name,
        row.view_definition,
      );
    }
  };
  const materialized = async () => {
    const home = partsOf(root)[0] === INTERNAL_CATALOG ? database : context.database.server.database;
    if (home === undefined || context.database.server.version?.startsWith('2.0.')) return;
    for (const row of await viewInfos(context, home))
      define('materialized_view', 'mv_infos', [INTERNAL_CATALOG, home], row.name, row.query_sql);
  };
  const sources = [...(definitions ? [views, materialized] : []), () => addAudited(context, found, root, reach)];
  await gather(
    context,
    reason,
    sources.map((source) => () => source().then(() => [])),
  );
  return found;
}

/** The log is searched for each object as the walk reaches it, so that other tables' traffic cannot crowd these out. */
async function addAudited(context: Context, found: StatementFlows, root: string, reach: Reach): Promise<void> {
  const [asked, seen] = [new Set<string>(), new Set<string>()];
  for (;;) {
    const reached = walkFlows(found.flows, root, reach).flatMap((step) => (step.depth < reach.depth ? step.path.at(-1)! : []));
    const names = [...new Set([root, ...reached].map((id) => partsOf(id).at(-1)!))].filter((name) => !asked.has(name));
    if (names.length === 0) return;
    for (const name of names) asked.add(name);
    const anyOf = (words: string[]) => sql`(${joined(words.map(mentions), sql` OR `)})`;
    const wanted = allOf(within(AUDIT_MINUTES), SUCCEEDED, anyOf(['insert', 'create']), mentions('select'), anyOf(names));
    const statement = sql`SELECT query_id, \`time\`, \`catalog\`, db, stmt FROM ${AUDIT_LOG} WHERE ${wanted}
      ORDER BY \`time\` DESC LIMIT ${MOST_STATEMENTS}`;
    const rows = await read(context, AUDIT_SOURCE, statement);
    if (rows.length === MOST_STATEMENTS)
      warn(context, `Only the newest ${MOST_STATEMENTS} writes that name these objects were read.`);
    for (const row of rows) {
      const key = JSON.stringify([placeOf(row), row.stmt]);
      if (seen.size === seen.add(key).size) continue;
      // Doris marks a statement that it has cut short. The tables in what is left still count.
      if (/\/\* truncated[^*]*\*\/\s*$/.test(String(row.stmt))) found.unread++;
      const facts = { evidence: AUDIT_SOURCE, query_id: textOf(row.query_id), observed_at: textOf(row.time) };
      found.add(textOf(row.stmt), placeOf(row), { kind: 'audit_sql_inference', ...facts });
    }
  }
}
