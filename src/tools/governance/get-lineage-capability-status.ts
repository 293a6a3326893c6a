import * as z from 'zod';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { AUDIT_LOG, AUDIT_READABLE, AUDIT_SOURCE, within } from '../evidence/doris-audit';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { holds, POSTGRES_12 } from '../evidence/probes';
import { amount, isTrue, textOf } from '../evidence/records';
import { optional, read, readOptional } from '../evidence/sources';
import { mysqlFlows } from '../lineage/mysql';
import { configStatement, FIRST_NATIVE_VERSION, frontendVersions, NATIVE_LINEAGE, pluginNames, storeOf } from '../lineage/native';
import { nativeObstacle } from '../lineage/paths';

const RECENT_MINUTES = 1440;
const VIEWS_ONLY = 'Only views are followed. Data moved by INSERT, triggers or functions leaves no record.';

export const getLineageCapabilityStatus = defineOperation({
  name: 'get_lineage_capability_status',
  title: 'Lineage evidence',
  description: 'Which evidence lineage rests on here, and what it misses.',
  input: z.strictObject({}),
  output: z.looseObject({ status: z.string(), active_path: z.string(), limitations: z.array(z.string()) }),
  variants: [
    { ...ON_POSTGRES, name: 'view_lineage_status', probes: [POSTGRES_12], run: async () => viewStatus(0) },
    { ...ON_MYSQL, name: 'view_lineage_status', run: async (_, context) => viewStatus((await mysqlFlows(context)).unread) },
    { ...ON_DORIS, name: 'audit_lineage_status', probes: [AUDIT_READABLE], run: (_, context) => dorisStatus(context) },
    { ...ON_DORIS, name: 'native_lineage_status', probes: NATIVE_LINEAGE, run: (_, context) => dorisStatus(context) },
  ],
});

function viewStatus(unread: number) {
  return {
    status: unread > 0 ? 'degraded' : 'available',
    active_path: 'view_definition_inference',
    unread_definitions: unread,
    limitations: [VIEWS_ONLY],
  };
}

async function dorisStatus(context: Context) {
  const { database } = context;
  const { versions, some, all } = await frontendVersions(database);
  const setting = (key: string) =>
    some ? optional(context, read(context, 'SHOW FRONTEND CONFIG', configStatement(database.server, key))) : undefined;
  const plugin = await setting('activate_lineage_plugin');
  const queue = await setting('lineage_event_queue_size');
  const obstacle = await nativeObstacle(database);

  const configured = database.connection.settings.lineageStore !== undefined;
  const totals = sql`SELECT COUNT(*) AS row_count, MAX(event_time) AS latest,
    MAX(event_time) >= DATE_SUB(NOW(), INTERVAL ${RECENT_MINUTES} MINUTE) AS is_recent FROM ${storeOf(database)}`;
  const [store] = configured ? await readOptional(context, 'lineage_event_store', totals) : [];
  const recent = isTrue(store?.is_recent);
  const readable = await holds(context, AUDIT_READABLE);
  const audited = readable
    ? await readOptional(context, AUDIT_SOURCE, sql`SELECT \`time\` FROM ${AUDIT_LOG} WHERE ${within(RECENT_MINUTES)} LIMIT 1`)
    : [];

  const native = !obstacle && store !== undefined;
  const auditStatus = !readable ? 'unavailable' : all ? 'degraded' : 'available';
  return {
    status: native ? (recent ? 'available' : 'degraded') : auditStatus,
    active_path: native ? 'doris_native_event_store' : readable ? 'audit_sql_inference' : 'unavailable',
    native_spi: {
      minimum_version: FIRST_NATIVE_VERSION,
      all_frontends_eligible: all,
      mixed_or_unparsed_frontends: versions.length > 1 || versions.includes('unknown'),
      detected_versions: versions,
    },
    plugin: {
      configured_names: pluginNames(plugin?.[0]?.value),
      configuration_observed: plugin !== undefined,
      // Only an event shows that the plugin really runs.
      loaded_verified: native && recent,
      queue_size: amount(queue?.[0]?.value),
    },
    queryable_store: {
      provider_id: 'lineage_event_store',
      status: store ? 'available' : configured ? 'unavailable' : 'not_configured',
      queryable: store !== undefined,
      row_count: amount(store?.row_count),
      latest_event_time: textOf(store?.latest),
      recent_event_observed: recent,
    },
    audit_fallback: { readable, status: auditStatus, recent_event_observed: audited.length > 0 },
    coverage: {
      native_supported_statements: ['INSERT INTO SELECT', 'INSERT OVERWRITE', 'CREATE TABLE AS SELECT'],
      native_excluded_statements: ['INSERT INTO VALUES', 'UPDATE', 'DELETE', 'loads'],
      delivery_guarantee: 'best_effort',
    },
    limitations: native
      ? [recent ? 'Events are dropped when the queue is full.' : 'The store has no event from the last day.']
      : [
          'Inferred from view definitions and 30 days of audited SQL.',
          ...[obstacle?.limitation, obstacle?.remedy].flatMap((text) => text ?? []),
        ],
  };
}
