import * as z from 'zod';
import { sql } from '../../sql/template';
import { name } from '../arguments';
import type { Context } from '../child';
import { findings, rule } from '../evidence/findings';
import { livePage } from '../evidence/live-page';
import { defineOperation, ON_CLOUDBERRY, ON_DORIS, ON_MYSQL } from '../evidence/operation';
import { conditionProbe, grant, rightProbe, switchedOff } from '../evidence/probes';
import { fields, keysWhere, pick, type Row } from '../evidence/records';
import { read, readOptional } from '../evidence/sources';
import { listOf, paging } from '../lists';

const input = z.strictObject({ name: name.optional(), include_usage: z.boolean().optional(), ...paging });

const QUEUEING = rule('WORKLOAD_GROUP_QUEUEING', 'medium', "Queries wait for the group's slots");
const USAGE = /^(current_|running_|waiting_|queue_|usage)/;

const GROUPS_IN_FORCE = conditionProbe(
  'resource_groups_enabled',
  sql`SELECT NOT EXISTS (SELECT 1 FROM pg_settings WHERE name = 'gp_resource_manager' AND setting NOT LIKE 'group%')`,
  switchedOff('The cluster does not use resource groups.'),
  () => 'Set up cgroups, run gpconfig -c gp_resource_manager -v group, and restart the cluster.',
);
const CLOUDBERRY_GROUPS = sql`SELECT * FROM gp_toolkit.gp_resgroup_config`;
const TOOLKIT_READABLE = rightProbe(
  'resource_group_toolkit_readable',
  CLOUDBERRY_GROUPS,
  grant('SELECT ON ALL TABLES IN SCHEMA gp_toolkit'),
);

const GROUPS_VISIBLE = conditionProbe(
  'resource_groups_visible',
  sql`SELECT COUNT(*) > 0 FROM information_schema.resource_groups`,
  { status: 'unknown', reason_code: 'PROBE_PERMISSION_DENIED', limitation: 'The account sees no resource group.' },
  grant('RESOURCE_GROUP_USER ON *.*'),
);

const DORIS_GROUPS = sql`SHOW WORKLOAD GROUPS`;
const DORIS_READABLE = rightProbe(
  'workload_group_metadata_and_metrics_readable',
  DORIS_GROUPS,
  grant("USAGE_PRIV ON WORKLOAD GROUP '%'"),
);

export const getWorkloadGroupStatus = defineOperation({
  name: 'get_workload_group_status',
  title: 'Workload groups',
  description: 'Workload or resource groups, with their limits.',
  input,
  output: listOf(fields).extend({ findings }),
  variants: [
    { ...ON_CLOUDBERRY, name: 'resource_groups', probes: [GROUPS_IN_FORCE, TOOLKIT_READABLE], run: listing(cloudberryGroups) },
    {
      ...ON_MYSQL,
      engines: ['mysql'],
      name: 'resource_groups',
      versions: ['>=8.0.3'],
      probes: [GROUPS_VISIBLE],
      run: listing(mysqlGroups),
    },
    {
      ...ON_DORIS,
      name: 'workload_group_metrics',
      probes: [DORIS_READABLE],
      run: listing((context) => read(context, 'SHOW WORKLOAD GROUPS', DORIS_GROUPS)),
    },
  ],
});

function listing(groupsOf: (context: Context, usage: boolean) => Promise<Row[]>) {
  return async ({ name, include_usage = false, ...page }: z.output<typeof input>, context: Context) => {
    const groups = (await groupsOf(context, include_usage)).filter((group) => group.name === (name ?? group.name));
    const items = groups.map((group) => keysWhere(group, (key) => include_usage || !USAGE.test(key)));
    const fix = "Raise the group's concurrency, or move some of its users to another group.";
    const findings = groups.flatMap((group) =>
      QUEUEING(
        Number(group.waiting_query_num) > 0,
        group.name,
        pick(group, 'waiting:waiting_query_num running:running_query_num'),
        fix,
      ),
    );
    return { ...livePage(items, page), findings };
  };
}

async function cloudberryGroups(context: Context): Promise<Row[]> {
  const groups = await read(context, 'gp_toolkit.gp_resgroup_config', CLOUDBERRY_GROUPS);
  const usage = await readOptional(context, 'gp_toolkit.gp_resgroup_status', sql`SELECT * FROM gp_toolkit.gp_resgroup_status`);
  return groups.map(({ groupname, ...group }) => {
    const used = usage.find((row) => row.groupid === group.groupid) ?? {};
    return {
      name: groupname,
      ...group,
      ...pick(used, 'running_query_num:num_running waiting_query_num:num_queueing queue_total:num_queued'),
    };
  });
}

async function mysqlGroups(context: Context, usage: boolean): Promise<Row[]> {
  const listed = sql`SELECT resource_group_name AS name, resource_group_type AS type, resource_group_enabled AS enabled,
    CAST(vcpu_ids AS CHAR) AS vcpu_ids, thread_priority FROM information_schema.resource_groups`;
  const counted = sql`SELECT resource_group AS name, COUNT(*) AS current_threads FROM performance_schema.threads GROUP BY 1`;
  const groups = await read(context, 'information_schema.resource_groups', listed);
  const threads = usage ? await readOptional(context, 'performance_schema.threads', counted) : [];
  return groups.map((group) => ({
    ...group,
    ...(threads.length > 0 && { current_threads: 0 }),
    ...threads.find(({ name }) => name === group.name),
  }));
}
