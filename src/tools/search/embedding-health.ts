import type { TableColumn } from '../../engines/catalog';
import { identifier, sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { rule } from '../evidence/findings';
import type { HealthArguments } from './check-embeddings';
import { namesOf } from './columns';
import { limitFor, shown, unseen } from './ranking';
import { badArgument, named, Target, type Select } from './target';

const MISSING = rule('EMBEDDINGS_MISSING', 'medium', 'Rows have no vector, so no vector search finds them');
const DIMENSIONS = rule('EMBEDDING_DIMENSIONS_MIXED', 'high', 'Vectors differ in length and cannot be compared');
const MODELS = rule(
  'EMBEDDING_MODELS_MIXED',
  'high',
  'Vectors come from different models, so distances between them mean nothing',
);
const STALE = rule('EMBEDDINGS_STALE', 'high', 'The stored hash is not that of the text as it is now');

export async function check(args: HealthArguments, context: Context) {
  const target = await Target.of(context, args);
  const { vectors, table } = target;
  const column = target.vectorColumn(args.vector_column);
  const [vector, dimension] = [identifier(column.name), vectors.dimensionOf(column)];
  const { text, hash, model } = companionsOf(target, args);
  const present = sql`${vector} IS NOT NULL AND ${dimension} > 0`;
  const differs = text && hash && hashDiffers(target, text, hash);
  const stale = differs && sql`${present} AND ${differs}`;

  const countOf = (condition: Sql) => sql`count(CASE WHEN ${condition} THEN 1 END)`;
  const items = [sql`count(*)`, countOf(present), ...(stale ? [stale, sql`${present} AND ${differs} IS NULL`].map(countOf) : [])];
  const [rows = 0, embedded = 0, outdated, unjudged] = (await unseen(target, 1)(target.request({ items }))).rows[0]!.map(Number);
  const limit = limitFor(target, undefined);
  const read = async (select: Select) => (await shown(target, limit)(target.request({ ...select, limit }))).rows;
  const grouped = (by: Sql) => read({ items: [by, sql`count(*)`], where: [present], groupBy: by, order: [sql`2 DESC`, sql`1`] });
  const dimensions = (await grouped(dimension)).map(([dimension, rows]) => ({ dimension, rows }));
  const models = model && (await grouped(identifier(model.name))).map(([model, rows]) => ({ model, rows }));
  const key = named(target.primaryKey);
  const examples = async (count: number | undefined, where: Sql[]) =>
    count && key.length > 0 ? (await read({ items: key, where, order: key })).map((cells) => cells.join(', ')) : undefined;

  const [object, missing] = [`${table.sqlName}.${column.name}`, rows - embedded];
  const unchecked = [
    !stale && 'staleness (pass text_column and hash_column)',
    !model && 'model versions (pass model_column)',
    unjudged && `staleness of ${unjudged} row(s) with no MD5 or SHA-256`,
  ];
  const refresh = outdated === embedded ? 'All differ, so first check that the hash is of this text.' : 'Embed these rows again.';
  return {
    findings: [
      ...MISSING(missing, object, { rows: missing }, 'Embed these rows.'),
      ...DIMENSIONS(dimensions.length > 1, object, { dimensions: dimensions.length }, 'Embed the odd ones again with one model.'),
      ...MODELS(
        models && models.length > 1,
        object,
        { models: models?.length },
        'Embed the older ones again, or filter by model.',
      ),
      ...STALE(outdated, object, { rows: outdated }, refresh),
    ],
    columns: { vector: column.name, text: stale && text.name, hash: stale && hash.name, model: model?.name },
    rows,
    missing,
    stale: outdated ?? null,
    dimensions,
    models,
    missing_keys: await examples(missing, [sql`NOT (${present})`]),
    stale_keys: stale && (await examples(outdated, [stale])),
    not_checked: unchecked.flatMap((what) => what || []),
  };
}

/** The columns beside a vector: as they were named, or else where only one column has a telling name. */
function companionsOf(target: Target, args: HealthArguments) {
  const { columns } = target.table;
  const only = (found: TableColumn[]) => (found.length === 1 ? found[0] : undefined);
  const called = (pattern: RegExp, among = columns) => only(among.filter(({ name }) => pattern.test(name)));
  const given = (name: string | undefined) => (name === undefined ? undefined : target.column(name));
  const model = given(args.model_column) ?? called(/^(embed(ding)?_)?model(_(version|name|id))?$|^embedding_version$/i);
  const hash =
    given(args.hash_column) ?? called(/^((source|content|text|body|chunk|input|embed\w*)_)?(hash|md5|sha256|checksum)$/i);
  const texts = columns.filter((column) => target.kindOf(column) === 'text' && column !== hash && column !== model);
  const stem = hash?.name.replace(/_[^_]+$/, '');
  const text = args.text_column
    ? target.textColumn(args.text_column)
    : (texts.find(({ name }) => name === stem) ?? only(texts) ?? called(/^(content|text|body|chunk)$/i, texts));
  if (args.hash_column && !text) throw badArgument('hash_column needs text_column.', `Text columns: ${namesOf(texts)}.`);
  return { text, hash, model };
}

/** A hash's length tells its algorithm. With any other length, or no hash, this is NULL. */
function hashDiffers({ vectors, server }: Target, text: TableColumn, hash: TableColumn): Sql {
  const [source, column] = [sql`coalesce(${identifier(text.name)}, '')`, identifier(hash.name)];
  const asText = server.engine === 'doris' ? column : sql`${column}::text`;
  const stored = hash.type === 'bytea' ? sql`encode(${column}, 'hex')` : sql`lower(replace(${asText}, '-', ''))`;
  const [md5, sha256] = [vectors.digest('md5', source), vectors.digest('sha256', source)];
  return sql`(${stored} != CASE length(${stored}) WHEN 32 THEN ${md5} WHEN 64 THEN ${sha256} END)`;
}
