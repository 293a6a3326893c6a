import { LRUCache } from 'lru-cache';
import { FIRST_USER } from '../../engines/postgres/user-objects';
import { toRecords } from '../../engines/rows';
import { outlineTree } from '../../sql/outline/tree-queries';
import type { Query } from '../../sql/outline/outline';
import type { PostgresDialect } from '../../sql/postgres/dialect';
import { whyRefused } from '../../sql/postgres/functions';
import type { PostgresParser } from '../../sql/postgres/parser';
import { sql } from '../../sql/template';
import { keyOf, type DefinitionSource, type Definitions, type Relation, type Routine, type Wanted } from './definitions';

interface ColumnRow {
  n: number;
  id: number;
  number: number;
  own_type: boolean;
  schema: string;
  parent: string | null;
  view: string | null;
  name: string;
  type: string;
  options: string | null;
  own: string | null;
  generated: string | null;
}

interface RoutineRow {
  n: number;
  name: string;
  language: string;
  body: string;
  defaults: string | null;
  settings: string | null;
  outputs: string | null;
}

/** The names as rows of `w`. Inside a subquery their number is hidden from the planner, which then keeps one plan for all. */
export const namesAsRows = (names: readonly (readonly string[])[]) => sql`
  (SELECT n::int, (pair->>0)::name AS name, pair->>1 AS schema
    FROM pg_catalog.json_array_elements(${JSON.stringify(names.map((name) => name.toReversed()))}::json)
      WITH ORDINALITY AS e(pair, n)) w`;

/** The row `c` of pg_class that `w` names. */
export const NAMED_RELATION = sql`pg_catalog.pg_class c WHERE c.relname = w.name AND CASE WHEN w.schema IS NULL
  THEN pg_catalog.pg_table_is_visible(c.oid)
  ELSE c.relnamespace = (SELECT s.oid FROM pg_catalog.pg_namespace s WHERE s.nspname = w.schema::name) END`;

/** Of the type of `a`: its name if it is a domain, the composite type beneath its arrays and domains, and whether it has none. */
const OWN_TYPE = sql`
  SELECT pg_catalog.json_build_array(CASE t.typtype WHEN 'd' THEN t.typname END,
    nullif(greatest(t.typrelid, u.typrelid, v.typrelid, x.typrelid), 0)::regclass, t.typtype = 'c')::text
  FROM pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_type u ON u.oid = greatest(t.typbasetype, t.typelem)
    LEFT JOIN pg_catalog.pg_type v ON v.oid = greatest(u.typbasetype, u.typelem)
    LEFT JOIN pg_catalog.pg_type x ON x.oid = greatest(v.typbasetype, v.typelem)
  WHERE t.oid = a.atttypid`;

const columnsOf = (wanted: readonly Wanted[]) => sql`
  SELECT w.n, r.oid AS id, a.attnum AS number, a.atttypid >= ${FIRST_USER} AS own_type,
    r.schema, r.parent, CASE WHEN a.attnum = 1 THEN r.view END AS view, a.attname AS name,
    pg_catalog.format_type(a.atttypid, NULL) AS type,
    a.attfdwoptions::text AS options, CASE WHEN a.atttypid >= ${FIRST_USER} THEN (${OWN_TYPE}) END AS own,
    CASE WHEN a.atthasdef THEN (
      SELECT pg_catalog.pg_get_expr(d.adbin, d.adrelid) FROM pg_catalog.pg_attrdef d
      WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum AND d.adbin::text LIKE '%{VAR %') END AS generated
  FROM ${namesAsRows(wanted.map(({ name }) => name))}
  CROSS JOIN LATERAL (
    SELECT c.oid, (SELECT s.nspname FROM pg_catalog.pg_namespace s WHERE s.oid = c.relnamespace) AS schema,
      (SELECT i.inhparent::regclass::text FROM pg_catalog.pg_inherits i WHERE i.inhrelid = c.oid AND i.inhseqno = 1) AS parent,
      CASE WHEN c.relkind IN ('v', 'm') AND c.oid >= ${FIRST_USER} THEN pg_catalog.pg_get_viewdef(c.oid) END AS view
    FROM ${NAMED_RELATION} OFFSET 0) r
  CROSS JOIN LATERAL (
    SELECT a.attrelid, a.attnum, a.attname, a.atttypid, a.atthasdef, a.attfdwoptions FROM pg_catalog.pg_attribute a
    WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum OFFSET 0) a`;

