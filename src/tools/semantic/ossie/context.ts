import { CONTEXT_TOO_LARGE, DEPENDENCY_UNRESOLVED } from '../../../errors/reasons/semantic';
import { SluiceError } from '../../../errors/sluice-error';
import { nearestNames } from '../../../runtime/schema/nearest-names';
import type { ContextRequest } from '../get-semantic-context';
import { joinPaths } from './joins';
import { bestMatches, itemsOf, type Choice, type Kind } from './matching';
import { partsOf, type Detail } from './shapes';
import { endsOf, qualified, type View } from './visibility';

const DEFAULT_BYTES = 16_384;

/** The items named and the best matches of the question, with what they need, in as much detail as fits. */
export function selectContext(view: View, { question, max_bytes = DEFAULT_BYTES, ...names }: ContextRequest) {
  const named = namedItems(view, names);
  const matched = question ? bestMatches(view, question) : [];
  const attempts: [Detail, number][] = [
    ['full', matched.length],
    ['no examples', matched.length],
    ...Array.from({ length: matched.length + 1 }, (_, dropped): [Detail, number] => ['bare', matched.length - dropped]),
  ];
  let context_bytes = 0;
  for (const [detail, kept] of attempts) {
    const part = narrowed(view, [...named, ...matched.slice(0, kept)]);
    const context = { selection_mode: 'deterministic', ...partsOf(part, detail, true) };
    context_bytes = Buffer.byteLength(JSON.stringify(context));
    if (context_bytes <= max_bytes) return { context, context_bytes, truncated: detail !== 'full', warnings: part.warnings };
  }
  throw new SluiceError(CONTEXT_TOO_LARGE, `What was named takes ${context_bytes} bytes, and max_bytes is ${max_bytes}.`, {
    hint: 'Name fewer items, or raise max_bytes.',
  });
}

function namedItems(view: View, names: Partial<Record<Kind, string[]>>): Choice[] {
  return (Object.entries(itemsOf(view)) as [Kind, [string, unknown][]][]).flatMap(([kind, items]) => {
    const known = items.map(([name]) => name);
    return (names[kind] ?? []).map((name) => {
      if (known.includes(name)) return { kind, name };
      const near = nearestNames(name, known);
      const hint = `Its ${kind}: ${(near.length > 0 ? near : known.slice(0, 40)).join(', ') || 'none'}.`;
      throw new SluiceError(DEPENDENCY_UNRESOLVED, `${name} is not among the ${kind} of ${view.ref}.`, { hint });
    });
  });
}

function narrowed(view: View, choices: readonly Choice[]): View {
  const chosen = (kind: Kind) => choices.flatMap((choice) => (choice.kind === kind ? choice.name : []));
  const metrics = [...new Set(chosen('metrics'))].map((name) => view.metrics.find((metric) => metric.name === name)!);
  const fields = [...metrics.flatMap((metric) => metric.dependencies), ...chosen('dimensions')];
  const wanted = new Set([...fields.map((field) => field.split('.')[0]!), ...chosen('datasets')]);
  const { links, warnings } = joinPaths(view, wanted);
  const datasets = view.datasets
    .filter(({ name }) => wanted.has(name) || links.some(({ from, to }) => from === name || to === name))
    .map((dataset) => {
      if (chosen('datasets').includes(dataset.name)) return dataset;
      const keys = qualified(dataset.name, [...dataset.primary_key, ...dataset.unique_keys.flat()]);
      const needed = new Set([...fields, ...links.flatMap(endsOf), ...keys]);
      return { ...dataset, fields: dataset.fields.filter(({ name }) => needed.has(`${dataset.name}.${name}`)) };
    });
  return { ...view, datasets, metrics, relationships: links, warnings };
}
