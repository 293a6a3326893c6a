import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE = 2000;

/** `map` that lets other work run between slices, so that a huge list does not hold up other calls. */
export async function mapInSlices<Item, Mapped>(items: readonly Item[], map: (item: Item) => Mapped): Promise<Mapped[]> {
  const mapped: Mapped[] = [];
  for (const item of items) if (mapped.push(map(item)) % SLICE === 0) await nextTurn();
  return mapped;
}