const SYNTAX = /^\([a-z]+\)$/;
/** The server's own operators, and the casts that a statement need not name. */
const USUAL_SYMBOLS = /^([-+*/%^<>=&|?]|<[=>@]|>=|\|\||!?~~?\*?|[-#]>>?|@[>@?]|&&|\?[|&]|<[-=#+]>|::)$/;

/** `::name` is a cast to that type. A bare `::` is those that are implicit, or are to a type that the outline takes for plain. */
const NAMED_OR_BEHIND_SYMBOL = sql`p.oid = ANY (ARRAY(SELECT f.oid FROM pg_catalog.pg_proc f WHERE f.proname = w.name
  UNION ALL SELECT o.oprcode::oid FROM pg_catalog.pg_operator o WHERE o.oprname = w.name AND o.oid >= ${FIRST_USER}
  UNION ALL SELECT k.castfunc FROM pg_catalog.pg_cast k WHERE w.name LIKE '::%' AND k.oid >= ${FIRST_USER}
    AND (w.name = '::' AND (k.castcontext = 'i' OR k.casttarget < ${FIRST_USER})
      OR (SELECT w.name::text IN ('::' || t.typname, CASE t.typname WHEN 'citext' THEN '::' END)
        FROM pg_catalog.pg_type t WHERE t.oid = k.casttarget))))`;

/** An aggregate's work is done by its transition and final functions, so those stand as its body. */
const routinesOf = (wanted: readonly Wanted[]) => sql`
  SELECT w.n, p.* FROM ${namesAsRows(wanted.map(({ name }) => name))}
  CROSS JOIN LATERAL (
    SELECT p.proname AS name, (SELECT l.lanname FROM pg_catalog.pg_language l WHERE l.oid = p.prolang) AS language,
      CASE p.prosrc WHEN '' THEN pg_catalog.pg_get_functiondef(p.oid)
        WHEN 'aggregate_dummy' THEN (
          SELECT g.aggtransfn || ' ' || g.aggfinalfn::text FROM pg_catalog.pg_aggregate g WHERE g.aggfnoid = p.oid)
        ELSE p.prosrc END AS body,
      pg_catalog.pg_get_expr(p.proargdefaults, 0) AS defaults,
      CASE WHEN p.prosrc <> '' THEN pg_catalog.array_to_string(p.proconfig, pg_catalog.chr(10)) END AS settings,
      CASE WHEN p.proallargtypes IS NULL THEN (
        SELECT pg_catalog.json_agg(a.attname ORDER BY a.attnum)::text FROM pg_catalog.pg_attribute a
        WHERE a.attrelid = (SELECT t.typrelid FROM pg_catalog.pg_type t WHERE t.oid = p.prorettype)
          AND a.attnum > 0 AND NOT a.attisdropped)
      ELSE (SELECT pg_catalog.json_agg(p.proargnames[k] ORDER BY k)::text FROM pg_catalog.generate_subscripts(p.proargmodes, 1) k
        WHERE p.proargmodes[k] = 't') END AS outputs
    FROM pg_catalog.pg_proc p
    WHERE ${NAMED_OR_BEHIND_SYMBOL}
      AND p.oid >= ${FIRST_USER}
      AND (w.schema IS NULL OR p.pronamespace = (SELECT s.oid FROM pg_catalog.pg_namespace s WHERE s.nspname = w.schema::name))
      AND (SELECT true FROM pg_catalog.pg_depend d
        WHERE d.classid = 'pg_catalog.pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e' LIMIT 1) IS NULL
    OFFSET 0) p`;

const NAME = /"((?:[^"]|"")+)"|[\p{L}_][\p{L}\p{N}_$]*/gu;
const DOTTED_NAME = new RegExp(`(?:${NAME.source})(?:\\.(?:${NAME.source}))?`, 'gu');
const partsOf = (dotted: string) =>
  [...dotted.matchAll(NAME)].map(([word, quoted]) => quoted?.replaceAll('""', '"') ?? word.toLowerCase());

/** What is left of such a body without the query. */
const ONLY_A_QUERY = /^\s*(begin\s+return\s+query\s+end\s*)?$/i;

/** Servers of different versions can read one text differently. */
const outlines = new LRUCache<string, { parser: PostgresParser; outline: Query | 'hidden' }>({
  maxSize: 4_000_000,
  sizeCalculation: (_, text) => text.length + 1,
});

