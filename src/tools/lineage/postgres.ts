import type { Scope } from '../../engines/catalog';
import { READABLE, RELATIONS, USER_SCHEMA } from '../../engines/postgres/relations';
import { SluiceError } from '../../errors/sluice-error';
import { Unreadable } from '../../sql/lineage/model';
import { readPostgresQuery } from '../../sql/lineage/postgres';
import type { PostgresDialect } from '../../sql/postgres/dialect';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { consult, read } from '../evidence/sources';
import { idOf, type Flow, type Flows } from './flows';

interface Link {
  kind: Flow['kind'];
  target_id: string;
  target_schema: string;
  target: string;
  source_id: string;
  source_schema: string;
  source: string;
}

// A view's definition is open to all, so a source shows even where its rows are not the account's to read.
const LINKS = sql`
  SELECT DISTINCT l.kind, c.oid::text AS target_id, n.nspname AS target_schema, c.relname AS target,
    s.oid::text AS source_id, sn.nspname AS source_schema, s.relname AS source
  FROM (
    SELECT r.ev_class AS target, d.refobjid AS source, CASE v.relkind WHEN 'm' THEN 'materialized_view' ELSE 'view' END AS kind
    FROM pg_rewrite r JOIN pg_class v ON v.oid = r.ev_class JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass
      AND d.objid = r.oid
    WHERE r.rulename = '_RETURN' AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> r.ev_class
    UNION ALL SELECT conrelid, confrelid, 'foreign_key' FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
  ) l JOIN (${RELATIONS}) ON c.oid = l.target JOIN pg_class s ON s.oid = l.source JOIN pg_namespace sn ON sn.oid = s.relnamespace
  WHERE ${USER_SCHEMA} AND s.relkind <> 'S' AND (${READABLE} OR has_any_column_privilege(s.oid, 'SELECT')) ORDER BY 3, 4, 6, 7`;

export async function postgresFlows(context: Context, scope: Scope): Promise<Flows> {
  const links = await read<Link>(context, 'pg_depend and pg_constraint', LINKS, scope);
  const oids = new Map<string, string>();
  const named = (oid: string, ...parts: string[]) => (oids.set(idOf(parts), oid), idOf(parts));
  const oidsOf = (ids: Iterable<string>) => sql`${`{${[...ids].flatMap((id) => oids.get(id) ?? []).join()}}`}::oid[]`;
  const flows = [...Map.groupBy(links, (link) => `${link.kind} ${link.target_id}`).values()].map((group): Flow => {
    const { kind, target_id, target_schema, target } = group[0]!;
    return {
      kind,
      target: named(target_id, target_schema, target),
      sources: group.map((link) => named(link.source_id, link.source_schema, link.source)),
      evidence: kind === 'foreign_key' ? 'pg_constraint' : 'pg_depend',
      statement_type: `CREATE_${kind.toUpperCase()}`,
    };
  });
  const reader = context.database.reader(scope);
  return {
    flows,
    unread: 0,
    async readings(wanted) {
      // With no schema of the user's on the path, the server prints every table's name whole.
      const [, rows] = await consult(context, 'pg_get_viewdef', () =>
        reader.selectAll<[unknown, { id: string; text: string | null }]>(
          sql`SELECT set_config('search_path', 'pg_catalog', true)`,
          sql`SELECT id::text, pg_get_viewdef(id) AS text FROM unnest(${oidsOf(wanted.map((flow) => flow.target))}) id`,
        ),
      );
      const texts = new Map(rows.map((row) => [row.id, row.text]));
      const { parser } = reader.server.dialect as PostgresDialect;
      return wanted.map((flow) => {
        try {
          const query = readPostgresQuery(parser, texts.get(oids.get(flow.target)!) ?? '');
          return { query, resolve: (name) => idOf(name.length === 1 ? ['pg_catalog', ...name] : name) };
        } catch (error) {
          if (error instanceof Unreadable || error instanceof SluiceError) return undefined;
          throw error;
        }
      });
    },
    async columnsOf(ids) {
      const rows = await reader.select<{ schema: string; name: string; columns: string }>(sql`
        SELECT n.nspname AS schema, c.relname AS name, json_agg(a.attname ORDER BY a.attnum) AS columns
        FROM ${RELATIONS} JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        WHERE c.oid = ANY (${oidsOf(ids)}) GROUP BY 1, 2`);
      return new Map(rows.map((row) => [idOf([row.schema, row.name]), JSON.parse(row.columns) as string[]]));
    },
  };
}
