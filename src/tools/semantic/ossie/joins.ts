import type { Relationship } from './formats';
import type { View } from './visibility';

/** The relationships that connect the datasets, each dataset by its shortest path to those before it. */
export function joinPaths({ relationships }: View, datasets: Iterable<string>) {
  const [first, ...rest] = datasets;
  const ends = relationships.flatMap((link) => [link.from, link.to].map((end) => ({ end, link })));
  const touching = Map.groupBy(ends, ({ end }) => end);
  const [reached, links, warnings] = [new Set([first]), new Set<Relationship>(), new Set<string>()];
  for (const start of rest) {
    const routes = new Map([[start, { path: [] as Relationship[], ways: 1 }]]);
    for (const [name, { path, ways }] of routes) {
      for (const { link } of reached.has(name) ? [] : (touching.get(name) ?? [])) {
        const next = link.from === name ? link.to : link.from;
        const route = routes.get(next);
        if (!route) routes.set(next, { path: [...path, link], ways });
        else if (route.path.length === path.length + 1) route.ways += ways;
      }
    }
    const [best, second] = [...routes].flatMap(([name, route]) => (reached.has(name) ? route : []));
    if (!best) warnings.add('DEPENDENCY_UNRESOLVED');
    else if (best.ways > 1 || second?.path.length === best.path.length) warnings.add('AMBIGUOUS_JOIN_PATH');
    reached.add(start);
    for (const link of best?.path ?? []) {
      links.add(link);
      reached.add(link.from).add(link.to);
    }
  }
  return { links: [...links], warnings: [...warnings] };
}

/** What could make a join multiply rows, or never end. */
export function joinWarnings({ datasets, relationships }: View): string[] {
  const toUniqueKey = ({ to, to_columns }: Relationship) => {
    const { primary_key, unique_keys } = datasets.find(({ name }) => name === to)!;
    return [primary_key, ...unique_keys].some((key) => key.length > 0 && key.every((name) => to_columns.includes(name)));
  };
  // Links that lead to a dead end are peeled off until only cycles are left.
  let left = relationships;
  for (let before = Infinity; left.length < before;) {
    before = left.length;
    const starts = new Set(left.map(({ from }) => from));
    left = left.filter(({ to }) => starts.has(to));
  }
  return [
    ...(left.length > 0 ? ['RELATIONSHIP_CYCLE'] : []),
    ...(relationships.every(toUniqueKey) ? [] : ['RELATIONSHIP_TARGET_NOT_DECLARED_UNIQUE']),
  ];
}
