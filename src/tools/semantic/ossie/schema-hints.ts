import type { Scope } from '../../../engines/catalog';
import { SluiceError } from '../../../errors/sluice-error';
import { clip } from '../../../plan/wording';
import { knowsDomain } from '../../../runtime/caller';
import type { Database } from '../../../runtime/database';
import { escapeText } from '../../text/escape';
import { ansiOf, withReferences } from './expressions';
import { bestMatches } from './matching';
import { loadRegistry } from './registry';
import { viewsOf, type View } from './visibility';

/** For `get_schema_context`: the tables and columns that a question means by a model's words, and lines that say so. */
export async function schemaHints(database: Database, scope: Scope, question: string, maxChars: number) {
  if (!knowsDomain(database.caller, 'db_semantic')) return { words: [], text: '' };
  const registry = await loadRegistry(database.connection).catch((error: unknown) => {
    if (!(error instanceof SluiceError)) throw error;
  });
  const wanted = scope.database ?? database.server.database;
  const models = (registry?.models ?? []).filter(({ binding }) =>
    Object.values(binding.datasets).some(({ catalog, database }) => [undefined, catalog, database].includes(wanted)),
  );
  const hints = (await viewsOf(database, models)).flatMap((view) => hintsFrom(view, question, database));
  const lines = [...new Set(hints.flatMap(({ line }) => (line ? `${escapeText(line)}\n` : [])))];
  return { words: hints.flatMap(({ words }) => words), text: lines.filter((line) => (maxChars -= line.length) >= 0).join('') };
}

function hintsFrom(view: View, question: string, { server }: Database): { words: string[]; line?: string }[] {
  const physical = (name: string, field?: string) => {
    const { table, fields } = view.datasets.find((dataset) => dataset.name === name)!;
    const column = fields.find((each) => each.name === field)?.column.name;
    return { words: [table.name, column ?? ''], sql: table.sqlName + (column ? `.${server.dialect.displayName(column)}` : '') };
  };
  const parts = (name: string) => name.split('.') as [string, string?];
  return bestMatches(view, question).flatMap(({ kind, name, whole }) => {
    if (!whole) return [];
    if (kind !== 'metrics') return { words: physical(...parts(name)).words };
    const metric = view.metrics.find((each) => each.name === name)!;
    const expression = withReferences(ansiOf(metric)!, (dataset, field) => physical(dataset, field).sql);
    return {
      words: metric.dependencies.flatMap((dependency) => physical(...parts(dependency)).words),
      line: `metric ${name} = ${expression}${metric.description ? ` /*${clip(metric.description, 160)}*/` : ''}`,
    };
  });
}
