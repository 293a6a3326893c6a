import { ProtocolError, ProtocolErrorCode, type GetPromptResult } from '@modelcontextprotocol/server';
import { withoutHidden } from '../tools/scopes';
import type { Visit } from './edition';

export interface Prompt {
  readonly name: string;
  readonly description: string;
  /** Meanings by name. A name that ends with `?` is optional. */
  readonly takes: Readonly<Record<string, string>>;
  /** A step that names a child is left out for a caller that may not discover it. */
  readonly steps: readonly string[];
}

const CONNECTION = { 'connection?': 'Needed when several are granted' };

export const PROMPTS: readonly Prompt[] = [
  {
    name: 'answer_question',
    description: 'Answer a question from the data.',
    takes: { question: 'In plain words', ...CONNECTION },
    steps: [
      'Find the tables that matter with db_catalog.get_schema_context.',
      'Run one read with db_query.execute_query, letting the database filter and aggregate.',
      'Give the answer, the SQL behind it, and any limit that cut the rows.',
    ],
  },
  {
    name: 'explore_database',
    description: 'Describe what a database holds.',
    takes: { 'database?': "Default: the connection's", ...CONNECTION },
    steps: [
      'List the tables and their sizes with db_catalog.list_tables.',
      'Read the central ones with db_catalog.get_table_context.',
      'Say what the database is for, how its main tables join, and three questions that it can answer.',
    ],
  },
  {
    name: 'speed_up_query',
    description: 'Find why a query is slow, and fix it.',
    takes: { sql: 'The slow statement', ...CONNECTION },
    steps: [
      'Read its plan with db_query.explain_query, which does not run it.',
      'If the plan does not explain it, measure it with db_query.diagnose_query_performance.',
      'Check that any rewrite gives the same rows with db_query.compare_queries.',
      'Give the cause, the evidence and the smallest fix.',
    ],
  },
  {
    name: 'check_data_quality',
    description: 'Check a table for missing, duplicate and implausible values.',
    takes: { table: 'Name, or schema.name', ...CONNECTION },
    steps: [
      'Read its columns and keys with db_catalog.get_table_context.',
      'Count nulls, duplicate keys, orphaned references and outliers with db_query.execute_query.',
      'Report each fault with its count and the SQL that shows it, worst first.',
    ],
  },
];

const argumentsOf = ({ takes }: Prompt) =>
  Object.entries(takes).map(([name, description]) => ({
    name: name.replace('?', ''),
    description,
    required: !name.endsWith('?'),
  }));

export function listPrompts({ edition }: Visit) {
  return edition.prompts.map((prompt) => ({
    name: prompt.name,
    description: prompt.description,
    arguments: argumentsOf(prompt),
  }));
}

export function getPrompt({ edition, caller, mode }: Visit, name: string, given: Record<string, string> = {}): GetPromptResult {
  const failure = (message: string, promptErrorCode: string) =>
    new ProtocolError(ProtocolErrorCode.InvalidParams, message, { name, promptErrorCode });
  const prompt = edition.prompts.find((known) => known.name === name);
  if (!prompt) throw failure(`No prompt ${name}.`, 'UNKNOWN_PROMPT');
  // As JSON strings, values stay values: none can start a step of its own.
  const values = argumentsOf(prompt).flatMap((argument) => {
    if (given[argument.name]?.trim()) return `${argument.name}: ${JSON.stringify(given[argument.name])}`;
    if (argument.required) throw failure(`${name} needs the argument ${argument.name}.`, 'MISSING_REQUIRED_ARGUMENT');
    return [];
  });
  const steps = prompt.steps
    .filter((step) => withoutHidden(step, caller) === step)
    .map((step, index) => `${index + 1}. ${edition.outward(mode === 'flat' ? step.replace(/\b(db_[a-z]+)\./g, '$1_') : step)}`);
  const text = [prompt.description, values.join('\n'), steps.join('\n')].filter(Boolean).join('\n\n');
  return { description: prompt.description, messages: [{ role: 'user', content: { type: 'text', text } }] };
}
