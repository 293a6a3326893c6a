import * as z from 'zod';
import type { TableColumn, TableDetail } from '../../engines/catalog';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { COLUMN_NOT_VARIANT, EVIDENCE_UNAVAILABLE, VARIANT_NOT_FOUND } from '../../errors/reasons/operations';
import { SluiceError } from '../../errors/sluice-error';
import { identifier, joined, sql, type Sql } from '../../sql/template';
import { name, scope, table } from '../arguments';
import type { Context } from '../child';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { caveat } from '../evidence/probes';
import { parsed, type Fields } from '../evidence/records';
import { consult, firstOf, guardedRequest, optional, warn } from '../evidence/sources';
import { columnOf, fullName, subjectOf } from '../evidence/subjects';
import { partsOf } from '../lineage/flows';
import { outline } from '../text/outline';
import { pathOf, shapeOf, shownKey, summarise, type Shape } from './document-shape';
import { variantSettings } from './variant-settings';

const MOST_ROWS = 20;
const MOST_SEGMENTS = 16;
const LIMITS = { maxRows: MOST_ROWS, maxBytes: 16 * 2 ** 20, maxCellBytes: 2 ** 20 };

const MODES = caveat(
  'variant_advanced_properties_readable',
  'Only a column itself shows whether it uses sparse or document mode.',
);

const input = z.strictObject({
  table,
  column: name,
  ...scope,
  path: z.string().min(1).max(1024).optional().describe('Such as $.a.b'),
  sample_rows: z.int().min(1).max(MOST_ROWS).optional(),
});

interface Sampler {
  /** What to select for the part of `column` at `keys`, and the condition that it is there. */
  select(column: Sql, keys: string[]): [value: Sql, present: Sql];
  shape(value: unknown, root: string, opaque: (key: string) => boolean): Shape;
}

/** How an engine holds documents. */
interface Documents extends Sampler {
  types: RegExp;
  otherwise?: Sampler;
  describe?(context: Context, table: TableDetail, column: TableColumn): Promise<Fields>;
}

const present = (value: Sql): [Sql, Sql] => [value, sql`${value} IS NOT NULL`];

const POSTGRES: Documents = {
  types: /^jsonb?$/,
  select: (column, keys) => present(joined([column, ...keys.map((key) => sql`${key}::text`)], sql` -> `)),
  shape: shapeOf,
};

// MariaDB's JSON is a LONGTEXT with a check.
const MYSQL: Documents = {
  types: /^(json|longtext)$/i,
  select: (column, keys) => present(sql`JSON_EXTRACT(${column}, ${`$${keys.map((key) => `.${JSON.stringify(key)}`).join('')}`})`),
  shape: shapeOf,
};

const variantPart = (column: Sql, keys: string[]) => joined([column, ...keys.map((key) => sql`[${key}]`)], sql``);

/** 2.1 and 3.0 have no VARIANT_TYPE, so there the documents themselves are read. */
const DORIS_AS_TEXT: Sampler = {
  select: (column, keys) => [sql`CAST(${variantPart(column, keys)} AS STRING)`, present(variantPart(column, keys))[1]],
  shape: shapeOf,
};

const DORIS: Documents = {
  types: /^variant/i,
  select: (column, keys) => [sql`VARIANT_TYPE(${variantPart(column, keys)})`, present(variantPart(column, keys))[1]],
  otherwise: DORIS_AS_TEXT,
  shape: (types, root) =>
    Object.entries(Object(types)).map(([path, type]) => [pathOf(root, path ? path.split('.').map(shownKey) : []), `${type}`]),
  describe: variantSettings,
};

export const inspectVariantColumn = defineOperation({
  name: 'inspect_variant_column',
  title: 'JSON shape',
  description: 'The paths and types in a JSON or VARIANT column, from a few rows. Never a value.',
  input,
  output: z.looseObject({ column: z.string(), shape_sample: z.custom<ReturnType<typeof summarise> | null>() }),
  render({ shape_sample, ...rest }) {
    const { paths = [], ...sample } = shape_sample ?? { truncated: false };
    const items = paths.map(({ path, types, rows_observed }) => ({
      path,
      types: types.map(({ type }) => type).join('|'),
      rows: rows_observed,
    }));
    return outline({ ...rest, ...sample, items });
  },
  variants: [
    { ...ON_POSTGRES, name: 'json_shape', run: inspection(POSTGRES) },
    { ...ON_MYSQL, name: 'json_shape', run: inspection(MYSQL) },
    { ...ON_DORIS, name: 'variant_advanced_4_1', versions: ['>=4.1.0'], probes: [MODES], run: inspection(DORIS) },
    { ...ON_DORIS, name: 'variant_type', versions: ['>=2.1.0'], run: inspection(DORIS) },
  ],
});

function inspection(documents: Documents) {
  return async ({ path = '$', sample_rows = MOST_ROWS, ...args }: z.output<typeof input>, context: Context) => {
    const keys = partsOf(path.replace(/^\$(\.|$)/, ''));
    if (keys.length > MOST_SEGMENTS || /[[\]*]|\.\.|\.$/.test(path.replace(/"[^"]*"/g, 'key'))) {
      throw new SluiceError(ARGUMENT_INVALID, `path is $, or up to ${MOST_SEGMENTS} keys joined by dots.`, {
        hint: 'Put an odd key in double quotes.',
      });
    }
    const subject = await subjectOf(context, args);
    const column = columnOf(subject, args.column, VARIANT_NOT_FOUND);
    if (!documents.types.test(column.type)) {
      const others = subject.columns.flatMap(({ name, type }) => (documents.types.test(type) ? name : []));
      throw new SluiceError(COLUMN_NOT_VARIANT, `${column.name} is of the type ${column.type}.`, {
        hint: `Documents are in: ${others.join(', ') || 'none'}.`,
      });
    }
    const { masking } = context.database;
    // Keys can be data too, so what is masked shows only its type.
    const hidden = (await masking.table(subject)).hides(column.name) || keys.some((key) => masking.hidesField(key));
    const samplers = [documents, documents.otherwise ?? []].flat().map((sampler) => async () => {
      const [value, exists] = sampler.select(identifier(column.name), keys);
      const statement = sql`SELECT ${value} AS document FROM ${fullName(context, subject)} WHERE ${exists} LIMIT ${sample_rows}`;
      const sampling = () => context.database.unseen(guardedRequest(context, statement, subject), LIMITS);
      return { ...(await consult(context, `the first rows of ${subject.sqlName}`, sampling)), sampler };
    });
    const sample = await optional(context, firstOf(EVIDENCE_UNAVAILABLE, samplers));
    if (sample?.cutCells.length || sample?.stoppedBy) warn(context, 'Documents over 1 MiB were left out of the sample.');
    const root = pathOf('$', keys);
    const shapes = sample?.rows
      .filter((_, at) => !sample.cutCells.some((cut) => cut.row === at))
      .map(([text]) =>
        [...sample.sampler.shape(parsed(text), root, (key) => masking.hidesField(key))].filter(([at]) => !hidden || at === root),
      );
    return {
      catalog: subject.catalog,
      database: subject.database,
      table: subject.name,
      column: column.name,
      declared_type: column.type.replace(/<.*/s, ''),
      nullable: column.nullable,
      requested_path: root,
      ...(await documents.describe?.(context, subject, column)),
      shape_sample: shapes ? summarise(shapes) : null,
    };
  };
}
