import { MYSQL_FAMILY, type Server } from '../../engines/session';
import {
  BACKEND_UNAVAILABLE,
  OBJECT_NOT_FOUND,
  PERMISSION_DENIED,
  POOL_EXHAUSTED,
  SYNTAX_ERROR,
  TIMEOUT,
} from '../../errors/reasons/calls';
import { CONNECTION_UNREACHABLE } from '../../errors/reasons/connections';
import { adviceOf, hasReason } from '../../errors/sluice-error';
import { withoutSecrets } from '../../sql/secrets';
import type { Sql } from '../../sql/template';
import type { Database } from '../database';

export const PROBE_TIMEOUT_MS = 5000;

export interface ProbeResult {
  readonly status: 'supported' | 'degraded' | 'unsupported' | 'misconfigured' | 'unknown';
  readonly reason_code: string;
  /** What was seen, in words. */
  readonly limitation?: string;
  /** The exact GRANT, setting or version that would help. */
  readonly remedy?: string;
}

/** Something that a variant needs, tried as the connected account. */
export interface Probe {
  readonly id: string;
  /** A provider looks only at the connection's settings, so it is asked every time. */
  readonly provider?: boolean;
  /** Returning nothing means that the probe holds. An error is classified by its reason. */
  run(database: Database): Promise<ProbeResult | void> | ProbeResult | void;
  /** For a probe that was denied, or whose object is missing. */
  remedy?(server: Server, failure: 'denied' | 'missing'): string | undefined;
}

const SUPPORTED: ProbeResult = { status: 'supported', reason_code: 'RUNTIME_PROBE_SUCCEEDED' };

/** A probe that holds if a statement runs. */
export function statementProbe(id: string, statement: (server: Server) => Sql, remedy?: Probe['remedy']): Probe {
  return {
    id,
    remedy,
    run: async (database) => void (await database.reader({}, probeTimeout(database)).select(statement(database.server))),
  };
}

export function probeTimeout({ connection }: Database): number {
  return Math.min(PROBE_TIMEOUT_MS, connection.settings.limits.maxTimeoutMs);
}

/** Tries once more on a new session after a denial, which a grant made since may have lifted. */
export async function withCurrentRights<T>({ server, connection }: Database, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!hasReason(error, PERMISSION_DENIED) || !MYSQL_FAMILY.includes(server.engine)) throw error;
    connection.renewSessions();
    return work();
  }
}

export async function runProbe(probe: Probe, database: Database): Promise<ProbeResult> {
  try {
    return (await withCurrentRights(database, async () => probe.run(database))) ?? SUPPORTED;
  } catch (error) {
    const limitation = withoutSecrets(adviceOf(error), database.connection.secrets);
    if (hasReason(error, PERMISSION_DENIED)) {
      return {
        status: 'unknown',
        reason_code: 'PROBE_PERMISSION_DENIED',
        limitation,
        remedy: probe.remedy?.(database.server, 'denied'),
      };
    }
    if (hasReason(error, OBJECT_NOT_FOUND, SYNTAX_ERROR)) {
      const remedy = probe.remedy?.(database.server, 'missing');
      return { status: 'unsupported', reason_code: 'PROBE_OBJECT_OR_SYNTAX_UNSUPPORTED', limitation, remedy };
    }
    const reason_code = hasReason(error, CONNECTION_UNREACHABLE, BACKEND_UNAVAILABLE)
      ? CONNECTION_UNREACHABLE.name
      : hasReason(error, TIMEOUT, POOL_EXHAUSTED)
        ? 'CAPABILITY_PROBE_PENDING'
        : 'RUNTIME_PROBE_FAILED';
    return { status: 'unknown', reason_code, limitation };
  }
}
