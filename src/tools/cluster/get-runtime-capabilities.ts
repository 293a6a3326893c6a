import * as z from 'zod';
import { nodeVersions } from '../../engines/doris/nodes';
import { SQL_ENGINES } from '../../engines/session';
import { CERTIFIED_VERSIONS, isCertified, MINIMUM_VERSIONS } from '../../runtime/capabilities/certification';
import { knowsDomain } from '../../runtime/caller';
import { defineChild } from '../child';

const detail = z.enum(['summary', 'full']);
const texts = z.array(z.string());

export const getRuntimeCapabilities = defineChild({
  name: 'get_runtime_capabilities',
  title: 'Runtime capabilities',
  description: 'Engine, version, probe results, and whether the account has more rights than an agent needs.',
  input: z.strictObject({ detail: detail.optional() }),
  output: z.object({
    detail,
    engine: z.string(),
    product: z.string(),
    versions: z.record(z.string(), z.union([z.string().nullable(), texts])),
    deployment_mode: z.string(),
    mixed_versions: z.boolean(),
    stale: z.boolean(),
    probe_status_counts: z.record(z.string(), z.int()),
    probed_domains: texts,
    patch_certification: z.object({
      status: z.enum(['certified', 'target_uncertified', 'unknown']),
      certified: z.boolean(),
      certified_versions: texts,
      minimum_supported_version: z.string().nullable(),
    }),
    account: z.object({ user: z.string(), overprivileged: z.boolean(), excess_rights: texts, read_only_account: texts }),
    probes: z
      .record(z.string(), z.object({ status: z.string(), reason_code: z.string(), remedy: z.string().optional() }))
      .optional(),
  }),
  variants: [
    {
      name: 'capability_snapshot',
      engines: [...SQL_ENGINES, 'redis'],
      async run({ detail = 'summary' }, { database, warnings }) {
        const { server, connection } = database;
        const { excess, readOnlyAccount, unreviewed } = await server.catalog.reviewAccount(database.reader());
        if (excess.length > 0) warnings.push(`The account is more privileged than an agent needs: it ${excess.join('; it ')}.`);
        if (unreviewed) warnings.push('The account may not read its own rules, so whether it can write is not known.');
        const observations = connection.snapshot.observations();
        const byStatus = Map.groupBy(observations, ([, observation]) => observation.status);
        const nodes = server.engine === 'doris' ? await nodeVersions(database.reader()) : undefined;
        const certified = isCertified(server);
        return {
          detail,
          engine: server.engine,
          product: server.product,
          versions: {
            server: server.version ?? null,
            ...(nodes && { master_fe: nodes.master ?? null, follower_fes: nodes.followers, backends: nodes.backends }),
          },
          deployment_mode: server.deploymentMode,
          mixed_versions: nodes?.mixed ?? false,
          stale: observations.some(([, observation]) => observation.stale),
          probe_status_counts: Object.fromEntries([...byStatus].map(([status, group]) => [status, group.length])),
          probed_domains: [...connection.snapshot.surveyedDomains].filter((name) => knowsDomain(database.caller, name)),
          patch_certification: {
            status: certified ? ('certified' as const) : server.version ? ('target_uncertified' as const) : ('unknown' as const),
            certified,
            certified_versions: [...(CERTIFIED_VERSIONS[server.engine] ?? [])],
            minimum_supported_version: MINIMUM_VERSIONS[server.engine] ?? null,
          },
          account: {
            user: server.user,
            overprivileged: excess.length > 0,
            excess_rights: excess,
            read_only_account: excess.length > 0 ? readOnlyAccount : [],
          },
          ...(detail === 'full' && { probes: Object.fromEntries(observations) }),
        };
      },
    },
  ],
});
