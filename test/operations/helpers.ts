import assert from 'node:assert/strict';
import { eventually } from '../servers/process';

export const DOMAINS = ['db_cluster', 'db_pipeline', 'db_governance', 'db_lakehouse'];

/** The finding with this code, which must be there. */
export function found({ findings }, code, object) {
  const finding = findings.find((finding) => finding.code === code && finding.object === (object ?? finding.object));
  assert.ok(finding, `No ${code} among ${JSON.stringify(findings)}`);
  return finding;
}

export const codes = ({ findings }) => findings.map(({ code }) => code);

/** Asks until the answer holds the finding, since servers publish their statistics late. */
export const untilFound = (sluice, target, args, code, object) =>
  eventually(async () => found(await sluice.data(target, args), code, object));

export const edgesOf = ({ edges }) =>
  edges
    .map((edge) => {
      const end = (...parts) =>
        parts
          .filter(Boolean)
          .join('.')
          .replace(/(internal\.)?(shop|public)\./, '');
      const how = { direct: '=', derived: '~' }[edge.dependency_type] ?? '-';
      return `${end(edge.source_object, edge.source_column)} ${how}> ${end(edge.target_object, edge.target_column)}`;
    })
    .sort();

/** Runs advice as a person would paste it: one statement after another. */
export async function apply(server, advice) {
  for (const statement of advice.split(/;\s*/).filter(Boolean)) await server.admin(statement);
}

/** The child is short of something, and its remedy, run as printed, supplies it. */
export async function assertRemedy(sluice, target, status, run) {
  const before = await eventually(async () => {
    const availability = await sluice.availability(target);
    return availability.status !== 'available' && availability;
  }, 5000);
  assert.equal(before.status, status, JSON.stringify(before));
  if (!before.callable) assert.equal((await sluice.error(target, {})).remedy, before.remedy);
  await run(before.remedy);
  await eventually(async () => (await sluice.availability(target)).status === 'available', 5000);
}

/** The callable children of the four domains, among those that the Doris MCP Server also has. */
export async function callableChildren(sluice) {
  const manifests = await Promise.all(DOMAINS.map((domain) => sluice.envelope(domain)));
  const children = manifests.flatMap(({ domain, children }) => children.map((child) => ({ domain, ...child })));
  const shared = children.filter(({ name }) => !['analyze_keyspace', 'list_ai_resources'].includes(name));
  assert.equal(shared.length, 27);
  return shared.filter((child) => child.availability.callable).map(({ domain, name }) => `${domain}.${name}`);
}

/** Arguments with which each child answers on the fixture. */
export const ARGUMENTS = {
  diagnose_ingestion: { table: 'orders' },
  monitor_data_freshness: { table: 'orders', time_column: 'created_at' },
  analyze_data_dependencies: { object: 'orders' },
  analyze_columns: { table: 'orders', sample_ratio: 0.25 },
  analyze_table_storage: { table: 'orders', include_indexes: true, include_partitions: true },
  trace_column_lineage: { object: 'paid_orders' },
  inspect_external_catalog: { catalog: 'warehouse', include_objects: true },
  inspect_variant_column: { table: 'customers', column: 'profile' },
};
