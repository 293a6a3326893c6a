import type { Scope } from '../../engines/catalog';
import { toRecords } from '../../engines/rows';
import { CANCELLED, OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../errors/reasons/calls';
import { adviceOf, SluiceError, type Reason } from '../../errors/sluice-error';
import { withCurrentRights } from '../../runtime/capabilities/probe';
import type { QueryRequest } from '../../runtime/database';
import { withoutSecrets } from '../../sql/secrets';
import type { Sql } from '../../sql/template';
import type { Context, Notes } from '../child';
import { snakeKeys, type Row } from './records';

export interface Evidence {
  source: string;
  success: boolean;
  rows_observed?: number;
  reason_code?: string;
}

export const evidenceOf = ({ metadata }: Pick<Notes, 'metadata'>) => (metadata.evidence ??= []) as Evidence[];

/** Names a source in the answer's evidence, whether it works or fails. */
export async function consult<T>(context: Context, source: string, work: () => Promise<T>): Promise<T> {
  try {
    const result = await withCurrentRights(context.database, work);
    evidenceOf(context).push({ source, success: true, ...(Array.isArray(result) && { rows_observed: result.length }) });
    return result;
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
    evidenceOf(context).push({ source, success: false, reason_code: error.reason.name.replace('*', 'SOURCE') });
    throw new SluiceError(error.reason, `${source} could not be read: ${error.message}`, error.details);
  }
}

/** One of our statements as a source. Column names come back in snake case, whatever the server's spelling. */
export function read<Fields = Row>(context: Context, source: string, template: Sql, scope?: Scope): Promise<Fields[]> {
  const reader = context.database.reader(scope);
  return consult(context, source, async () => (await reader.select<Row>(template)).map(snakeKeys) as Fields[]);
}

/** A statement that reads users' rows takes the path of a caller's query, so that it is judged, weighed and masked alike. */
export function guardedRequest({ database: { server } }: Context, template: Sql, { catalog, database }: Scope): QueryRequest {
  const { text, values } = server.dialect.build(template);
  return { sql: text, parameters: values.length > 0 ? values : undefined, catalog, database };
}

export function readGuarded(context: Context, source: string, template: Sql, scope: Scope): Promise<Row[]> {
  return consult(context, source, async () =>
    toRecords<Row>(await context.database.query(guardedRequest(context, template, scope))),
  );
}

/** A source that the answer can do without: its failure becomes a warning. */
export async function optional<T>(context: Context, reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    warnOf(context, sourceFailure(error));
    return undefined;
  }
}

export async function readOptional<Fields = Row>(...source: Parameters<typeof read>): Promise<Fields[]> {
  return (await optional(source[0], read<Fields>(...source))) ?? [];
}

/** The rows of every source that works. If none does, that is an error and not an empty answer. */
export async function gather<T>(context: Context, reason: Reason, sources: readonly (() => Promise<T[]>)[]): Promise<T[]> {
  const failures: SluiceError[] = [];
  const results: T[][] = [];
  for (const source of sources) {
    try {
      results.push(await source());
    } catch (error) {
      failures.push(sourceFailure(error));
    }
  }
  if (failures.length > 0 && results.length === 0) throw allFailed(reason, failures);
  for (const failure of failures) warnOf(context, failure);
  return results.flat();
}

/** For sources that tell the same thing: the first that works. */
export async function firstOf<T>(reason: Reason, sources: readonly (() => Promise<T>)[]): Promise<T> {
  const failures: SluiceError[] = [];
  for (const source of sources) {
    try {
      return await source();
    } catch (error) {
      failures.push(sourceFailure(error));
    }
  }
  throw allFailed(reason, failures);
}

export function warn({ warnings }: Notes, text: string): void {
  if (!warnings.includes(text)) warnings.push(text);
}

function warnOf(context: Context, failure: SluiceError): void {
  warn(context, withoutSecrets(adviceOf(failure), context.database.connection.secrets).slice(0, 500));
}

function sourceFailure(error: unknown): SluiceError {
  if (error instanceof SluiceError && error.reason !== CANCELLED) return error;
  throw error;
}

/** A wrong name or a missing right will not pass with time, so it keeps its own reason. */
function allFailed(reason: Reason, failures: readonly SluiceError[]): SluiceError {
  const first = failures[0]!;
  const lasting = first.reason === PERMISSION_DENIED || first.reason === OBJECT_NOT_FOUND || first.reason.status === 400;
  const alike = failures.every((failure) => failure.reason === first.reason);
  return lasting && alike ? first : new SluiceError(reason, failures.map(adviceOf).join(' '));
}
