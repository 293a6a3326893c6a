import gte from 'semver/functions/gte';
import { nodeVersions } from '../../engines/doris/nodes';
import type { Server } from '../../engines/session';
import { probeTimeout, type Probe } from '../../runtime/capabilities/probe';
import type { Database } from '../../runtime/database';
import { identifier, joined, sql } from '../../sql/template';
import type { Context } from '../child';
import { DORIS_ADMIN, grant } from '../evidence/probes';
import { snakeKeys, textOf, type Row } from '../evidence/records';
import { read, warn } from '../evidence/sources';
import type { ColumnEdge } from './column-edges';
import { partsOf } from './flows';
import { isOpenObject } from './statements';
import { walk, type Reach } from './walk';

export const FIRST_NATIVE_VERSION = '4.0.6';
const REQUIRED = ['event_id', 'event_time', 'source_object', 'target_object'];
const OPTIONAL = ['query_id', 'source_column', 'target_column', 'dependency_type', 'statement_type'];
const MOST_EVENTS = 5000;

export const storeOf = ({ connection }: Database) => identifier(...partsOf(connection.settings.lineageStore ?? ''));

export const configStatement = ({ version }: Server, key: string) =>
  sql`${version?.startsWith('2.0.') ? sql`ADMIN ` : sql``}SHOW FRONTEND CONFIG LIKE ${key}`;

export async function frontendVersions(database: Database) {
  const { master, followers } = await nodeVersions(database.reader({}, probeTimeout(database)));
  const versions = [...new Set([master ?? 'unknown', ...followers])];
  const eligible = versions.filter((version) => version !== 'unknown' && gte(version, FIRST_NATIVE_VERSION));
  return { versions, some: eligible.length > 0, all: eligible.length === versions.length };
}

async function storeColumns(database: Database): Promise<string[]> {
  const rows = await database.reader({}, probeTimeout(database)).select<Row>(sql`DESC ${storeOf(database)}`);
  return rows.map((row) => String(snakeKeys(row).field).toLowerCase());
}

/** Doris keeps no lineage itself: a plugin on every FE has to write events to a table. */
export const NATIVE_LINEAGE: readonly Probe[] = [
  {
    id: 'lineage_event_store',
    provider: true,
    run({ connection: { settings } }) {
      if (settings.lineageStore !== undefined) return undefined;
      const remedy = 'Set the connection\'s "lineageStore" to the table that the lineage plugin fills.';
      return {
        status: 'misconfigured',
        reason_code: 'LINEAGE_STORE_NOT_CONFIGURED',
        limitation: 'No lineage store is named.',
        remedy,
      };
    },
  },
  {
    id: 'all_fe_lineage_plugin_compatible',
    remedy: DORIS_ADMIN,
    async run(database) {
      const { versions, some, all } = await frontendVersions(database);
      if (!all) {
        const reason_code = some ? 'LINEAGE_FE_VERSION_COVERAGE_INCOMPLETE' : 'LINEAGE_SPI_VERSION_UNSUPPORTED';
        const remedy = `Upgrade every FE to ${FIRST_NATIVE_VERSION} or later.`;
        return { status: 'unsupported', reason_code, limitation: `The FEs run ${versions.join(', ')}.`, remedy };
      }
      const [row = {}] = await database
        .reader({}, probeTimeout(database))
        .select<Row>(configStatement(database.server, 'activate_lineage_plugin'));
      if (pluginNames(snakeKeys(row).value).length > 0) return undefined;
      const remedy = 'Set activate_lineage_plugin in fe.conf, and restart each FE.';
      return {
        status: 'misconfigured',
        reason_code: 'PROVIDER_NOT_CONFIGURED',
        limitation: 'No lineage plugin is active.',
        remedy,
      };
    },
  },
  {
    id: 'lineage_store_readable',
    remedy: (server, failure) =>
      failure === 'denied' ? grant('SELECT_PRIV ON <the lineage store>')(server) : 'Correct "lineageStore".',
    async run(database) {
      const columns = await storeColumns(database);
      const missing = REQUIRED.filter((name) => !columns.includes(name));
      if (missing.length === 0) return undefined;
      return {
        status: 'misconfigured',
        reason_code: 'LINEAGE_STORE_SCHEMA_INVALID',
        remedy: `Add ${missing.join(', ')} to the store.`,
      };
    },
  },
];

export const pluginNames = (value: unknown) => String(value ?? '').match(/[^\s,[\]{}"']+/g) ?? [];

/** Reads the store level by level, so that only events on the way are fetched. */
export async function nativeEdges(context: Context, root: string, reach: Reach): Promise<ColumnEdge[]> {
  const columns = await storeColumns(context.database);
  const fields = joined([...REQUIRED, ...OPTIONAL].filter((name) => columns.includes(name)).map((name) => identifier(name)));
  const edges: ColumnEdge[] = [];
  const asked = new Set<string>();
  for (let objects = [root]; objects.length > 0;) {
    for (const object of objects) asked.add(object);
    const sides = { upstream: ['target_object'], downstream: ['source_object'], both: ['source_object', 'target_object'] };
    const touching = sides[reach.direction].map((side) => sql`${identifier(side)} IN (${joined(objects)})`);
    const statement = sql`SELECT ${fields} FROM ${storeOf(context.database)} WHERE ${joined(touching, sql` OR `)}
      ORDER BY event_time DESC LIMIT ${MOST_EVENTS}`;
    const rows = await read(context, 'lineage_event_store', statement);
    if (rows.length === MOST_EVENTS) warn(context, `Only the newest ${MOST_EVENTS} events of a level were read.`);
    edges.push(
      ...rows
        .filter((row) => [row.source_object, row.target_object].every((id) => isOpenObject(context, String(id))))
        .map(edgeOf),
    );
    const steps = walk(edges, (edge) => [edge.source_object, edge.target_object], [root], reach);
    objects = [...new Set(steps.flatMap((step) => (step.depth < reach.depth ? step.path.at(-1)! : [])))].filter(
      (id) => !asked.has(id),
    );
  }
  return edges;
}

function edgeOf(row: Row): ColumnEdge {
  return {
    source_object: String(row.source_object),
    source_column: textOf(row.source_column),
    target_object: String(row.target_object),
    target_column: textOf(row.target_column),
    dependency_type: textOf(row.dependency_type) ?? (row.source_column ? 'column_dependency' : 'table_dependency'),
    statement_type: textOf(row.statement_type),
    evidence_type: 'native_event',
    source_event_id: textOf(row.event_id),
    query_id: textOf(row.query_id),
    observed_at: textOf(row.event_time),
  };
}
