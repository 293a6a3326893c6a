import * as z from 'zod';
import { propertiesIn } from '../../engines/doris/properties';
import { fieldsOf } from '../../engines/doris/records';
import { ANALYZER_NOT_FOUND, TOKENS_INVALID } from '../../errors/reasons/search';
import { SluiceError } from '../../errors/sluice-error';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { parsed } from '../evidence/records';
import { consult, read } from '../evidence/sources';
import { configurationNamed } from './engines/postgres-text';
import type { AnalysisArguments } from './preview-text-analysis';
import { badArgument } from './target';

const tokensSchema = z.array(
  z.union([z.string(), z.object({ token: z.string(), position: z.number().optional(), type: z.string().optional() })]),
);

export async function postgresTokens({ text, analyzer, tokenizer, token_filters }: AnalysisArguments, context: Context) {
  if (token_filters) throw badArgument('token_filters has a meaning only on Doris.');
  const configuration = await configurationNamed(context.database.reader(), analyzer ?? tokenizer);
  // A stop word has an empty list of lexemes, and still takes a position.
  const tokens = await read<{ term: string; position: number; type: string }>(
    context,
    'ts_debug',
    sql`SELECT term, position, type FROM (
          SELECT lexemes, alias AS type, row_number() OVER () AS position FROM ts_debug(${configuration}::regconfig, ${text})
          WHERE lexemes IS NOT NULL
        ) words, unnest(lexemes) term ORDER BY position`,
  );
  return { tokens, token_count: tokens.length, analysis: { properties: { configuration }, custom_analyzer: null } };
}

export async function dorisTokens({ text, analyzer, tokenizer, token_filters }: AnalysisArguments, context: Context) {
  const name = analyzer ?? tokenizer ?? 'unicode';
  const builtIn = /^(english|chinese|unicode)$/i.test(name)
    ? 'parser'
    : /^(none|standard|icu|basic|ik)$/i.test(name) && 'built_in_analyzer';
  const custom = builtIn ? null : await customAnalyzer(context, name);
  const filters = custom?.properties.token_filter?.split(',').map((filter) => filter.trim()) ?? [];
  if (token_filters && token_filters.join() !== filters.join()) {
    throw badArgument(`${name} has the token filters: ${filters.join(', ') || 'none'}.`, 'token_filters can only confirm them.');
  }
  const [key, value] = builtIn ? [builtIn, name.toLowerCase()] : ['analyzer', name];
  const [row = {}] = await read(context, 'TOKENIZE', sql`SELECT TOKENIZE(${text}, ${`"${key}"="${value}"`}) AS tokens`);
  const { data } = tokensSchema.safeParse(parsed(Object.values(row)[0]));
  if (!data) throw new SluiceError(TOKENS_INVALID, 'TOKENIZE did not return a list of tokens.');
  const tokens = data.map((each) => (typeof each === 'string' ? { term: each } : { ...each, term: each.token }));
  return { tokens, token_count: tokens.length, analysis: { properties: { [key]: value }, custom_analyzer: custom } };
}

async function customAnalyzer(context: Context, name: string) {
  const listing = () => fieldsOf(context.database.reader(), sql`SHOW INVERTED INDEX ANALYZER`);
  const all = await consult(context, 'SHOW INVERTED INDEX ANALYZER', listing);
  const found = all.find((row) => row.name === name);
  if (found) return { name, properties: propertiesIn(found.properties) };
  const names = ['english, chinese, unicode, none, standard, icu, basic, ik', ...all.map((row) => row.name)];
  throw new SluiceError(ANALYZER_NOT_FOUND, `No analyzer is named ${name}.`, { hint: `Analyzers: ${names.join(', ')}.` });
}
