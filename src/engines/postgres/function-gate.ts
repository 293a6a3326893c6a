import type { SluiceError } from '../../errors/sluice-error';
import { HARMLESS_VOLATILE } from '../../sql/postgres/functions';
import { offsetOfByte } from '../../sql/postgres/parser';
import { functionRefusal, refusal } from '../../sql/refusal';
import type { CheckedStatement } from '../../sql/statement';
import { FIRST_USER_OID } from './user-objects';

const WHY: Readonly<Record<string, string>> = {
  definer: "runs with its owner's rights (SECURITY DEFINER)",
  volatile: 'is a VOLATILE server or extension function, so it may have side effects',
  untrusted: 'is written in an untrusted language',
};

// The cast fails on the first function that may not run, and the server then skips the rest of the batch. So the catalog
// is asked on every call, with no cache to go stale and no round trip of its own. The subqueries hide the arrays' length from
// the planner, which then keeps one plan for all.
const gate = (match: string) => `
  SELECT CAST('sluice:' || c.n || ':' || v.why AS integer)
  FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::boolean[]))
    WITH ORDINALITY AS c(name, schema, form, harmless, n)
  ${match}
  CROSS JOIN LATERAL (SELECT CASE
    WHEN p.prosecdef THEN 'definer'
    WHEN p.oid < ${FIRST_USER_OID} OR (
      SELECT true FROM pg_catalog.pg_depend d
      WHERE d.classid = 'pg_catalog.pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e' LIMIT 1
    ) THEN CASE WHEN p.provolatile = 'v' AND NOT c.harmless THEN 'volatile' END
    WHEN p.prosrc ~ '^(aggregate_dummy|(multi)?range_constructor.)$' THEN NULL
    WHEN NOT (SELECT l.lanpltrusted FROM pg_catalog.pg_language l WHERE l.oid = p.prolang) THEN 'untrusted'
  END AS why) v
  WHERE v.why IS NOT NULL`;

const FUNCTIONS = gate(`
  JOIN LATERAL (
    SELECT p.oid, p.prosecdef, p.provolatile, p.prosrc, p.prolang FROM pg_catalog.pg_proc p
    WHERE p.proname = c.name::name AND (p.oid >= ${FIRST_USER_OID} OR p.provolatile = 'v' OR p.prosecdef)
      AND CASE WHEN c.schema = '' THEN pg_catalog.pg_function_is_visible(p.oid)
        ELSE c.schema = (SELECT s.nspname FROM pg_catalog.pg_namespace s WHERE s.oid = p.pronamespace) END
      AND (c.form = 'call' OR p.pronargs >= 1 AND p.pronargs - p.pronargdefaults <= 1
        AND p.proargtypes[0] <> 'pg_catalog.internal'::regtype AND (c.form = 'value'
        OR (SELECT t.typtype IN ('c', 'd', 'p') FROM pg_catalog.pg_type t WHERE t.oid = p.proargtypes[0])))
    OFFSET 0
  ) p ON true`);

const OPERATORS = gate(`
  JOIN pg_catalog.pg_operator o ON c.form = 'operator' AND o.oprname = c.name::name AND o.oid >= ${FIRST_USER_OID}
  JOIN pg_catalog.pg_proc p ON p.oid = o.oprcode`);

export const arrayOf = (items: readonly unknown[]) =>
  `{${items.map((item) => `"${String(item).replace(/["\\]/g, '\\$&')}"`).join()}}`;

/** The statements that must pass before `statement` may run. */
export function gatesFor({ calls }: CheckedStatement): { text: string; values: string[] }[] {
  if (calls.length === 0) return [];
  const values = [
    calls.map((call) => call.name),
    calls.map((call) => call.schema ?? ''),
    calls.map((call) => call.form),
    calls.map((call) => HARMLESS_VOLATILE.has(call.name)),
  ].map(arrayOf);
  const needed = new Set(calls.map((call) => (call.form === 'operator' ? OPERATORS : FUNCTIONS)));
  return [...needed].map((text) => ({ text, values }));
}

export function gateRefusal({ calls, source = '' }: CheckedStatement, message: string): SluiceError | undefined {
  const [, ordinal, why = ''] = /sluice:(\d+):(\w+)/.exec(message) ?? [];
  const call = calls[Number(ordinal) - 1];
  if (!call) return undefined;
  const position = offsetOfByte(source, call.position);
  return call.form === 'operator'
    ? refusal(source, position, `the function behind the operator ${call.name} ${WHY[why]}`)
    : functionRefusal(source, position, call.name, WHY[why]!);
}
