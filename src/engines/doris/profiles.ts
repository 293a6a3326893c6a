import { setTimeout as sleep } from 'node:timers/promises';
import { OBJECT_NOT_FOUND } from '../../errors/reasons/calls';
import { PROFILE_NOT_FOUND } from '../../errors/reasons/doris';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import { isRecord } from '../../plan/text/fields';
import { unlessRefused } from '../refusals';
import type { ProfileIds } from '../rows';
import type { DorisHttp, HttpOptions } from './http';
import { cleanText } from './listings';

const MANAGER = '/rest/v2/manager/query';
/** BEs report after the query has ended, so a fresh profile is asked for again after each of these. */
export const REPORT_WAITS_MS = [0, 100, 200, 400, 600, 1000];

const unlessMissing = <T>(work: Promise<T>) =>
  work.catch((error) => (hasReason(error, OBJECT_NOT_FOUND) ? undefined : Promise.reject(error)));

const isWhole = (profile: string) => /_OPERATOR|_NODE|Is +Cached: +Yes/.test(profile) && !/Task +State: +RUNNING/.test(profile);

export async function fetchProfile(http: DorisHttp, ids: Partial<ProfileIds>, waits: readonly number[], options: HttpOptions) {
  let { queryId } = ids;
  let text: string | undefined;
  for (const wait of waits) {
    await sleep(wait);
    queryId ??= textIn(await unlessMissing(http.json(`${MANAGER}/trace_id/${ids.traceId}`, options)));
    // An empty id would get the latest profile, whoever ran it.
    if (!queryId || !/^[\w-]+$/.test(queryId)) queryId = undefined;
    else text = (await profileText(http, queryId, options)) ?? text;
    if (text && isWhole(text)) break;
  }
  if (text) return { queryId, text: cleanText(text) };
  const hint = 'An FE keeps only its latest profiles, of queries that ran with enable_profile. Pass sql to run the query again.';
  throw new SluiceError(PROFILE_NOT_FOUND, `Doris has no profile of ${queryId ?? 'the query'}.`, { hint });
}

/** The first route asks every FE. The second knows only its own FE's queries, and answers a miss with status 200. */
async function profileText(http: DorisHttp, queryId: string, options: HttpOptions): Promise<string | undefined> {
  const data = await unlessMissing(http.json(`${MANAGER}/profile/text/${queryId}`, options));
  const text =
    textIn(data, 'profile') ?? (await unlessRefused(http.fromAnyFrontend(`/api/profile/text?query_id=${queryId}`, options)));
  return text?.includes('Summary') ? text : undefined;
}

/** The text of an earlier query, where an FE still has it. */
export async function fetchStatement(http: DorisHttp, queryId: string, options: HttpOptions): Promise<string | undefined> {
  return textIn(await unlessMissing(http.json(`${MANAGER}/sql/${queryId}`, options)), 'sql');
}

function textIn(data: unknown, field = ''): string | undefined {
  const value = isRecord(data) ? data[field] : data;
  return typeof value === 'string' && value !== '' ? value : undefined;
}
