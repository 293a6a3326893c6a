import gte from 'semver/functions/gte';
import * as z from 'zod';
import type { TableDetail } from '../../engines/catalog';
import { EVIDENCE_UNAVAILABLE, FORMAT_UNSUPPORTED } from '../../errors/reasons/operations';
import { SluiceError } from '../../errors/sluice-error';
import { MASKED } from '../../runtime/masking/rules';
import { identifier, sql, type Sql } from '../../sql/template';
import { database, name, table } from '../arguments';
import type { Context } from '../child';
import { definitionOf } from '../evidence/doris-definition';
import { defineOperation, ON_DORIS } from '../evidence/operation';
import { caveat } from '../evidence/probes';
import { amount, amounts, fields, isTrue, parsed, textOf, type Row } from '../evidence/records';
import { firstOf, optional, read, readOptional } from '../evidence/sources';
import { fullName, subjectOf } from '../evidence/subjects';
import { CATALOGS_READABLE, externalCatalog } from './doris-catalogs';

const MOST_SNAPSHOTS = 50;
const MOST_PARTITIONS = 100;
const FORMAT = /iceberg|paimon|hudi|delta/i;

const LIFECYCLE = caveat(
  'lakehouse_snapshot_features_readable',
  'Only a table itself shows whether it has deletion vectors or row lineage.',
);

const input = z.strictObject({
  catalog: name,
  database,
  table,
  include_snapshots: z.boolean().optional(),
  include_partitions: z.boolean().optional(),
});

export const inspectLakehouseTable = defineOperation({
  name: 'inspect_lakehouse_table',
  title: 'Lakehouse table',
  description: 'An Iceberg, Paimon, Hudi or Delta table: snapshots, partitions and pushdown.',
  input,
  output: z.looseObject({ table: z.string(), format: z.string(), columns: z.array(fields) }),
  variants: [
    { ...ON_DORIS, name: 'lakehouse_lifecycle_4_1', versions: ['>=4.1.0'], probes: [CATALOGS_READABLE, LIFECYCLE], run: inspect },
    { ...ON_DORIS, name: 'lakehouse_table_metadata', probes: [CATALOGS_READABLE], run: inspect },
  ],
});

async function inspect(args: z.output<typeof input>, context: Context) {
  const { type } = await externalCatalog(context, args.catalog);
  const subject = await subjectOf(context, args);
  const definition = await definitionOf(context, subject);
  // A column's name or comment says nothing of the format, so the search starts after the last column.
  const clauses = definition.slice(
    Math.max(definition.search(/\)\s*(ENGINE|PARTITION|ROW FORMAT|STORED|USING|LOCATION|(TBL)?PROPERTIES)/i), 0),
  );
  const declared = FORMAT.exec(String(type))?.[0];
  const format = (
    declared ?? FORMAT.exec(clauses.replace(/LOCATION\s+'[^']*'/i, '').replace(/hoodie/i, 'hudi'))?.[0]
  )?.toLowerCase();
  if (!format) {
    throw new SluiceError(FORMAT_UNSUPPORTED, `${subject.name} is not an Iceberg, Paimon, Hudi or Delta table.`, {
      hint: 'db_catalog.get_table_context describes any table.',
    });
  }
  const target = fullName(context, subject);
  const listed = await readOptional(context, 'SHOW FULL COLUMNS', sql`SHOW FULL COLUMNS FROM ${target}`);
  const [counts = {}] = await readOptional(context, 'SHOW TABLE STATS', sql`SHOW TABLE STATS ${target}`);
  const explained = await optional(context, read(context, 'EXPLAIN', sql`EXPLAIN SELECT * FROM ${target} LIMIT 1`));
  const plan = explained?.map((row) => Object.values(row)[0]).join('\n');
  const partitioning = /PARTITION(?:ED)? BY(?: LIST)?\s*\(((?:[^()]|\([^()]*\))*)\)/i
    .exec(clauses)?.[1]
    ?.match(/[\p{L}\p{N}_$]+/gu);
  const { version } = context.database.server;
  const eligible = format === 'iceberg' && version !== undefined && gte(version, '4.1.0');
  const hasSnapshots = format === 'iceberg' || format === 'paimon';
  const snapshots =
    args.include_snapshots && (hasSnapshots ? await optional(context, snapshotsOf(context, subject, format)) : []);
  const partitions = args.include_partitions && (await optional(context, partitionsOf(context, subject)));
  return {
    catalog: subject.catalog,
    database: subject.database,
    table: subject.name,
    format,
    format_evidence_quality: declared ? 'catalog_type' : 'inferred_from_definition',
    columns: subject.columns.map(({ name, type, nullable, comment }) => {
      return { name, type, nullable, key: isTrue(listed.find((row) => row.field === name)?.key), comment };
    }),
    column_count: subject.columns.length,
    partition_columns: subject.columns.flatMap(({ name }) => (partitioning?.includes(name) ? name : [])),
    statistics: {
      row_count: amount(counts.row_count),
      data_size_bytes: amount(counts.data_size) ?? subject.dataBytes,
      updated_at: textOf(counts.updated_time),
    },
    snapshots: snapshots ? { ...firstOfMany(snapshots, MOST_SNAPSHOTS), supported_for_format: hasSnapshots } : null,
    partitions: partitions ? firstOfMany(partitions, MOST_PARTITIONS) : null,
    pushdown: plan === undefined ? null : pushdownIn(plan),
    lifecycle: {
      detected_server_version: version ?? null,
      iceberg_v3_lifecycle_eligible: eligible,
      deletion_vector: { server_support: eligible, target_evidence_observed: /deletion.?vector/i.test(`${clauses} ${plan}`) },
      row_lineage: {
        server_support: eligible,
        target_evidence_observed: subject.columns.some(({ name }) => /^_(row_id|last_updated_sequence_number)$/.test(name)),
      },
    },
  };
}

