import { questionTerms, termsOf } from '../../../runtime/schema/terms';
import type { Field } from './formats';
import type { View } from './visibility';

export type Kind = 'metrics' | 'datasets' | 'dimensions';

export interface Choice {
  readonly kind: Kind;
  readonly name: string;
}

type Described = Pick<Field, 'name' | 'label' | 'description' | 'ai_context'>;

const MOST: Readonly<Record<Kind, number>> = { metrics: 8, datasets: 8, dimensions: 16 };

/** Everything in a model that can be asked for, by the name that a request gives it. */
export function itemsOf({ metrics, datasets }: View): Record<Kind, [string, Described][]> {
  return {
    metrics: metrics.map((metric) => [metric.name, metric]),
    datasets: datasets.map((dataset) => [dataset.name, dataset]),
    dimensions: datasets.flatMap(({ name, fields }) =>
      fields.map((field): [string, Described] => [`${name}.${field.name}`, field]),
    ),
  };
}

/** The items that share words with the question, best first. `whole` says that it holds all of a name, a label or a synonym. */
export function bestMatches(view: View, question: string): (Choice & { whole: boolean })[] {
  const [asked, all] = [new Set(questionTerms(question)), new Set(termsOf(question))];
  const share = (text = '') => {
    const terms = termsOf(text);
    const found = terms.filter((term) => all.has(term)).length;
    // The last pair of a run of Chinese is one character, which the question has only if it ends there too.
    const verbatim = /\p{Lo}/u.test(text) && question.includes(text);
    return verbatim ? 1 : terms.some((term) => asked.has(term)) ? found / terms.length : 0;
  };
  const matches = Object.entries(itemsOf(view)).flatMap(([kind, items]) => {
    const scored = items.map(([name, item]) => {
      const shares = [share(item.name), share(item.label), Math.max(0, ...(item.ai_context?.synonyms ?? []).map(share))];
      const named = Math.max(...shares.map((part, place) => (10 - place) * part ** 2));
      return { kind: kind as Kind, name, whole: shares.includes(1), score: named + share(item.description) };
    });
    return scored
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, MOST[kind as Kind]);
  });
  return matches.sort((a, b) => b.score - a.score);
}
