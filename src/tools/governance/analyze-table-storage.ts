import * as z from 'zod';
import type { TableDetail } from '../../engines/catalog';
import { scope, table } from '../arguments';
import type { Context } from '../child';
import { findings, type Finding } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12 } from '../evidence/probes';
import { fields, type Fields } from '../evidence/records';
import { subjectOf } from '../evidence/subjects';
import { dorisStorage } from './storage/doris';
import { mysqlStorage } from './storage/mysql';
import { postgresStorage } from './storage/postgres';

const MOST_PARTITIONS = 1000;

const input = z.strictObject({
  table,
  ...scope,
  include_partitions: z.boolean().optional(),
  include_indexes: z.boolean().optional(),
});

export type StorageArguments = z.output<typeof input>;
export type Storage = Fields & { partitions: Fields[] | undefined; indexes: Fields[] | undefined; findings: Finding[] };

export const analyzeTableStorage = defineOperation({
  name: 'analyze_table_storage',
  title: 'Table storage',
  description: "A table's layout on disk, with unused or duplicate indexes and skew.",
  input,
  output: z.looseObject({
    table: z.string(),
    partitions: z.array(fields).nullable(),
    indexes: z.array(fields).nullable(),
    findings,
  }),
  variants: [
    { ...ON_POSTGRES, name: 'base_storage', probes: [POSTGRES_12], run: analysis(postgresStorage) },
    { ...ON_MYSQL, name: 'base_storage', run: analysis(mysqlStorage) },
    { ...ON_DORIS, name: 'base_storage', run: analysis(dorisStorage) },
  ],
});

function analysis(storageOf: (context: Context, table: TableDetail, args: StorageArguments) => Promise<Storage>) {
  return async (args: StorageArguments, context: Context) => {
    const subject = await subjectOf(context, args);
    const { partitions, indexes, ...facts } = await storageOf(context, subject, args);
    const { rowCount, dataBytes } = subject;
    return {
      database: subject.database,
      table: subject.name,
      table_type: subject.rawType,
      engine: subject.engine,
      estimated_rows: rowCount,
      average_row_length: rowCount && dataBytes !== null ? Math.round(dataBytes / rowCount) : null,
      data_length_bytes: dataBytes,
      index_length_bytes: subject.indexBytes,
      data_free_bytes: null,
      created_at: subject.createdAt,
      updated_at: subject.updatedAt,
      ...facts,
      partitions: (args.include_partitions && partitions?.slice(0, MOST_PARTITIONS)) || null,
      indexes: (args.include_indexes && indexes) || null,
      truncated: args.include_partitions === true && (partitions?.length ?? 0) > MOST_PARTITIONS,
    };
  };
}
