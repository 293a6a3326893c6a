import type { Cte, Query } from '../../sql/outline/outline';
import { CONSTANT, NO_ROWS, renamed, type Origin, type Shape } from './origin';

/** One WITH clause by folded name, of which the first `visible` are in sight. */
export interface Ctes {
  readonly byName: Map<string, { name: string; index: number; shape(): Shape }[]>;
  readonly visible: number;
  readonly outer: Ctes | undefined;
}

/** The nearest comes last. */
export function ctesNamed(folded: string, ctes: Ctes | undefined): { name: string; shape(): Shape }[] {
  if (!ctes) return [];
  return [...ctesNamed(folded, ctes.outer), ...(ctes.byName.get(folded) ?? []).filter(({ index }) => index < ctes.visible)];
}

/** The WITH clause as the body of its query sees it. Each entry is followed when it is first used. */
export function ctesOf(
  { ctes, recursive }: Query,
  outer: Ctes | undefined,
  fold: (name: string) => string,
  follow: (query: Query, ctes: Ctes) => Shape,
): Ctes {
  const whole: Ctes = { byName: new Map(), visible: Infinity, outer };
  const done: (() => void)[] = [];
  ctes.forEach((cte, index) => {
    const folded = fold(cte.name);
    if (!whole.byName.has(folded)) whole.byName.set(folded, []);
    const shape = shapeOf(cte, done, () => follow(cte.query, recursive ? whole : { ...whole, visible: index }));
    whole.byName.get(folded)!.push({ name: cte.name, index, shape });
  });
  return whole;
}

const extent = ({ level, texts, rewritten }: Origin = CONSTANT) => [level, texts?.length, rewritten];
const levels = (of?: Shape) => of && [of.rest, ...of.columns.map(({ origin }) => origin)].map(extent).join();

/**
 * A recursive one is followed again until nothing more flows into its columns. On MariaDB it can recur through others of its
 * clause, so `done` has a way to forget each that has been followed.
 */
function shapeOf({ columns }: Cte, done: (() => void)[], follow: () => Shape): () => Shape {
  let shape: Shape | undefined;
  let [running, recurs] = [false, false];
  return () => {
    if (running) recurs = true;
    if (running || shape) return shape ?? NO_ROWS;
    running = true;
    const earlier = done.length;
    for (let before; !shape || (recurs && levels(shape) !== before);) {
      before = levels(shape);
      for (const forget of done.splice(earlier)) forget();
      shape = renamed(follow(), columns);
    }
    running = false;
    done.push(() => (shape = undefined));
    return shape;
  };
}
