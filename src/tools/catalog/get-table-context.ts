import * as z from 'zod';
import type { TableDetail } from '../../engines/catalog';
import { SQL_ENGINES } from '../../engines/session';
import { describeTable } from '../../runtime/schema/find-table';
import type { Dialect } from '../../sql/statement';
import { distinct, scope, table } from '../arguments';
import { defineChild } from '../child';
import { row } from '../text/escape';
import { COLUMNS_READABLE, TABLES_READABLE } from './probes';
import { placeFields, placeShape, sizeFields, sizeShape, tableType } from './table-fields';
import { columnText, keyOf, tableHeading } from './table-text';

const SECTIONS = ['schema', 'comments', 'indexes', 'basic'] as const;
type Section = (typeof SECTIONS)[number];

const text = z.string().nullable();
const names = z.array(z.string());
const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.object({ status: z.literal('success'), data: z.object(shape), warnings: names, source: z.string() });

const column = z.object({
  column_name: z.string(),
  data_type: z.string(),
  is_nullable: z.boolean(),
  default_value: text,
  comment: text,
  key: z.string(),
  extra: z.string(),
  enum_values: names.optional(),
});
const foreignKey = z.object({ name: z.string(), columns: names, references: z.string(), referenced_columns: names });
const index = z.object({
  name: z.string(),
  columns: names,
  unique: z.boolean(),
  primary: z.boolean(),
  type: z.string(),
  where: z.string().optional(),
});

const output = z.object({
  schema: section({
    ...placeShape,
    table: z.string(),
    column_count: z.int(),
    columns: z.array(column),
    foreign_keys: z.array(foreignKey),
  }),
  comments: section({ table: z.object({ comment: text }), columns: z.custom<Record<string, string | null>>() }).optional(),
  indexes: section({ items: z.array(index), index_count: z.int() }).optional(),
  basic: section({
    ...placeShape,
    table: z.string(),
    type: tableType,
    raw_type: z.string(),
    engine: text,
    ...sizeShape,
    average_row_length: z.number().nullable(),
    created_at: text,
    updated_at: text,
    comment: text,
    properties: z.record(z.string(), z.string()),
  }).optional(),
});

export type TableContext = z.output<typeof output>;

export const getTableContext = defineChild({
  name: 'get_table_context',
  title: 'Describe a table',
  description: "One table's columns, keys, indexes, comments and size.",
  featured: ['table'],
  input: z.strictObject({ table, ...scope, sections: distinct(z.enum(SECTIONS)).optional().describe('Default all') }),
  output,
  variants: [
    {
      name: 'base_sections',
      engines: SQL_ENGINES,
      probes: [TABLES_READABLE, COLUMNS_READABLE],
      async run(args, context) {
        const { dialect, engine } = context.database.server;
        const detail = await describeTable(context.database.reader(args), args.table);
        const wanted = args.sections ?? SECTIONS;
        const source = `${engine}_catalog`;
        const sections = Object.entries(sectionsOf(detail))
          .filter(([name]) => name === 'schema' || wanted.includes(name as Section))
          .map(([name, data]) => [name, { status: 'success', data, warnings: [], source }]);
        context.metadata.evidence = [{ source, success: true, rows_observed: detail.columns.length }];
        context.showAs(() => describeInText(detail, wanted, dialect));
        return Object.fromEntries(sections) as TableContext;
      },
    },
  ],
});

function sectionsOf(detail: TableDetail): { [Name in Section]: NonNullable<TableContext[Name]>['data'] } {
  const place = { ...placeFields(detail), table: detail.name };
  const { columns, comment, rowCount, dataBytes } = detail;
  return {
    schema: {
      ...place,
      column_count: columns.length,
      columns: columns.map((column) => ({
        column_name: column.name,
        data_type: column.type,
        is_nullable: column.nullable,
        default_value: column.default,
        comment: column.comment,
        key: keyOf(detail, column.name),
        extra: column.extra,
        enum_values: column.enumValues,
      })),
      foreign_keys: detail.foreignKeys.map((key) => ({ ...key, references: key.target, referenced_columns: key.targetColumns })),
    },
    comments: { table: { comment }, columns: Object.fromEntries(columns.map((column) => [column.name, column.comment])) },
    indexes: { items: detail.indexes, index_count: detail.indexes.length },
    basic: {
      ...place,
      type: detail.type,
      raw_type: detail.rawType,
      engine: detail.engine,
      ...sizeFields(detail),
      average_row_length: rowCount && dataBytes ? Math.round(dataBytes / rowCount) : null,
      created_at: detail.createdAt,
      updated_at: detail.updatedAt,
      comment,
      properties: detail.properties,
    },
  };
}

function describeInText(detail: TableDetail, wanted: readonly Section[], dialect: Dialect): string {
  const columns = detail.columns.map((column) =>
    [
      columnText(detail, column, dialect),
      !column.nullable && keyOf(detail, column.name) !== 'PRI' && 'NOT NULL',
      column.default !== null && `DEFAULT ${column.default || "''"}`,
      column.extra,
      column.comment && `-- ${column.comment}`,
    ]
      .filter(Boolean)
      .join(' '),
  );
  const keys = detail.foreignKeys.map(
    (key) => `FOREIGN KEY (${key.columns.join(', ')}) -> ${key.target}(${key.targetColumns.join(', ')})`,
  );
  const indexes = (wanted.includes('indexes') ? detail.indexes : []).map(({ name, columns, primary, unique, type, where }) => {
    const kind = primary ? 'PRIMARY KEY' : `${unique ? 'UNIQUE ' : ''}INDEX ${name}`;
    return `${kind}${type === 'btree' ? '' : ` ${type}`} (${columns.join(', ')})${where ? ` WHERE ${where}` : ''}`;
  });
  const properties = wanted.includes('basic') ? Object.entries(detail.properties).map((entry) => entry.join(': ')) : [];
  return [tableHeading(detail), ...columns, ...keys, ...indexes, ...properties].map((text) => row([text])).join('\n');
}
