import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

export const tokens = (text) => countTokens(text);
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const bestPeer = ({ sluice, floor, ...peers }) => Math.min(...Object.values(peers));

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function each(entrants, work) {
  const results = {};
  for (const [name, entrant] of Object.entries(entrants)) results[name] = await work(entrant, name);
  return results;
}

/** Median milliseconds of `work` for each entrant. They take turns, in rotating order, so noise falls on all alike. */
export async function race(entrants, rounds, work) {
  const names = Object.keys(entrants);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = -Math.ceil(rounds / 2); round < rounds; round++) {
    for (const name of names.map((_, place) => names.at((place + round) % names.length))) {
      const time = await timed(() => work(entrants[name], round));
      if (round >= 0) times[name].push(time);
    }
  }
  return each(times, median);
}

export const figure = (value) =>
  value === undefined ? '' : Number(value >= 1000 ? value.toFixed(0) : value.toPrecision(3)).toLocaleString('en');

export function printRow(cells, header = false) {
  console.log(`| ${cells.join(' | ')} |${header ? `\n|${' --- |'.repeat(cells.length)}` : ''}`);
}