const firstOfMany = <Item>(items: Item[], most: number) => ({ items: items.slice(0, most), truncated: items.length > most });
const systemTable = ({ catalog, database, name }: TableDetail, kind: string) => identifier(catalog, database, `${name}$${kind}`);

/** Ids stay text, since they pass 2^53. A summary can name files, so only its count of records is taken. */
async function snapshotsOf(context: Context, table: TableDetail, format: string) {
  const newest = format === 'iceberg' ? sql`committed_at` : sql`snapshot_id`;
  const from = (name: string, source: Sql) => () =>
    read(context, name, sql`SELECT * FROM ${source} ORDER BY ${newest} DESC LIMIT ${MOST_SNAPSHOTS + 1}`);
  // Before 3.1 there are no system tables, and a function tells of Iceberg's snapshots.
  const older = sql`iceberg_meta("table"=${[table.catalog, table.database, table.name].join('.')}, "query_type"="snapshots")`;
  const sources = [
    from('$snapshots', systemTable(table, 'snapshots')),
    ...(format === 'iceberg' ? [from('iceberg_meta', older)] : []),
  ];
  return (await firstOf(EVIDENCE_UNAVAILABLE, sources)).map((row) => ({
    snapshot_id: textOf(row.snapshot_id),
    parent_id: Number(row.parent_id) === -1 ? null : textOf(row.parent_id),
    schema_id: textOf(row.schema_id),
    committed_at: textOf(row.committed_at ?? row.commit_time),
    operation: textOf(row.operation ?? row.commit_kind),
    record_count: amount(row.total_record_count ?? (Object(parsed(row.summary)) as Row)['total-records']),
    summary_available: textOf(row.summary) !== null,
  }));
}

async function partitionsOf(context: Context, table: TableDetail) {
  const rows = await firstOf(EVIDENCE_UNAVAILABLE, [
    () => read(context, 'SHOW PARTITIONS', sql`SHOW PARTITIONS FROM ${fullName(context, table)}`),
    () => read(context, '$partitions', sql`SELECT * FROM ${systemTable(table, 'partitions')} LIMIT ${MOST_PARTITIONS + 1}`),
  ]);
  // A partition is named by its columns' values.
  const mask = await context.database.masking.table(table);
  const shown = (name: string) =>
    table.columns.some((column) => name.includes(column.name) && mask.hides(column.name)) ? MASKED : name;
  return rows.map((row) => ({
    name: shown(String(row.partition ?? row.partition_name)),
    partition_id: textOf(row.partition_id ?? row.spec_id),
    ...amounts(row, 'record_count file_count'),
    updated_at: textOf(row.last_updated_at ?? row.last_update_time),
  }));
}

function pushdownIn(plan: string) {
  const scan_nodes = [...new Set(plan.match(/\b\w+_SCAN_NODE\b/g))];
  return {
    external_scan_observed: scan_nodes.length > 0,
    partition_pruning_observed: [...plan.matchAll(/partitions?=(\d+)\/(\d+)/g)].some(
      ([, read, all]) => Number(read) < Number(all),
    ),
    predicate_pushdown_observed: /predicates?:|PredicatePushdown=/i.test(plan),
    scan_nodes,
  };
}
