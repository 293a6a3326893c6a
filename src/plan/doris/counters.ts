import type { PlanNode } from '../model';
import { sum } from '../tree';

const MILLISECONDS: Readonly<Record<string, number>> = {
  hour: 3.6e6,
  h: 3.6e6,
  min: 6e4,
  m: 6e4,
  sec: 1e3,
  s: 1e3,
  ms: 1,
  us: 1e-3,
  ns: 1e-6,
};
const SCALES: Readonly<Record<string, number>> = {
  K: 1e3,
  M: 1e6,
  B: 1e9,
  ' KB': 2 ** 10,
  ' MB': 2 ** 20,
  ' GB': 2 ** 30,
  ' TB': 2 ** 40,
};

/** `6min51sec`, `22.40us`. */
export function milliseconds(text = ''): number | undefined {
  const parts = [...text.slice(0, 60).matchAll(/(\d+(?:\.\d+)?)(hour|min|sec|ms|us|ns|h|m|s)/g)];
  return parts.length === 0 ? undefined : sum(parts, ([, amount, unit]) => Number(amount) * MILLISECONDS[unit!]!);
}

/** `6.001215M (6001215)`, `1.51 MB`. */
function amount(text = ''): number | undefined {
  const [, rounded, scale = '', exact] = /^(\d+(?:\.\d+)?)( [KMGT]B|[KMB])?(?: \((\d+)\))?/.exec(text) ?? [];
  return rounded === undefined ? undefined : exact ? Number(exact) : Number(rounded) * (SCALES[scale] ?? 1);
}

/** The values of one counter: a merged profile's one summary, or a value for each instance. */
function summarise(values: readonly string[] = [], read: typeof amount) {
  const part = (name: string) => read(new RegExp(`${name} ([^,]*)`).exec(values[0] ?? '')?.[1]);
  if (/^(sum|avg) /.test(values[0] ?? '')) return { total: part('sum'), average: part('avg'), max: part('max') };
  const numbers = values.flatMap((value) => read(value) ?? []);
  if (numbers.length === 0) return {};
  const total = sum(numbers, (number) => number);
  return { total, average: total / numbers.length, max: numbers.reduce((most, number) => Math.max(most, number)) };
}

export function applyCounters(node: PlanNode, counters: ReadonlyMap<string, string[]>, instances: number): void {
  const first = (...names: string[]) => summarise(names.map((name) => counters.get(name)).find(Boolean), amount);
  const time = summarise(counters.get('ExecTime'), milliseconds);
  const rows = first('RowsProduced', 'RowsReturned', 'InputRows', 'NumSentRows');
  // The query waits for its slowest instance.
  node.ownMs = time.max;
  if (time.max === undefined) node.totalMs = summarise(counters.get('Active'), milliseconds).max;
  node.rows = rows.total;
  if (node.role === 'scan') node.rowsRead = first('ScanRows', 'RawRowsRead', 'RowsRead').total;
  node.peakMemoryBytes = first('MemoryUsagePeak', 'PeakMemoryUsage').total;
  const spilled = first('SpillWriteFileBytes', 'SpillWriteBlockBytes', 'SpillWriteDataSize', 'SpillDataSize').total;
  if (spilled || first('SpillWriteRows', 'SpillWriteBlockCount').total) node.spill = { bytes: spilled || undefined };
  if (instances > 1 && rows.total && rows.max) {
    node.spread = { instances, averageRows: rows.total / instances, maxRows: rows.max, averageMs: time.average, maxMs: time.max };
  }
  for (const [key, values] of counters) {
    node.details.set(
      key,
      values.length > 4 ? `${values.slice(0, 4).join('; ')}; … (${values.length} values)` : values.join('; '),
    );
    const [, name] = /^(RF\d+) InputRows$/.exec(key) ?? [];
    if (!name) continue;
    const [inputRows = 0, filteredRows = 0] = [first(key).total, first(`${name} FilterRows`).total];
    (node.runtimeFilters ??= []).push({ name, inputRows, filteredRows });
  }
}
