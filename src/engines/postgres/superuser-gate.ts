import type { RangeVar } from 'libpg-query';
import type { SluiceError } from '../../errors/sluice-error';
import { NEEDING_RIGHTS } from '../../sql/postgres/functions';
import { offsetOfByte, walk } from '../../sql/postgres/parser';
import { refusal } from '../../sql/refusal';
import type { CheckedStatement } from '../../sql/statement';
import type { Command } from './batch';
import { arrayOf } from './function-gate';
import { FIRST_USER_OID } from './user-objects';

/** A name in a body, and whether it is called. */
const NAME = String.raw`(?:"((?:[^"]|"")+)"|((?:[\w$]|[^\x01-\x7f])+))(\s*\()?`;
/** Dynamic SQL could be anything, and a read-only transaction lets COPY write files and run programs. */
const PRIVILEGED = String.raw`\m(execute(?=\M)|copy(?=\M[^;]*\mto\M)|(?:${NEEDING_RIGHTS})(?="?\s*\())`;
/** Dynamic SQL can say RESET ROLE, if the caller can pass text into it. */
const DYNAMIC = String.raw`\m(execute|query_to_xml\w*)\M`;

// Like the function gate, this fails on a cast. A SECURITY DEFINER function does not run with the caller's rights.
// The subqueries hide the number of names, which could raise the estimate to where the server compiles the plan.
const GATE = `
  WITH RECURSIVE reached(n, name, form, body) AS (
    SELECT n, name COLLATE "C", form, NULL::text COLLATE "C"
    FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) WITH ORDINALITY AS c(name, form, n)
    WHERE (SELECT NOT $5::boolean) OR (SELECT true FROM pg_catalog.pg_proc p, pg_catalog.unnest(p.proargtypes::oid[]) a
      WHERE p.proname = c.name::name AND p.oid >= ${FIRST_USER_OID}
        AND (SELECT t.typcategory FROM pg_catalog.pg_type t WHERE t.oid = a) NOT IN ('B', 'D', 'E', 'N', 'T') LIMIT 1)
    UNION
    SELECT r.n, next.name COLLATE "C", next.form, next.body COLLATE "C" FROM reached r CROSS JOIN LATERAL (
      SELECT NULL::text AS name, NULL::text AS form, p.prosrc COLLATE "C" AS body FROM pg_catalog.pg_proc p
      WHERE p.proname = r.name::name AND r.form <> 'relation' AND p.oid >= ${FIRST_USER_OID} AND NOT p.prosecdef
        AND (r.form <> 'row' OR (SELECT t.typtype IN ('c', 'd', 'p') FROM pg_catalog.pg_type t WHERE t.oid = p.proargtypes[0]))
        AND (SELECT l.lanpltrusted FROM pg_catalog.pg_language l WHERE l.oid = p.prolang)
        AND (SELECT true FROM pg_catalog.pg_depend d
          WHERE d.classid = 'pg_catalog.pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e' LIMIT 1) IS NULL
      UNION ALL SELECT NULL, NULL, pg_catalog.pg_get_viewdef(c.oid) FROM pg_catalog.pg_class c
      WHERE c.relname = r.name::name AND r.form = 'relation' AND c.relkind = 'v' AND c.oid >= ${FIRST_USER_OID}
      UNION ALL SELECT coalesce(pg_catalog.replace(m[1], '""', '"'), pg_catalog.lower(m[2])),
        CASE WHEN m[3] IS NULL THEN 'relation' ELSE 'call' END, NULL
      FROM pg_catalog.regexp_matches(r.body, $3, 'g') m) next)
  SELECT CAST('sluice:' || n || ':' || found AS integer)
  FROM reached, pg_catalog.substring(pg_catalog.lower(body), $4::text) found WHERE found IS NOT NULL`;

interface Named {
  readonly name: string;
  readonly form: string;
  readonly position: number;
}

/**
 * Before version 14 a superuser has no role to read as, so nothing would stop a function or a view from reaching files or ending
 * sessions. This reads the bodies of those that a statement names, and of those that they name in turn. Where the
 * rights are `shed`, it looks only for a way to take them back.
 */
export function superuserGate({ calls, syntax, source }: CheckedStatement, shed: boolean): Command[] {
  if (source === undefined) return [];
  const named: Named[] = calls.filter((call) => call.form !== 'operator');
  walk(!shed && syntax && 'tree' in syntax ? syntax.tree : {}, (key, node) => {
    const { relname, location = 0 } = node as RangeVar;
    if (key === 'RangeVar') named.push({ name: relname!, form: 'relation', position: location });
  });
  if (named.length === 0) return [];
  const [names, forms] = [named.map(({ name }) => name), named.map(({ form }) => form)];
  const values = [arrayOf(names), arrayOf(forms), NAME, shed ? DYNAMIC : PRIVILEGED, shed];
  return [{ text: GATE, values, reusable: true, explainFailure: ({ message }) => refusalOf(source, named, message) }];
}

function refusalOf(source: string, named: readonly Named[], message: string): SluiceError | undefined {
  const [, ordinal, found = ''] = /sluice:(\d+):(\w+)/.exec(message) ?? [];
  const { name, form, position } = named[Number(ordinal) - 1] ?? {};
  if (name === undefined) return undefined;
  const subject = form === 'relation' ? `the view ${name}` : `the function ${name}()`;
  const used = /^(copy|execute)$/.test(found) ? found.toUpperCase() : `${found}()`;
  const vouch = form === 'relation' ? '' : `, or have the connection's owner add "${name}" to its allowFunctions`;
  const hint = `Connect as an ordinary role${vouch}.`;
  return refusal(source, offsetOfByte(source, position), `${subject} would use ${used} with a superuser's rights`, hint);
}
