import { DEPENDENCIES_UNAVAILABLE } from '../../errors/reasons/operations';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { grant } from '../evidence/probes';
import { textOf } from '../evidence/records';
import { gather, read, warn } from '../evidence/sources';
import { isOpen } from '../evidence/subjects';
import { idOf, type Flows } from './flows';
import { isOpenObject, StatementFlows } from './statements';

const VIEWS = sql`SELECT table_schema, table_name, view_definition FROM information_schema.views
  WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema') ORDER BY 1, 2`;

// Of the views on keys, this is the one that MariaDB shows to an account that may only read.
const KEYS = sql`SELECT DISTINCT table_schema, table_name, referenced_table_schema, referenced_table_name
  FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL ORDER BY 1, 2`;

export async function mysqlFlows(context: Context): Promise<Flows> {
  const { server } = context.database;
  const found = new StatementFlows(context);
  const views = async () => {
    const listing = async () =>
      (await read(context, 'information_schema.views', VIEWS)).filter((row) => isOpen(context, row.table_schema));
    let rows = await listing();
    if (rows.some((row) => !row.view_definition)) {
      context.database.connection.renewSessions();
      rows = await listing();
    }
    for (const row of rows) {
      const [database, text] = [String(row.table_schema), textOf(row.view_definition)];
      const target = idOf([database, String(row.table_name)]);
      found.add(text, [database], { kind: 'view', target, evidence: 'information_schema.views', statement_type: 'CREATE_VIEW' });
      const remedy = grant(`SHOW VIEW ON ${server.dialect.displayName(database)}.*`)(server);
      if (text === null) warn(context, `Definitions of views in ${database} are hidden. Seeing them takes: ${remedy}`);
    }
    return [];
  };
  const keys = async () =>
    (await read(context, 'information_schema.key_column_usage', KEYS)).map((row) => ({
      kind: 'foreign_key' as const,
      target: idOf([row.table_schema, row.table_name].map(String)),
      sources: [idOf([row.referenced_table_schema, row.referenced_table_name].map(String))],
      evidence: 'information_schema.key_column_usage',
      statement_type: 'FOREIGN_KEY',
    }));
  for (const flow of await gather(context, DEPENDENCIES_UNAVAILABLE, [views, keys])) {
    if ([flow.target, ...flow.sources].every((id) => isOpenObject(context, id))) found.flows.push(flow);
  }
  return found;
}
