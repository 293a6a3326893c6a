import * as z from 'zod';
import { probeTimeout, type Probe } from '../../runtime/capabilities/probe';
import { sql } from '../../sql/template';
import { name } from '../arguments';
import { livePage } from '../evidence/live-page';
import { defineOperation, ON_DORIS } from '../evidence/operation';
import { grant } from '../evidence/probes';
import { fields, keysWhere } from '../evidence/records';
import { read } from '../evidence/sources';
import { listOf, paging } from '../lists';

const GROUPS = sql`SHOW COMPUTE GROUPS`;
const MAY_USE = grant("USAGE_PRIV ON COMPUTE GROUP '%'");

/** Doris does not refuse the listing. It leaves out the groups that the account may not use. */
const GROUPS_VISIBLE: Probe = {
  id: 'compute_group_metadata_readable',
  remedy: (server, failure) => (failure === 'denied' ? MAY_USE(server) : undefined),
  async run(database) {
    if ((await database.reader({}, probeTimeout(database)).select(GROUPS)).length > 0) return undefined;
    const limitation = 'The account sees no compute group.';
    return { status: 'unknown', reason_code: 'PROBE_PERMISSION_DENIED', limitation, remedy: MAY_USE(database.server) };
  },
};

export const getComputeGroupStatus = defineOperation({
  name: 'get_compute_group_status',
  title: 'Compute groups',
  description: 'The compute groups of a cluster with separated storage.',
  input: z.strictObject({
    name: name.optional(),
    include_nodes: z.boolean().optional(),
    include_usage: z.boolean().optional(),
    ...paging,
  }),
  output: listOf(fields),
  variants: [
    {
      ...ON_DORIS,
      name: 'compute_group',
      deploymentModes: ['cloud', 'shared_data'],
      probes: [GROUPS_VISIBLE],
      async run({ name, include_nodes = false, include_usage = false, ...page }, context) {
        const shown = (key: string) =>
          (include_nodes || !/node|backend/.test(key)) && (include_usage || !/usage|cpu|memory|running|queue/.test(key));
        const groups = (await read(context, 'SHOW COMPUTE GROUPS', GROUPS)).filter((row) => row.name === (name ?? row.name));
        const items = groups.map((row) => keysWhere(row, shown));
        return livePage(items, page);
      },
    },
  ],
});
