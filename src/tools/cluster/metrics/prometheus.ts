import type { Metrics } from './node';

const SAMPLE = /^([a-z_:][\w:]*)(?:\{(.*)\})?\s+(\S+)/i;
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/g;

/** A name with labels becomes a series. A value that JSON cannot hold, such as NaN, is left out. */
export function readPrometheus(text: string): Metrics {
  const metrics = new Map<string, Metrics[string]>();
  for (const line of text.split('\n')) {
    const [, name, written = '', number] = SAMPLE.exec(line.trim()) ?? [];
    const value = Number(number);
    if (!name || !Number.isFinite(value)) continue;
    const pairs = [...written.matchAll(LABEL)].map(([, key, label]) => [
      key,
      label!.replace(/\\(.)/g, (_, c) => (c === 'n' ? '\n' : c)),
    ]);
    const known = metrics.get(name);
    const sample = { labels: Object.fromEntries(pairs), value };
    if (Array.isArray(known)) known.push(sample);
    else if (known !== undefined) metrics.set(name, [{ labels: {}, value: known }, sample]);
    else metrics.set(name, pairs.length > 0 ? [sample] : value);
  }
  return Object.fromEntries(metrics);
}
