import { fetchProfile, fetchStatement, REPORT_WAITS_MS } from '../../../engines/doris/profiles';
import { httpOf } from '../../../engines/doris/server';
import { WHOLE } from '../../../engines/wire/exchange';
import { BACKEND_UNAVAILABLE, OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../../errors/reasons/calls';
import { HTTP_INVALID_RESPONSE, PROFILE_NOT_FOUND, SQL_EVIDENCE_NOT_FOUND } from '../../../errors/reasons/doris';
import { DATABASE_NOT_ALLOWED } from '../../../errors/reasons/safety';
import { adviceOf, hasReason, SluiceError } from '../../../errors/sluice-error';
import { probeTimeout, statementProbe, type Probe } from '../../../runtime/capabilities/probe';
import { withoutProfileConstants } from '../../../runtime/masking/plan-constants';
import { withoutStrings } from '../../../sql/doris/without-strings';
import { explained } from '../../../sql/explain';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { DORIS_ADMIN, holds, wanted } from '../../evidence/probes';
import { auditRecord } from '../slow-queries/doris';
import { profileOf } from './examine';
import { planText } from './plan-text';
import type { PlanSource, PlanText } from './sources';

const NO_PROFILE = [PROFILE_NOT_FOUND, PERMISSION_DENIED, HTTP_INVALID_RESPONSE, BACKEND_UNAVAILABLE];

const EXPLAIN_READABLE = statementProbe('explain_output_readable', () => sql`EXPLAIN SELECT 1`);

const PROFILE_API: Probe = {
  id: 'query_profile_api_readable',
  async run(database) {
    const { server } = database;
    const timeoutMs = probeTimeout(database);
    const step = { statement: server.dialect.build(sql`SELECT 1`), limits: WHOLE, mode: 'profile' } as const;
    const [result] = await database.run({}, timeoutMs, () => [step]);
    try {
      await fetchProfile(httpOf(server), result!.profile!, [0], { timeoutMs: Math.min(timeoutMs, 2000) });
    } catch (error) {
      // A query that needs no BE may leave no profile, and "not found" is an answer too.
      if (hasReason(error, PROFILE_NOT_FOUND)) return undefined;
      const limitation = adviceOf(error);
      if (hasReason(error, PERMISSION_DENIED)) {
        return { status: 'unknown', reason_code: 'PROFILE_API_PERMISSION_DENIED', limitation, remedy: DORIS_ADMIN(server) };
      }
      const remedy = "Add http_port=<the FE's http_port> to the URL, and http_hosts if its HTTP is on other hosts.";
      return hasReason(error, BACKEND_UNAVAILABLE)
        ? { status: 'misconfigured', reason_code: 'PROFILE_API_ENDPOINT_MISCONFIGURED', limitation, remedy }
        : { status: 'unknown', reason_code: 'PROFILE_API_INVALID_RESPONSE', limitation, remedy };
    }
  },
};

export const dorisPlans: PlanSource = {
  engines: ['doris'],
  needs: {
    explain: { probes: [EXPLAIN_READABLE] },
    profile: { probes: [PROFILE_API] },
    diagnose: {
      probes: [EXPLAIN_READABLE, wanted(PROFILE_API, 'Profiles cannot be fetched, so plans and the audit log stand in.')],
      callableWhenDegraded: true,
    },
  },

  async explain(request, level, { database, warnings }) {
    if (level === 'costs') warnings.push('Doris has no costs level, so the plan is verbose.');
    const text = await planText(database, request, level === 'normal' ? 'EXPLAIN' : 'EXPLAIN VERBOSE');
    return { text, level: level === 'costs' ? 'verbose' : level };
  },

  async profile(request, { database, caller }) {
    // As on the other engines, only a query can be profiled.
    explained(database.check(request), 'EXPLAIN');
    const { profile } = await database.query(request, 'profile');
    return fetchProfile(httpOf(database.server), profile!, REPORT_WAITS_MS, caller);
  },

  async profileById(queryId, context) {
    admitEarlierQuery(context);
    return withoutOthersValues(await fetchProfile(httpOf(context.database.server), { queryId }, [0], context.caller), context);
  },

  async diagnose(request, context) {
    const { query_id: queryId } = request;
    if (queryId !== undefined && request.sql === undefined) admitEarlierQuery(context);
    const record = queryId === undefined ? undefined : await auditRecord(queryId, context);
    try {
      if ((request.sql === undefined) === (queryId === undefined) || (await holds(context, PROFILE_API))) {
        return { ...(await profileOf(request, context, dorisPlans)), record: record?.shown };
      }
    } catch (error) {
      if (!hasReason(error, ...NO_PROFILE)) throw error;
      context.warnings.push(`${error.message} Its plan is given in place of a profile.`);
    }
    if (request.sql !== undefined) return dorisPlans.explain({ ...request, sql: request.sql }, 'normal', context);
    const fromFrontend = () => fetchStatement(httpOf(context.database.server), queryId!, context.caller).catch(() => undefined);
    const earlier = record?.request ?? { ...request, sql: await fromFrontend() };
    if (!earlier.sql) throw new SluiceError(SQL_EVIDENCE_NOT_FOUND, `Doris keeps nothing of ${queryId}.`, { hint: 'Pass sql.' });
    const plan = await dorisPlans.explain({ ...earlier, sql: earlier.sql }, 'normal', context).catch((error) => {
      // The server's complaint may quote the statement, which is someone else's.
      const safe = hasReason(error, OBJECT_NOT_FOUND, PERMISSION_DENIED) || !(error instanceof SluiceError);
      throw safe ? error : new SluiceError(error.reason, withoutStrings(error.message));
    });
    return { ...withoutOthersValues(plan, context), queryId, record: record?.shown };
  },

  load: sql`SELECT COUNT(*) AS running_statements FROM information_schema.active_queries`,
};

function admitEarlierQuery({ database }: Context): void {
  if (!database.confinement) return;
  throw new SluiceError(DATABASE_NOT_ALLOWED, 'An earlier query may be about a database that is not open to agents.', {
    hint: 'Pass sql.',
  });
}

/** Someone else's query can name masked values in its conditions. */
function withoutOthersValues(plan: PlanText, { database }: Context): PlanText {
  if (!database.masking.rules) return plan;
  const statement = /(?<=Sql +Statement: )[^]*?(?=\n\s*- |\n\s*[\w ]+Summary|$)/;
  const lines = plan.text.replace(statement, withoutStrings).split('\n');
  return {
    ...plan,
    text: lines
      .map((line) => withoutProfileConstants(/predicates|conjunct/i.test(line) ? withoutStrings(line) : line))
      .join('\n'),
  };
}
