import * as z from 'zod';
import { flightOf } from '../../engines/doris/server';
import { ADBC_INTENT_REQUIRED } from '../../errors/reasons/doris';
import { SluiceError } from '../../errors/sluice-error';
import type { Probe } from '../../runtime/capabilities/probe';

export const explicit_adbc = z.boolean().describe('true, only if the user asked for ADBC or Flight SQL');

export function admitIntent(args: { explicit_adbc: boolean }): void {
  if (args.explicit_adbc) return;
  throw new SluiceError(ADBC_INTENT_REQUIRED, 'Flight SQL needs explicit_adbc: true.', { hint: 'Otherwise use execute_query.' });
}

const PROVIDER: Probe = {
  id: 'adbc_provider',
  provider: true,
  run({ server }) {
    const remedy = "Set arrow_flight_sql_port in fe.conf and be.conf, and add flight_port=<the FE's> to the connection's URL.";
    if (!flightOf(server)) return { status: 'misconfigured', reason_code: 'PROVIDER_NOT_CONFIGURED', remedy };
  },
};

const MATURE: Probe = {
  id: 'adbc_release_maturity',
  provider: true,
  run({ server }) {
    if (!/^2\.1\.[0-4]$/.test(server.version ?? '')) return;
    const limitation = 'Flight SQL has known faults on Doris 2.1.0 to 2.1.4.';
    return { status: 'degraded', reason_code: 'ADBC_RELEASE_IMMATURE', limitation, remedy: 'Upgrade to 2.1.5 or later.' };
  },
};

export const FLIGHT_REACHABLE: Probe = {
  id: 'flight_sql_reachable',
  async run({ server }) {
    const { frontend, accepts } = flightOf(server)!;
    if (await accepts(frontend)) return;
    const limitation = `Nothing answers on port ${frontend.port}.`;
    const remedy = "Make flight_port in the URL the FE's arrow_flight_sql_port.";
    return { status: 'misconfigured', reason_code: 'FLIGHT_SQL_ENDPOINT_MISCONFIGURED', limitation, remedy };
  },
};

export const ON_FLIGHT = {
  engines: ['doris'],
  versions: ['>=2.1.0'],
  probes: [PROVIDER, MATURE],
  callableWhenDegraded: true,
} as const;
