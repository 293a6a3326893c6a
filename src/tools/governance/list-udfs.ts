import * as z from 'zod';
import type { Scope } from '../../engines/catalog';
import { inScope } from '../../engines/mysql/tables';
import { USER_SCHEMA } from '../../engines/postgres/relations';
import { identifier, sql } from '../../sql/template';
import { database, name, schema } from '../arguments';
import type { Context } from '../child';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12, rightProbe } from '../evidence/probes';
import { fields, isTrue, parsed, pick, sameWord, snakeKeys, textOf, type Row } from '../evidence/records';
import { read } from '../evidence/sources';
import { globMatcher, listOf, pageOf, paging } from '../lists';

const input = z.strictObject({
  database,
  schema,
  language: name.optional(),
  name_pattern: name.optional().describe('LIKE or glob, any case'),
  ...paging,
});

export const listUdfs = defineOperation({
  name: 'list_udfs',
  title: 'Functions',
  description: "The users' own functions and procedures, without their bodies.",
  input,
  output: listOf(fields),
  variants: [
    { ...ON_POSTGRES, name: 'routine_catalog', probes: [POSTGRES_12], run: listing(postgresRoutines) },
    { ...ON_MYSQL, name: 'routine_catalog', run: listing(mysqlRoutines) },
    {
      ...ON_DORIS,
      name: 'base_udf_metadata',
      probes: [rightProbe('udf_metadata_readable', sql`SHOW GLOBAL FULL FUNCTIONS`)],
      run: listing(dorisFunctions),
    },
  ],
});

function listing(routines: (context: Context, scope: Scope) => Promise<Row[]>) {
  return async (args: z.output<typeof input>, context: Context) => {
    const pattern = args.name_pattern?.toLowerCase();
    const matches = globMatcher(pattern && (/[*?[]/.test(pattern) ? pattern : pattern.replaceAll('%', '*').replaceAll('_', '?')));
    const all = (await routines(context, args))
      .filter((row) => matches(String(row.name).toLowerCase()) && sameWord(args.language ?? row.language, row.language))
      .sort((a, b) => String(a.signature).localeCompare(String(b.signature), 'en'))
      .map((row): Row => ({ ...row, status: 'registered' }));
    return pageOf(all, args, context, (row) => row.signature);
  };
}

/** An extension's functions would bury the user's own. Defaults are left out of signatures, since they are values. */
function postgresRoutines(context: Context, scope: Scope) {
  const statement = sql`
    SELECT p.proname AS name, p.proname || '(' || pg_get_function_identity_arguments(p.oid) || ')' AS signature,
      n.nspname AS scope, l.lanname AS language, pg_get_function_result(p.oid) AS return_type,
      CASE p.prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' WHEN 'w' THEN 'window' ELSE 'function'
        END AS function_type,
      CASE p.provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END AS volatility,
      p.prosecdef AS security_definer, obj_description(p.oid, 'pg_proc') AS comment
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
    WHERE ${scope.schema === undefined ? USER_SCHEMA : sql`n.nspname = ${scope.schema}`} AND has_schema_privilege(n.oid, 'USAGE')
      AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')`;
  return read(context, 'pg_proc', statement, scope);
}

async function mysqlRoutines(context: Context, scope: Scope) {
  const statement = sql`
    SELECT * FROM (
      SELECT routine_schema AS table_schema, routine_name AS name, LOWER(routine_type) AS function_type,
        LOWER(COALESCE(external_language, routine_body)) AS language, dtd_identifier AS return_type, is_deterministic,
        LOWER(sql_data_access) AS data_access, security_type, routine_comment,
        (SELECT GROUP_CONCAT(CONCAT_WS(' ', NULLIF(parameter_mode, 'IN'), parameter_name, p.dtd_identifier)
           ORDER BY ordinal_position SEPARATOR ', ')
         FROM information_schema.parameters p WHERE p.specific_schema = r.routine_schema AND p.specific_name = r.specific_name
           AND p.routine_type = r.routine_type AND ordinal_position > 0) AS arguments
      FROM information_schema.routines r
    ) routines WHERE ${inScope(context.database.reader(scope))}`;
  return (await read(context, 'information_schema.routines', statement, scope)).map((row) => ({
    name: row.name,
    signature: `${row.name}(${row.arguments ?? ''})`,
    ...pick(row, 'scope:table_schema language return_type function_type data_access'),
    volatility: isTrue(row.is_deterministic) ? 'deterministic' : 'volatile',
    security_definer: row.security_type === 'DEFINER',
    comment: textOf(row.routine_comment),
  }));
}

/** The properties hold the address of the code, which may carry a credential, so only facts drawn from them are given. */
async function dorisFunctions(context: Context, scope: Scope) {
  const database = scope.database ?? context.database.server.database;
  const statement =
    database === undefined ? sql`SHOW GLOBAL FULL FUNCTIONS` : sql`SHOW FULL FUNCTIONS IN ${identifier(database)}`;
  return (await read(context, 'SHOW FULL FUNCTIONS', statement, scope)).map((row) => {
    const properties = snakeKeys(Object(parsed(row.properties)) as Row);
    const clues = `${properties.type} ${properties.object_file} ${row.function_type}`;
    return {
      name: String(row.signature).split('(')[0],
      signature: row.signature,
      scope: database ?? 'global',
      language: DORIS_LANGUAGES.find(([, clue]) => clue.test(clues))?.[0] ?? 'unknown',
      ...pick(row, 'function_type return_type intermediate_type'),
      ...pick(properties, 'runtime_version volatility always_nullable'),
    };
  });
}

const DORIS_LANGUAGES: readonly [string, RegExp][] = [
  ['python', /^python|\.(py|zip)\b/i],
  ['java', /^java|\.jar\b/i],
  ['native', /^native|\.so\b/i],
  ['sql_alias', /alias$/i],
];