export function postgresDefinitions({ parser }: PostgresDialect, database: string): DefinitionSource {
  function outlined(text: string): Query | 'hidden' {
    const known = outlines.get(text);
    if (known?.parser === parser) return known.outline;
    let outline: Query | 'hidden';
    try {
      const { stmt } = parser.parse(text)[0]!;
      outline = 'SelectStmt' in stmt! ? outlineTree(stmt) : 'hidden';
    } catch {
      outline = 'hidden';
    }
    outlines.set(text, { parser, outline });
    return outline;
  }

  function relation(rows: readonly ColumnRow[], name: readonly string[]): Relation {
    const { id, schema, view, parent } = rows[0]!;
    const columns = rows.map(({ name, type, number, own_type, options, own, generated }) => {
      const [domain, rowType, alone]: [string?, string?, boolean?] = own ? JSON.parse(own) : [];
      const remote = options && /[{,]"?column_name=([^,}]*)/.exec(options)?.[1];
      const query = generated === null ? undefined : outlined(`SELECT ${generated}`);
      return {
        name,
        type,
        number,
        ownType: own_type,
        row: rowType ? { type: partsOf(rowType), alone: alone! } : undefined,
        otherNames: [domain, remote].filter((other) => typeof other === 'string'),
        generated: typeof query === 'object' ? { query } : query,
      };
    });
    return {
      id,
      path: [database, schema, name.at(-1)!],
      columns,
      view: view ? outlined(view) : undefined,
      parent: parent ? partsOf(parent) : undefined,
    };
  }

  /** Each statement's query is followed where it parses once its INTO is gone. The rest is known only by its names. */
  function routine({ language, body, defaults, settings, outputs }: RoutineRow): Routine {
    if (!/^(sql|plpgsql|internal|c)$/.test(language) || /\bexecute\b/i.test(body)) return { looseNames: [] };
    const queries: Query[] = [];
    const loose = [...body.split(';'), ...(defaults ? [`SELECT ${defaults}`] : [])].map((statement) => {
      const start = statement.search(/\(*\s*\b(select|with)\b/i);
      const query =
        start < 0 ? 'hidden' : outlined(statement.slice(start).replace(/\binto\s+(strict\s+)?\w+(\s*,\s*\w+)*/i, ' '));
      return query === 'hidden' ? statement : (queries.push(query), statement.slice(0, start));
    });
    const searchPath = settings ? /^search_path=(.*)/m.exec(settings)?.[1] : undefined;
    return {
      queries,
      looseNames: [...new Set(loose.join(' ').match(DOTTED_NAME))].map(partsOf),
      outputs: outputs && queries.length === 1 && ONLY_A_QUERY.test(loose.join(' ')) ? JSON.parse(outputs) : undefined,
      searchPath: searchPath ? partsOf(searchPath) : undefined,
    };
  }

  return {
    locksDefinitions: true,
    isBuiltIn: (name) => SYNTAX.test(name.at(-1)!) || (name[0] === 'pg_catalog' && !whyRefused(name.at(-1)!)),
    lookup(wanted) {
      const [relations, routines] = (['relation', 'routine'] as const).map((kind) =>
        wanted.filter((one) => one.kind === kind),
      ) as [Wanted[], Wanted[]];
      return {
        statements: [
          ...(relations.length > 0 ? [columnsOf(relations)] : []),
          ...(routines.length > 0 ? [routinesOf(routines)] : []),
        ],
        read(results) {
          const found: Definitions = new Map();
          const rowsOf = <Row extends { n: number }>(at: number) =>
            Map.groupBy(toRecords<Row>(results.at(at)!), (row) => row.n - 1);
          const columns = relations.length > 0 ? rowsOf<ColumnRow>(0) : undefined;
          const bodies = routines.length > 0 ? rowsOf<RoutineRow>(-1) : undefined;
          relations.forEach((one, index) => {
            const rows = columns!.get(index);
            found.set(keyOf(one), rows ? [relation(rows, one.name)] : []);
          });
          routines.forEach((one, index) => {
            // Such as dblink: it runs only where the owner allows it, or inside a view.
            const readsElsewhere = /SQL|server$|raw/.test(whyRefused(one.name.at(-1)!) ?? '');
            const isImplied = USUAL_SYMBOLS.test(one.name.at(-1)!);
            const own = bodies!.get(index)?.map((row) => ({ ...routine(row), implied: isImplied ? row.name : undefined }));
            found.set(keyOf(one), readsElsewhere ? [{ looseNames: [] }] : (own ?? []));
          });
          return found;
        },
      };
    },
  };
}
