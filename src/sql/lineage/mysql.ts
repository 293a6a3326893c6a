import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Query } from './model';
import { simplify } from './simplify';
import { isKeyword, type Part } from './token-tree';

const DEADLINE_MS = 10_000;

/**
 * The parser's time can double with each level of nesting, so it runs where it can be stopped, and takes the longest texts
 * last. A query that it rejects or does not reach is `undefined`.
 */
export async function readMysqlQueries(trees: readonly Part[][], signal?: AbortSignal): Promise<(Query | undefined)[]> {
  const queries = Array<Query | undefined>(trees.length).fill(undefined);
  const jobs = trees.map((tree, at) => ({ at, ...simplify(tree) })).sort((a, b) => a.text.length - b.text.length);
  if (jobs.length === 0) return queries;
  const worker = new Worker(join(__dirname, 'mysql-parser.worker.js'), {
    workerData: jobs,
    resourceLimits: { maxOldGenerationSizeMb: 256 },
  });
  const stop = () => void worker.terminate();
  const deadline = setTimeout(stop, DEADLINE_MS);
  signal?.addEventListener('abort', stop);
  let done = 0;
  worker.on('message', (query?: Query) => (queries[jobs[done++]!.at] = query)).on('error', stop);
  await new Promise((resolve) => worker.on('exit', resolve));
  clearTimeout(deadline);
  signal?.removeEventListener('abort', stop);
  return queries.map((query, at) => query && { ...query, mergesColumns: mergesColumns(trees[at]!) });
}

function mergesColumns(parts: readonly Part[]): boolean {
  return parts.some((part, at) =>
    Array.isArray(part) ? isKeyword(parts[at - 1], 'using') || mergesColumns(part) : isKeyword(part, 'natural'),
  );
}
