import * as z from 'zod';
import { fieldsOf, isYes } from '../../engines/doris/records';
import { flightOf } from '../../engines/doris/server';
import type { Address } from '../../engines/hosts';
import { unlessRefused } from '../../engines/refusals';
import type { Database } from '../../runtime/database';
import { sql } from '../../sql/template';
import { defineChild } from '../child';
import { admitIntent, explicit_adbc, ON_FLIGHT } from './flight-needs';

export const getAdbcConnectionInfo = defineChild({
  name: 'get_adbc_connection_info',
  title: 'Flight SQL status',
  description: "Whether Doris's Arrow Flight SQL ports can be reached.",
  input: z.strictObject({ explicit_adbc }),
  output: z.object({
    enabled: z.boolean(),
    status: z.enum(['ready', 'not_ready']),
    driver_ready: z.boolean(),
    flight_sql_reachable: z.boolean(),
    fe_port_configured: z.boolean(),
    be_port_configured: z.boolean(),
    reachable_be_count: z.int().nullable(),
  }),
  variants: [
    {
      ...ON_FLIGHT,
      name: 'adbc_flight_sql',
      async run(args, { database, warnings }) {
        admitIntent(args);
        const backends = await backendsOf(database);
        const flight = flightOf(database.server)!;
        const [frontend, ...answers] = await Promise.all([flight.frontend, ...(backends ?? [])].map(flight.accepts));
        const reachable = backends ? answers.filter(Boolean).length : null;
        if (!backends) warnings.push('The BEs are not known. Add be_hosts and be_flight_port to the URL to check them.');
        return {
          enabled: true,
          status: frontend && reachable !== 0 ? ('ready' as const) : ('not_ready' as const),
          // The client is a part of Sluice.
          driver_ready: true,
          flight_sql_reachable: frontend!,
          fe_port_configured: true,
          be_port_configured: (backends ?? []).length > 0,
          reachable_be_count: reachable,
        };
      },
    },
  ],
});

async function backendsOf(database: Database): Promise<readonly Address[] | undefined> {
  const { backends, backendPort } = flightOf(database.server)!;
  if (backends.length > 0) return backends;
  const listed = await unlessRefused(fieldsOf(database.reader(), sql`SHOW BACKENDS`));
  return listed?.flatMap(({ host, alive, arrowflightsqlport }) => {
    const port = backendPort ?? Number(arrowflightsqlport);
    return host && isYes(alive) && port > 0 ? { host, port } : [];
  });
}
